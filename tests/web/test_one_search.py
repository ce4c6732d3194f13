"""The parts of one query in Chromium, what is said of its hits, and what can be done with them."""

import csv
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from lookalike import Query
from lookalike.web.uploads import Uploads
from tests.support import save_scene
from tests.web.driving import (
    drag,
    expect_hits,
    expect_refusals,
    pick,
    press,
    settings,
    sketch_in,
    unfold,
)

RED, GREEN = "#d12b2b", "#2f7d32"


def percent(share):
    return f"{int(100 * share + 0.5)}%"


def test_parts_join_outlast_tabs_and_go_one_by_one(filled, page):
    query = filled.entry(1)
    page.goto("/#view=search&picture=1&method=cld&orientation=landscape")
    unfold(page, "Colours")
    pick(page, "Green")
    unfold(page, "Sketch")
    drag(page, ".easel canvas", (0.1, 0.2), (0.9, 0.2))
    sketch = sketch_in(page)
    expect_hits(page, hits := filled.search(Query(None, query, (), GREEN, sketch), method="cld"))
    page.locator(".tile a").first.press("b")
    page.get_by_role("slider", name="Green").fill("40")
    whole = Query(None, query, hits[0].entry, {GREEN: 0.4}, sketch)
    for tab in ("Browse", "Duplicates", "Search"):
        page.get_by_role("link", name=tab, exact=True).click()
    expect_hits(page, filled.search(whole, method="cld"))
    expect(page.locator(".parts .label")).to_have_text(
        [
            "Picture",
            "Colours",
            "Sketch",
            "1 bad mark",
            "Pictures by Colour layout",
            "Only landscape",
        ]
    )
    press(page, "Remove Pictures by Colour layout")
    expect_hits(page, filled.search(whole))
    press(page, "Remove 1 bad mark")
    press(page, "Remove Picture")
    expect_hits(page, hits := filled.search(Query(colors={GREEN: 0.4}, sketch=sketch)))

    page.locator(".tile a").first.click()
    expect_hits(page, filled.search(hits[0].entry))
    press(page, "Add the colours and sketch again")
    expect_hits(page, filled.search(Query(None, hits[0].entry, (), {GREEN: 0.4}, sketch)))


def test_colours_are_searched_as_they_are_shown(filled, page):
    def expect_shares(colors, widths):
        expect_hits(page, filled.search_colors(colors))
        stripes = page.locator("aside .mix span")
        assert stripes.evaluate_all("(all) => all.map((each) => each.style.width)") == widths

    page.goto("/#view=search&colors=d12b2b:100")
    pick(page, "Green")
    expect_shares({RED: 0.9, GREEN: None}, ["90%", "10%"])
    page.get_by_role("slider", name="Red").fill("70")
    expect_shares({RED: 0.7, GREEN: None}, ["70%", "30%"])
    page.get_by_role("slider", name="Green").fill("80")
    expect_shares({RED: 0.2, GREEN: 0.8}, ["20%", "80%"])
    page.get_by_role("slider", name="Green").fill("30")
    expect_shares({RED: 0.7, GREEN: 0.3}, ["70%", "30%"])
    page.goto("/#view=search&colors=d12b2b:20,2f7d32:10,D12B2B:30")
    expect_shares({RED: 0.5, GREEN: 0.1}, ["50%", "10%"])
    page.get_by_role("button", name="Remove Red").press("Enter")
    expect(page.get_by_role("button", name="Remove Green")).to_be_focused()

    page.goto("/#detail=6")
    page.get_by_role("link", name="Search by these colours").click()
    expect(page.locator(".results .tile").first).to_have_attribute("data-id", "6")


def test_the_details_explain_the_pair_that_was_searched(filled, page, photos):
    query = filled.entry(1)
    shutil.copy(query.path, photos / "copy.jpg")
    filled.add()
    copy, hit, other = (each.entry for each in filled.search(query)[:3])
    page.goto(f"/#view=search&picture=1&detail={copy.id}")
    expect(page.locator(".verdict")).to_have_text("The two files are exact copies.")
    expect(page.locator(".measure .value")).to_have_text(["100%"] * 10)
    press(page, "Next")
    (plain,) = filled.explain(query, hit)
    expect(page.locator(".why .value")).to_have_text(list(map(percent, plain.aspects.values())))
    expect(page.locator(".gauge")).to_contain_text(["no part in this search"] * 2)
    expect(page.locator(".accepted, .rejected")).to_have_count(0)

    page.goto(f"/#view=search&picture=1&unlike={other.id}")
    expect_hits(page, filled.search(query, unlike=[other]))
    expect(page.locator(f"[data-id='{hit.id}'] .score")).to_have_text(percent(plain.likeness))

    region, method = (0, 0, 200, 100), "threshold-cld:color_tolerance=0.2"
    hits = filled.search(query, method=method, region=region)
    page.goto(f"/#view=search&picture=1&region=0,0,200,100&method=ehd&versus={method}")
    expect(page.locator(".results strong:visible").first).to_have_text("Edge histogram")
    page.locator(".results").last.locator(".tile a").first.press("i")
    page.reload()
    (boxed,) = filled.explain(query, hits[0].entry, method, region=region)
    expect(page.locator(".why strong")).to_have_text(f"{percent(boxed.likeness)} alike")
    expect(page.locator(".portrait").first).to_contain_text("200 \N{MULTIPLICATION SIGN} 100")
    expect(page.locator(".detail")).to_contain_text(
        f"{hits.counts.accepted} accepted, {hits.counts.rejected} rejected"
    )
    expect(page.locator(".gauge").first).to_contain_text(f"{hits.counts.color_threshold:.3g} ± 0.2")
    expect(page.locator(".gauge .accepted").first).to_be_visible()
    press(page, "Close")
    page.get_by_label("Method").select_option("gla")
    page.get_by_role("slider", name="Colour tolerance").fill("0.1")
    expect(page.locator(".results strong:visible")).to_have_text(
        ["Dominant colours, GLA", "Threshold: colour (color tolerance 0.1)"]
    )


def test_pictures_are_seen_copied_downloaded_and_listed(filled, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/#view=search&picture=1")
    expect_hits(page, hits := filled.search(filled.entry(1)))
    page.locator(".tile a").nth(2).press("s")
    page.locator(".tile a").first.press("i")
    hit = page.locator(".portrait", has_text="Hit")
    hit.get_by_role("button", name="Copy path").click()
    assert page.evaluate("navigator.clipboard.readText()") == hits[0].path
    with page.expect_download() as download:
        hit.get_by_role("link", name="Download the original").click()
    assert Path(download.value.path()).read_bytes() == Path(hits[0].path).read_bytes()
    hit.get_by_role("button", name="Full size").click()
    expect(page.locator(".pane img")).to_have_js_property("naturalWidth", 240)
    page.keyboard.press("Escape")
    hit.get_by_role("button", name="Select").click()
    page.goto("/")
    with page.expect_download() as download:
        press(page, "Save as a list")
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["path"] for row in rows] == [hits[2].path, hits[0].path]


def test_filters_say_what_they_remove(index, page, dated):
    index.add(dated)
    page.goto("/")
    press(page, "2019 2")
    expect(page.locator("main .funnel")).to_have_text(
        "2 of 19 pictures pass. “Taken in 2019” removes 17, 16 for having no date taken."
    )
    press(page, "July 1")
    expect(page.locator(".tile .name")).to_have_text(["2019-07.jpg"])
    press(page, "Remove Taken in 2019-07")
    press(page, "city 4")
    expect(page.locator(".tile")).to_have_count(4)

    press(page, "Filters")
    expect(page.locator("#indexed-folders option")).to_have_count(6)
    for label, text, outcome in [
        ("In the folder", "nowhere", "No indexed folder is called “nowhere”."),
        ("In the folder", "camera", "3 of 19 pictures pass. “In camera” removes 16."),
        ("Least width", "240.5", "“At least 241 wide” removes 3."),
        ("Taken from", "yesterday", "'yesterday' is not a date"),
    ]:
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".filters .funnel")).to_contain_text(outcome)
    page.goto("/#view=search&picture=1&detail=2&taken_from=yesterday")
    expect(page.locator(".verdict")).to_have_text(
        index.explain(index.entry(1), index.entry(2))[0].summary
    )
    expect_refusals(page, 400)


def test_an_upload_that_the_server_has_lost_is_sent_again(filled, page, tmp_path):
    path = save_scene(tmp_path / "q.jpg", "city", 9)
    digest = Uploads().put(path.read_bytes()).id
    page.goto(f"/#view=search&picture={digest}&colors=2f7d32")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose the picture")
    chooser.value.set_files(path)
    expect_hits(page, hits := filled.search(Query(like=path, colors=GREEN)))
    expect(page.locator(".frame img")).to_be_visible()

    page.route(re.compile(r"api/(search|pictures/u\w+\?)"), lambda route: route.fulfill(status=503))
    page.reload()
    expect(page.get_by_text("That search did not work")).to_be_visible()
    page.unroute_all()
    press(page, "Try again")
    expect_hits(page, hits)
    expect(page.locator(".frame img")).to_be_visible()
    assert settings(page)["colors"] == "2f7d32"
    expect_refusals(page, 404, 503)
