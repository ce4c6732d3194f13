"""From the review in the page to the files on disk, and the folders that the page manages."""

import re
import shlex
import shutil
import subprocess
import threading

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests.cleaning.conftest import contents
from tests.duplicates.conftest import photo
from tests.support import COMMAND, save_scene


@pytest.fixture
def folder(index, tmp_path):
    """Three equal files a, b and c; and two pictures, p and q, each with a smaller copy."""
    (folder := tmp_path.resolve() / "pictures").mkdir()
    for name in "abc":
        photo(0).save(folder / f"{name}.png")
    for seed, name in enumerate("pq", 1):
        photo(seed).save(folder / f"{name}.png")
        photo(seed).reduce(seed + 1).save(folder / f"{name}-small.jpg", quality=90)
    index.add(folder)
    return folder


def box(page, name):
    return page.locator(".copies li", has_text=f"/{name}").get_by_label("Extra")


def expect_plan(page, index, names):
    """The boxes, the running total and the library agree."""
    expect(page.locator(".plan-bar")).to_contain_text(f"Ticked: {len(names)} file")
    ticked = page.locator(".group:not(.dismissed) li:has(:checked) .path")
    expect(ticked).to_have_text([re.compile(f"/{name}$") for name in names])
    assert sorted(path.rpartition("/")[2] for path in index.extra_copies()) == sorted(names)


def test_ticks_are_the_plan_and_the_plan_is_what_moves(index, page, folder, private_home):
    before = contents(folder)
    page.goto("/#view=duplicates")
    expect_plan(page, index, ["b.png", "c.png"])
    box(page, "b.png").uncheck()
    page.get_by_role("button", name="Tick all “same picture”").click()
    expect_plan(page, index, ["c.png", "p-small.jpg", "q-small.jpg"])
    page.get_by_label("Strictness").select_option("exact")
    expect(page.locator(".plan-bar")).to_contain_text("2 of them in no group shown here")
    page.get_by_role("button", name="Clean up…").click()
    page.get_by_label(str(folder / "q-small.jpg")).click()
    page.get_by_role("button", name="Move 2 files").click()
    expect(page.get_by_text("Moved 2 files")).to_be_visible()
    assert (
        before.keys() - contents(folder).keys()
        == contents(private_home / "data/Trash/files").keys()
        == {"c.png", "p-small.jpg"}
    )
    page.get_by_role("button", name="Put back the last 2 files").click()
    expect(page.get_by_text("Put 2 files back.")).to_be_visible()
    assert contents(folder) == before


def test_the_command_that_the_page_names_keeps_what_it_shows_as_best(
    index, page, folder, monkeypatch
):
    page.goto("/#view=duplicates")
    page.get_by_label("Best copy").select_option("newest")
    expect_plan(page, index, ["b.png", "a.png"])
    page.get_by_role("button", name="Clean up…").click()
    _, *words = shlex.split(page.locator(".cleanup code").inner_text())
    monkeypatch.delenv("LOOKALIKE_INDEX")
    subprocess.run([*COMMAND, *words, "--yes"], check=True, capture_output=True)
    assert contents(folder).keys() & {"a.png", "b.png", "c.png"} == {"c.png"}


def test_ticking_the_best_copy_warns_and_the_other_ticks_hold(index, page, folder):
    page.goto("/#view=duplicates")
    box(page, "a.png").click()
    expect(page.get_by_text("This is the best copy")).to_be_visible()
    expect_plan(page, index, ["b.png", "c.png"])
    page.get_by_role("button", name="Keep b.png instead").click()
    expect_plan(page, index, ["a.png", "c.png"])
    box(page, "b.png").click()
    expect(page.get_by_text("One copy has to stay.")).to_be_visible()
    expect_plan(page, index, ["a.png", "c.png"])


def test_verdicts_hit_one_group_and_are_undone_with_their_ticks(index, page, folder):
    page.goto("/#view=duplicates")
    box(page, "p-small.jpg").check()
    page.locator(".group", has_text="p.png").get_by_role("button", name="Not duplicates").dblclick()
    expect(page.get_by_text("2 groups of copies")).to_be_visible()
    expect_plan(page, index, ["b.png", "c.png"])
    assert len(index.verdicts()) == 1
    page.locator(".copies li", has_text="/c.png").get_by_role("button", name="Not a copy").click()
    expect_plan(page, index, ["b.png"])
    page.reload()
    expect(page.locator(".group").first.locator(".copy")).to_have_count(2)
    page.get_by_role("button", name="Called not duplicates").click()
    page.get_by_role("dialog").locator("li", has_text="p.png").get_by_role(
        "button", name="Undo"
    ).click()
    page.keyboard.press("Escape")
    expect_plan(page, index, ["b.png", "p-small.jpg"])


def test_a_second_tab_follows_the_ticks(index, page, folder):
    second = page.context.new_page()
    for tab in (page, second):
        tab.goto("/#view=duplicates")
        expect_plan(tab, index, ["b.png", "c.png"])
    box(page, "c.png").uncheck()
    expect_plan(second, index, ["b.png"])


def test_many_groups_by_keyboard_and_a_refresh_keeps_the_place(index, page, tmp_path):
    (folder := tmp_path / "many").mkdir()
    for seed in range(26):
        image = photo(seed, (360 - 6 * seed, 240 - 4 * seed))
        image.save(folder / f"{seed}.png")
        image.save(folder / f"{seed}.bmp")
    index.add(folder, descriptors="miniature")
    page.goto("/#view=duplicates&relation=same picture")
    groups = page.locator(".group")
    expect(groups).to_have_count(20)
    page.keyboard.press("j")
    for position in range(23):
        expect(groups.nth(position)).to_be_focused()
        page.keyboard.press("a")
    expect(page.locator(".plan-bar")).to_contain_text("Ticked: 23 files")
    assert {path.rpartition("/")[2] for path in index.extra_copies()} == {
        f"{n}.png" for n in range(23)
    }
    page.keyboard.press("n")
    expect(page.get_by_text("25 groups of copies")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("26 groups of copies")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("x")
    expect(page.locator(".plan-bar")).to_contain_text("Ticked: 24 files")

    old = groups.nth(23).element_handle()
    page.get_by_role("button", name="Folders").click()
    page.get_by_role("button", name="Refresh").click()
    page.wait_for_function("card => !card.isConnected", arg=old)
    expect(groups.nth(23)).to_be_in_viewport()
    page.reload()
    expect(groups.nth(23)).to_be_in_viewport()


def test_the_difference_lights_up_where_two_copies_differ(index, page, tmp_path):
    (folder := tmp_path / "two").mkdir()
    photo(0, (600, 400)).save(folder / "plain.png")
    marked = photo(0, (600, 400))
    ImageDraw.Draw(marked).text((330, 340), "by the river", "white", font_size=44)
    marked.save(folder / "words.png")
    index.add(folder)
    page.goto("/#view=duplicates")
    page.get_by_role("button", name="Difference", exact=True).click()
    expect(page.locator(".sheet .layer")).to_have_count(2)
    page.locator(".stage").screenshot(path=tmp_path / "seen.png")
    seen = np.array(Image.open(tmp_path / "seen.png").convert("L").resize((60, 40)))
    assert seen[5:30, 5:45].mean() < 10 < 25 < seen[35:38, 34:55].mean()


def test_the_copies_of_a_picture_are_laid_over_it(index, page, folder, tmp_path, connect):
    photo(1).crop((60, 40, 270, 180)).save(part := tmp_path / "part.jpg")
    answer = connect().post("/api/copies/image", content=part.read_bytes()).json()["copies"]
    assert (answer[0]["picture"]["path"], answer[0]["relation"]) == (
        str(folder / "p.png"),
        "cropped",
    )
    page.goto("/#view=copies")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a picture").click()
    chooser.value.set_files(part)
    expect(page.get_by_role("img", name="p.png laid over Your picture")).to_be_visible()
    query, whole = (page.locator(".layer.outline").nth(n).bounding_box() for n in range(2))
    assert query["width"] / whole["width"] == pytest.approx(0.7, abs=0.02)


def test_files_move_only_on_loopback_and_for_the_plan_that_was_seen(
    index, folder, connect, tmp_path
):
    client, remote = connect(), connect(host="0.0.0.0")
    digest = client.get("/api/cleanup").json()["digest"]
    assert remote.post("/api/cleanup", json={"digest": digest}).status_code == 403
    assert remote.post("/api/cleanup/restore").status_code == 403
    assert remote.post("/api/folders/forget", json={"path": str(folder)}).status_code == 403
    assert client.post("/api/cleanup", json={"digest": digest, "to": "relative"}).status_code == 400
    index.mark_extra(folder / "p-small.jpg", kept=folder / "p.png")
    assert client.post("/api/cleanup", json={"digest": digest}).status_code == 409
    assert len(contents(folder)) == 7
    body = {"digest": client.get("/api/cleanup").json()["digest"], "to": f'"{tmp_path}/out"'}
    assert (
        client.post("/api/cleanup", json=body).json()["moved"]
        == len(contents(tmp_path / "out"))
        == 3
    )


def test_a_served_folder_bounds_the_plan_and_its_command(index, folder, connect):
    shutil.copytree(folder, inner := folder / "inner dir")
    plan = connect(inner).get("/api/cleanup").json()
    assert [each["picture"]["path"] for each in plan["removals"]] == [
        str(inner / "b.png"),
        str(inner / "c.png"),
    ]
    assert shlex.split(plan["command"])[2:] == [str(inner), "--index", str(index.path)]


@pytest.mark.parametrize("is_added_again", [False, True])
def test_a_renamed_folder_is_pointed_at_its_new_place(index, page, photos, is_added_again):
    index.add(photos)
    new = photos.rename(photos.with_name("new name"))
    if is_added_again:
        index.add(new)
    page.goto("/")
    page.get_by_role("button", name="1 folder moved or out of reach").click()
    page.get_by_role("button", name="It has moved").click()
    page.get_by_label("Its new place").fill(new.as_uri())
    page.keyboard.press("Enter")
    expect(page.locator(".folders .rows li")).to_have_text([re.compile(f"{new}16 pictures")])
    assert len(index) == index.count(new) == 16
    page.faults.clear()  # The thumbnails of the missing files.


def test_an_emptied_folder_is_taken_out(index, page, photos):
    index.add(photos)
    for path in list(photos.rglob("*.jpg")):
        path.unlink()
    page.goto("/#view=colors")
    page.get_by_role("button", name="Folders").click()
    expect(page.get_by_text("16 pictures, but it is empty now")).to_be_visible()
    page.get_by_role("button", name="Take out").click()
    page.get_by_role("button", name="Take it out").click()
    expect(page.locator(".folders .rows li")).to_have_count(0)
    assert len(index) == 0


def test_folders_show_while_they_wait_and_when_they_hold_nothing(
    index, page, photos, tmp_path, monkeypatch
):
    (empty := tmp_path / "empty").mkdir()
    may_go_on, add = threading.Event(), index.add
    monkeypatch.setattr(index, "add", lambda *a, **k: may_go_on.wait(60) and add(*a, **k))
    page.goto("/#view=colors")
    page.get_by_role("button", name="Folders").click()
    rows = page.locator(".folders .rows li")
    for count, typed in enumerate([f"'{empty}' ", photos.as_uri()], 1):
        page.get_by_label("Add a folder").fill(typed)
        page.keyboard.press("Enter")
        expect(rows).to_have_count(count)
        expect(page.get_by_label("Add a folder")).to_have_value("")
    expect(rows).to_contain_text(["Being indexed", "Waiting for its turn"])
    may_go_on.set()
    expect(rows).to_contain_text(["No pictures were found in it", "16 pictures"])


def test_a_forgotten_subfolder_stays_out_until_it_is_added_by_name(index, photos, connect, run):
    index.add(photos)
    assert (
        connect().post("/api/folders/forget", json={"path": str(photos / "city")}).status_code
        == 204
    )
    save_scene(photos / "city/deeper/new.jpg")
    assert (index.add().added, len(index)) == (0, 12)
    assert f"without {photos / 'city'}" in run("info").stdout
    assert "add that folder" in run("index", photos / "city/deeper").stderr
    assert (index.add(photos / "city").added, index.add().unchanged) == (5, 17)
