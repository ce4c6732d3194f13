"""The page in Chromium. What it shows is compared with what the library finds."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import lookalike
from tests.support import save_scene
from tests.web.conftest import TOKEN

DELIVER_FILE = """([kind, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "q.jpg"));
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent("drop", { dataTransfer: transfer, bubbles: true })
        : new ClipboardEvent("paste", { clipboardData: transfer, bubbles: true }));
}"""


def expect_hits(page, hits, column=0):
    assert hits
    images = page.locator(".results").nth(column).locator(".tile img")
    for position, hit in enumerate(hits[:4]):
        expect(images.nth(position)).to_have_attribute("src", re.compile(f"/{hit.entry.id}/"))


def drag(page, selector, start, end):
    expect(page.locator(selector)).to_be_visible()
    box = page.locator(selector).bounding_box()
    for act, (x, y) in ((page.mouse.down, start), (page.mouse.up, end)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        act()


def test_a_click_searches_and_back_and_bookmarks_work(filled, page):
    page.goto("/")
    page.locator(".tile a").nth(1).click()
    expect_hits(page, filled.search(filled.entry(2)))
    page.get_by_label("Method").select_option("ehd")
    expect_hits(page, filled.search(filled.entry(2), method="ehd"))
    page.reload()
    expect_hits(page, filled.search(filled.entry(2), method="ehd"))
    page.go_back()
    expect_hits(page, filled.search(filled.entry(2)))
    page.go_back()
    expect(page.get_by_text("16 pictures")).to_be_visible()


def test_a_file_is_chosen_dropped_or_pasted(filled, page, tmp_path):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Search by a picture").click()
    chooser.value.set_files(path := save_scene(tmp_path / "q.jpg", "city", 9))
    expect_hits(page, filled.search(path))
    for kind, scene in (("drop", "forest"), ("paste", "desert")):
        data = save_scene(path, scene, 9).read_bytes()
        page.evaluate(DELIVER_FILE, [kind, base64.b64encode(data).decode()])
        expect_hits(page, filled.search(data))


def test_a_box_and_marks_refine_a_search(filled, page):
    query = filled.entry(1)
    page.goto("/#view=search&picture=1")
    drag(page, ".frame", (0.1, 0.1), (0.6, 0.5))
    expect(page).to_have_url(re.compile("region=24,16,144,80"))
    expect_hits(page, filled.search(query, region=(24, 16, 144, 80)))
    page.get_by_role("button", name="Whole picture").click()
    expect_hits(page, hits := filled.search(query))
    page.get_by_role("button", name="Good hit").nth(5).click()
    expect_hits(page, refined := filled.search(query, like=[hits[5].entry]))
    page.locator(".tile a").first.press("b")
    expect_hits(page, filled.search(query, like=[hits[5].entry], unlike=[refined[0].entry]))


def test_colors_with_shares(filled, page):
    page.goto("/#view=colors")
    page.get_by_role("button", name="Green").click()
    expect_hits(page, filled.search_colors({"#2f7d32": None}))
    page.get_by_role("button", name="Orange").click()
    page.get_by_role("slider", name="#f08a24").fill("70")
    expect_hits(page, hits := filled.search_colors({"#2f7d32": None, "#f08a24": 0.7}))
    page.get_by_role("button", name="Good hit").first.click()
    colors = {"#2f7d32": None, "#f08a24": 0.7}
    expect_hits(page, filled.search(lookalike.Query(like=hits[0].entry, colors=colors)))


def test_hits_come_while_a_stroke_is_drawn(filled, page):
    page.goto("/#view=sketch")
    page.get_by_role("button", name="Green").click()
    page.locator("canvas").hover()
    with page.expect_response(re.compile("search/sketch")):
        page.mouse.down()
    expect(page.locator(".tile").first).to_be_visible()
    page.mouse.up()
    page.get_by_role("slider", name="Brush").fill("120")
    for y in (0.25, 0.75):
        drag(page, "canvas", (0.01, y), (0.99, y))
    green = np.full((160, 240, 4), (0x2F, 0x7D, 0x32, 255), np.uint8)
    expect_hits(page, filled.search_sketch(green, 1))
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.get_by_text("Paint where the colours go")).to_be_visible()


def test_weights_tolerances_filters_and_two_methods(filled, page, photos):
    query = filled.entry(1)
    page.goto("/#view=search&picture=1")
    page.get_by_role("slider", name="Colour", exact=True).fill("0")
    expect_hits(page, filled.search(query, method="combined:color=0"))
    page.get_by_label("Method").select_option("mix")
    page.get_by_role("slider", name="Edge histogram").fill("4")
    expect_hits(page, filled.search(query, method="csd+cld+ehd:weight=4"))
    page.get_by_label("Method").select_option("threshold-cld")
    page.get_by_role("slider", name="Colour tolerance").fill("0.1")
    page.get_by_label("Side by side with").select_option("gla")
    counts = filled.search(query, method="threshold-cld:color_tolerance=0.1").counts
    expect(page.get_by_text(f"{counts.accepted} accepted, {counts.rejected} rej")).to_be_visible()
    expect_hits(page, filled.search(query, method="gla"), column=1)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("In the folder").fill(str(photos / "sunset"))
    page.keyboard.press("Enter")
    where = lookalike.Filter(folder=photos / "sunset")
    expect_hits(page, filled.search(query, method="gla", where=where), column=1)


def test_the_detail_view_by_keyboard(filled, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/#view=search&picture=1")
    expect_hits(page, hits := filled.search(filled.entry(1)))
    page.locator(".tile a").first.press("ArrowRight")
    page.keyboard.press("i")
    expect(page.locator(".portrait").last).to_contain_text(hits[1].path)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".portrait").last).to_contain_text(hits[2].path)
    expect(page.locator(".plate img")).to_have_count(8)
    expect(page.locator(".gauge")).to_contain_text(["CTh", "ETh"])
    page.locator(".hex").first.click()
    color = lookalike.describe(filled.entry(1).path, "frcfe").colors[0]
    assert page.evaluate("navigator.clipboard.readText()") == f"#{bytes(color).hex()}"
    with page.expect_download() as download:
        page.get_by_role("link", name="MPEG-7 XML").first.click()
    assert "DominantColorType" in Path(download.value.path()).read_text()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("detail"))
    expect(page.locator(".tile a").nth(1)).to_be_focused()


def test_a_first_folder_with_markup_in_its_names(page, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    folder = save_scene(tmp_path / "odd" / f"{name}.jpg").parent
    (folder / f"{name}.png").touch()
    page.goto("/")
    page.get_by_label("Add a folder").fill(str(folder))
    page.keyboard.press("Enter")
    expect(page.locator(".tile .name")).to_have_text(f"{name}.jpg")
    page.get_by_role("button", name="1 file skipped").click()
    expect(page.locator(".folders")).to_contain_text(f"{name}.pngThe file is empty.")


def test_a_long_grid_keeps_few_tiles(index, page):
    pairs = ((f"n{i}", np.full((8, 12, 3), i % 256, np.uint8)) for i in range(700))
    index.add_images(pairs, descriptors="cld")
    page.goto("/")
    page.wait_for_function(
        "() => (scrollTo(0, 1e7), document.querySelector('[aria-posinset=\"700\"]'))"
    )
    assert page.locator(".tile").count() < 100


def test_a_turned_copy_is_set_like_the_best(index, page, tmp_path):
    best = save_scene(tmp_path / "copies" / "a.png", "city")
    with Image.open(best) as image:
        ImageOps.mirror(image).rotate(90, expand=True).resize((120, 180)).save(
            best.with_name("b.png")
        )
        image.reduce(2).save(best.with_name("c.png"))
    index.add(best.parent)
    page.goto("/#view=duplicates")
    seen = []
    for name in ("a.png", "b.png"):
        page.locator(".copy", has_text=name).click()
        expect(page.locator(".sheet img")).to_have_attribute("alt", name)
        shot = Image.open(io.BytesIO(page.locator(".stage").screenshot()))
        seen.append(np.array(shot.convert("L").resize((48, 32))).ravel())
    assert np.corrcoef(seen)[0, 1] > 0.98


def test_no_view_is_wider_than_a_phone(filled, page):
    page.set_viewport_size({"width": 360, "height": 740})
    for address, sign in [
        ("", ".tile"),
        ("view=search&picture=1&versus=gla", ".paired .tile"),
        ("view=search&picture=1&detail=2", ".gauge"),
        ("view=colors&colors=d12b2b:30", ".color-row"),
        ("view=sketch", "canvas"),
        ("view=duplicates", ".review-bar"),
    ]:
        page.goto(f"/#{address}")
        expect(page.locator(sign).first).to_be_visible()
        for selector in ("html", ".detail"):
            assert page.locator(selector).evaluate("(box) => box.scrollWidth <= box.clientWidth")


@pytest.mark.usefixtures("filled")
def test_errors_say_what_to_do(page):
    page.goto("/", wait_until="networkidle")
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    page.goto("/#view=search&picture=1&method=magic")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("magic")
    page.get_by_role("button", name="Use the default method").click()
    expect(page.locator(".tile").first).to_be_visible()
    assert [re.search(r"\d{3}", fault)[0] for fault in page.faults] == ["401", "400"]
    page.faults.clear()


def test_another_local_server_receives_nothing_that_opens_ours(filled, page):
    page.goto("/")
    expect(page.locator(".tile img").first).to_be_visible()
    assert page.context.cookies() == []
    assert page.url.endswith("/")


def test_a_plug_in_is_offered_mixed_and_shown(index, page, photos, register):
    register(lookalike.vector_descriptor("mean", lambda p: p.mean(axis=(0, 1)), title="Mean tint"))
    index.add(photos)
    page.goto("/#view=search&picture=1")
    page.get_by_label("Method").select_option(label="Mean tint")
    with page.expect_request(lambda sent: "mean:rerank=on" in (sent.post_data or "")):
        page.get_by_label("Re-rank").check()
    page.get_by_label("Method").select_option(label="Your own mix")
    expect(page.get_by_role("slider", name="Mean tint")).to_be_visible()
    page.goto("/#view=search&picture=1&detail=2")
    expect(page.locator(".detail")).to_contain_text("Mean tint")
