"""Keeping one's place in Chromium: scrolling, the focus, small screens and assistive technology."""

import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import ROOT, require
from tests.web.driving import expect_hits, press, settings

AXE = ROOT / "node_modules/axe-core/axe.min.js"
SCREENS = [
    ("", ".tile"),
    ("view=search", ".results .notice"),
    ("view=search&picture=1&like=2&colors=d12b2b:30&sketch=7db8ea.48.1010&min_width=9", ".score"),
    (
        "view=search&picture=1&method=threshold-cld:color_tolerance=0.1&versus=cld%2Behd",
        ".paired .tile",
    ),
    ("view=search&picture=1&method=threshold&detail=2", ".gauge"),
    ("view=duplicates", ".review-bar"),
]


@pytest.fixture
def many(index):
    shades = np.random.default_rng(0).integers(0, 256, (200, 2, 3, 3), np.uint8)
    pairs = ((f"n{i}", each.repeat(8, 0).repeat(8, 1)) for i, each in enumerate(shades))
    index.add_images(pairs, descriptors="cld")
    return index


def scroll(page, depth):
    """Scroll, as far as pictures come, and return the id of a tile on the screen."""
    page.wait_for_function(f"() => (scrollTo(0, {depth}), scrollY === {depth})")
    return page.wait_for_function(
        "() => document.elementFromPoint(700, 400).closest('.tile')?.dataset.id"
        " ?? document.elementFromPoint(720, 420).closest('.tile')?.dataset.id"
    ).json_value()


def test_the_place_outlasts_reloads_and_back_but_not_a_new_search(many, page):
    page.goto("/#method=cld")
    tile = page.locator(f"[data-id='{(chosen := scroll(page, 3000))}'] a")
    page.reload()
    expect(tile).to_be_in_viewport()
    tile.press("Enter")
    expect_hits(page, many.search(many.entry(int(chosen)), method="cld"))
    expect(page.locator(".tile a").first).to_be_focused()
    deep = page.locator(f"[data-id='{scroll(page, 4500)}'] a")
    page.reload()
    expect(deep).to_be_in_viewport()
    deep.press("b")
    expect(page.locator("[aria-posinset='1']")).to_be_in_viewport()
    page.get_by_role("button", name="Take this mark back").press("Enter")
    page.wait_for_function("() => document.activeElement.closest('.tile')")
    page.evaluate("history.go(-2)")
    expect(deep).to_be_in_viewport()
    page.go_back()
    expect(tile).to_be_focused()
    expect(tile).to_be_in_viewport()
    for tab in ("Search", "Browse"):
        page.get_by_role("link", name=tab, exact=True).dispatch_event("click")
    expect(tile).to_be_in_viewport()


def test_next_goes_past_the_loaded_hits_and_marks_have_a_limit(many, page):
    hits = many.search(many.entry(1), 62, "cld")
    page.goto(f"/#view=search&picture=1&method=cld&detail={hits[59].entry.id}")
    expect(page.get_by_role("button", name="Next")).to_be_enabled()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".portrait .path").last).to_have_text(hits[61].path)
    page.keyboard.press("Escape")
    expect(page.locator("[aria-posinset='62'] a")).to_be_focused()

    page.goto(f"/#view=search&method=cld&like={','.join(map(str, range(1, 101)))}")
    page.locator(".tile a").first.press("g")
    expect(page.locator(".toast")).to_have_text("A search takes up to 100 good marks.")


def test_repeated_keys_and_clicks_do_no_harm(filled, page):
    page.goto("/#view=search&picture=1")
    expect_hits(page, hits := filled.search(filled.entry(1)))
    for _ in range(9):
        page.locator(".frame").press("ArrowLeft")
    expect(page).to_have_url(re.compile("region=0,40,120,120"))
    page.go_back()
    assert "region" not in settings(page)

    expect_hits(page, hits)
    page.get_by_role("button", name="Bad hit").first.click()
    expect_hits(page, filled.search(filled.entry(1), unlike=[hits[0].entry]))
    page.get_by_role("button", name="Bad hit").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert settings(page)["unlike"] == str(hits[0].entry.id)


@pytest.mark.parametrize("total", [100_000, 1_000_000])
def test_scrolling_over_a_large_collection_takes_bounded_room(filled, page, client, total):
    one = client.get("/api/pictures/1").json() | {"has_pixels": False}

    def list_pictures(route):
        query = dict(parse_qsl(urlsplit(route.request.url).query))
        start = int(query["offset"])
        numbers = range(start, min(total, start + int(query["limit"])))
        pictures = [one | {"id": str(n), "path": f"/{n:02000}.jpg"} for n in numbers]
        route.fulfill(json={"pictures": pictures})

    def room_after(shares):
        for share in shares:
            page.evaluate(f"scrollTo(0, {share} * document.body.scrollHeight)")
            page.wait_for_function(
                "(at) => Math.abs(document.querySelector('.tile')?.ariaPosInSet - at) < 300",
                arg=share * total,
            )
            assert page.locator(".tile").count() < 120
        devtools.send("HeapProfiler.collectGarbage")
        nodes = devtools.send("Memory.getDOMCounters")["nodes"]
        return np.array([nodes, devtools.send("Runtime.getHeapUsage")["usedSize"]])

    funnel = {"total": total, "passed": total, "steps": []}
    page.route("**/api/funnel?*", lambda route: route.fulfill(json=funnel))
    page.route("**/api/pictures?*", list_pictures)
    page.goto("/")
    devtools = page.context.new_cdp_session(page)
    early = room_after(np.linspace(0, 0.1, 9 if total == 100_000 else 2))
    if total == 100_000:  # 16 more pages, if kept, would take over 6 MB.
        assert (room_after(np.linspace(0.2, 0.9, 16)) - early < (1500, 1_500_000)).all()
    page.locator(".tile a").last.press("End")
    expect(last := page.locator(f"[aria-posinset='{total}'] a")).to_be_focused()
    expect(last).to_be_in_viewport()


@pytest.mark.parametrize(
    "page",
    [{"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}],
    indirect=True,
)
def test_on_a_phone_all_fits_and_can_be_tapped(filled, page):
    for address, sign in SCREENS:
        page.goto(f"/#{address}")
        expect(page.locator(sign).first).to_be_visible()
        for selector in ("html", ".detail"):
            assert page.locator(selector).evaluate("(box) => box.scrollWidth <= box.clientWidth")
    page.goto("/#view=search&picture=3")
    expect_hits(page, filled.search(filled.entry(3)))
    expect(page.locator(".tile").first).to_be_in_viewport(ratio=1)
    boxes = [
        each.bounding_box() for each in page.locator(".tile").first.get_by_role("button").all()
    ]
    assert [min(box["width"], box["height"]) for box in boxes] == pytest.approx([44] * 4, abs=0.1)
    corners = np.array([(box["x"], box["y"]) for box in boxes])
    assert np.sort(np.abs(corners[:, None] - corners).max(axis=2))[:, 1].min() >= 44 + 8

    page.set_viewport_size({"width": 740, "height": 300})
    press(page, "Filters")
    page.locator(".filters").hover()
    page.mouse.wheel(0, 900)
    expect(page.get_by_role("button", name="Clear all")).to_be_in_viewport(ratio=1)


def test_axe_finds_no_barrier(filled, page):
    require(AXE.exists(), "axe-core is missing: run .ci/check-page --install")

    def barriers():
        found = page.evaluate("async () => (await axe.run()).violations")
        return [(each["id"], each["nodes"][0]["html"]) for each in found]

    page.emulate_media(reduced_motion="reduce")
    page.goto("/")
    page.evaluate(AXE.read_text())
    page.locator(".tile a").first.press("s")
    for number, (address, sign) in enumerate(SCREENS):
        page.emulate_media(color_scheme=["light", "dark"][number % 2])
        page.goto(f"/#{address}")
        expect(page.locator(sign).first).to_be_visible()
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        assert barriers() == [], address
    page.goto("/#view=browse")
    press(page, "Filters")
    assert barriers() == []
