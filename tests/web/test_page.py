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
from tests.web.driving import drag, expect_hits, expect_refusals, pick, press, unfold

DELIVER_FILE = """([kind, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "q.jpg"));
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent("drop", { dataTransfer: transfer, bubbles: true })
        : new ClipboardEvent("paste", { clipboardData: transfer, bubbles: true }));
}"""


def test_a_click_searches_and_back_and_bookmarks_work(filled, page):
    page.goto("/")
    page.locator(".tile a").nth(1).click()
    expect_hits(page, filled.search(filled.entry(2)))
    unfold(page, "How to compare")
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
    press(page, "Remove Box")
    expect_hits(page, hits := filled.search(query))
    page.get_by_role("button", name="Good hit").nth(5).click()
    expect_hits(page, refined := filled.search(query, like=[hits[5].entry]))
    page.locator(".tile a").first.press("b")
    expect_hits(page, filled.search(query, like=[hits[5].entry], unlike=[refined[0].entry]))


def test_hits_come_while_a_stroke_is_drawn(filled, page):
    page.goto("/#view=search")
    pick(page, "Green", "paint")
    page.locator(".easel canvas").hover()
    with page.expect_response(re.compile("api/search")):
        page.mouse.down()
    expect(page.locator(".tile").first).to_be_visible()
    page.mouse.up()
    page.get_by_role("slider", name="Brush").fill("120")
    for y in (0.25, 0.75):
        drag(page, ".easel canvas", (0.01, y), (0.99, y))
    green = np.full((160, 240, 4), (0x2F, 0x7D, 0x32, 255), np.uint8)
    expect_hits(page, filled.search_sketch(green, 1))
    press(page, "Clear")
    expect(invitation := page.get_by_text("What are you looking for?")).to_be_visible()
    press(page, "Undo")
    expect_hits(page, filled.search_sketch(green, 1))
    press(page, "Eraser")
    for y in (0.25, 0.5, 0.75):
        drag(page, ".easel canvas", (0.01, y), (0.99, y))
    for x in (0.01, 0.99):
        drag(page, ".easel canvas", (x, 0.01), (x, 0.99))
    expect(invitation).to_be_visible()


def test_weights_tolerances_filters_and_two_methods(filled, page, photos):
    query = filled.entry(1)
    page.goto("/#view=search&picture=1")
    unfold(page, "How to compare")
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
    page.get_by_label("In the folder").fill("sunset")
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
    assert download.value.suggested_filename == f"{Path(filled.entry(1).path).stem}.xml"
    assert "DominantColorType" in Path(download.value.path()).read_text()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("detail"))
    expect(page.locator(".tile a").nth(2)).to_be_focused()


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


@pytest.mark.usefixtures("filled")
def test_errors_say_what_to_do(page):
    page.goto("/", wait_until="networkidle")
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    page.goto("/#view=search&picture=1&method=magic")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".results .notice")).to_contain_text("magic")
    page.get_by_role("button", name="Use the default method").click()
    expect(page.locator(".tile").first).to_be_visible()
    expect_refusals(page, 401, 400)


def test_another_local_server_receives_nothing_that_opens_ours(filled, page):
    page.goto("/")
    expect(page.locator(".tile img").first).to_be_visible()
    assert page.context.cookies() == []
    assert page.url.endswith("/")


def test_a_plug_in_is_offered_mixed_and_shown(index, page, photos, register):
    register(lookalike.vector_descriptor("mean", lambda p: p.mean(axis=(0, 1)), title="Mean tint"))
    index.add(photos)
    page.goto("/#view=search&picture=1")
    unfold(page, "How to compare")
    page.get_by_label("Method").select_option(label="Mean tint")
    with page.expect_request(lambda sent: "mean:rerank=on" in (sent.post_data or "")):
        page.get_by_label("Re-rank").check()
    page.get_by_label("Method").select_option(label="Your own mix")
    expect(page.get_by_role("slider", name="Mean tint")).to_be_visible()
    page.goto("/#view=search&picture=1&detail=2")
    expect(page.locator(".detail")).to_contain_text("Mean tint")
