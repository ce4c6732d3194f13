"""Search by words over HTTP and in the page."""

import threading

import pytest

import lookalike
from lookalike.descriptors.meaning import Meaning
from lookalike.siglip import hub, shelf
from tests.support import save_scene


@pytest.fixture
def with_meaning(index, photos, tiny_model):
    index.add(photos, descriptors="default,meaning", model=tiny_model)
    return index


@pytest.fixture
def downloads(monkeypatch, tiny_model, tmp_path):
    """The tiny model stands in for the default one. Lists what was downloaded."""
    asked = []
    monkeypatch.setenv("LOOKALIKE_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(hub, "download", lambda source, _: asked.append(source) or tiny_model)
    monkeypatch.setattr(shelf, "identity_of", lambda _: shelf.DEFAULT_IDENTITY)
    return asked


def paths(answer):
    return [hit["picture"]["path"] for hit in answer.json()["hits"]]


def test_a_search_takes_words_pictures_colours_and_filters(with_meaning, connect, photos):
    client, (good, bad) = connect(), with_meaning.browse(2)
    by_words = client.post("/api/search", json={"text": "bus", "folder": str(photos / "city")})
    hits = with_meaning.search_text("bus", where=lookalike.Filter(folder=photos / "city"))
    assert paths(by_words) == [hit.path for hit in hits]
    assert [hit["is_weak"] for hit in by_words.json()["hits"]] == [hit.is_weak for hit in hits]
    body = {"text": "bus", "picture": good.id, "unlike": [bad.id], "colors": {"navy": 0.3}}
    joint = with_meaning.search(lookalike.Query("bus", good, bad, {"navy": 0.3}))
    assert paths(client.post("/api/search", json=body)) == [hit.path for hit in joint]
    for body, status in [({}, 400), ({"text": " "}, 400), ({"text": "a" * 1001}, 422)]:
        assert client.post("/api/search", json=body).status_code == status


def test_it_is_turned_on_only_when_asked_and_on_loopback(filled, connect, downloads):
    def offered(client):
        methods = client.get("/api/info").json()["about_methods"]
        return next(each["download_bytes"] for each in methods if each["name"] == "meaning")

    client = connect()
    assert "--meaning" in client.post("/api/search", json={"text": "bus"}).json()["detail"]
    assert connect(host="0.0.0.0").post("/api/meaning").status_code == 403
    assert (offered(client), downloads) == (hub.DEFAULT_MODEL_BYTES, [])
    assert client.post("/api/meaning").status_code == 202
    client.app.state.library.indexer.wait()
    assert (offered(client), len(downloads)) == (0, 1)
    assert client.get("/api/indexing").json()["last"]["filled"] == 16
    assert len(paths(client.post("/api/search", json={"text": "bus"}))) == 16


def test_a_new_folder_does_not_wait_for_the_filling(
    index, photos, tiny_model, connect, tmp_path, monkeypatch
):
    index.add(photos, descriptors="default,meaning", model=tiny_model, fill=False)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    client, extract, sizes = connect(), Meaning.extract, []
    has_begun, may_go_on = threading.Event(), threading.Event()

    def slowly(self, pixels):
        has_begun.set()
        may_go_on.wait()
        sizes.append(len(index))
        return extract(self, pixels)

    monkeypatch.setattr(Meaning, "extract", slowly)
    client.post("/api/folders", json={"path": str(photos)})
    has_begun.wait()
    other = save_scene(tmp_path / "other/a.jpg", "city", 9).parent
    client.post("/api/folders", json={"path": str(other)})
    may_go_on.set()
    client.app.state.library.indexer.wait()
    assert len(sizes) == 17
    assert sizes.count(17) > 8
    assert index.info().unfilled == {"meaning": 0}


def type_words(page, text):
    page.get_by_role("searchbox", name="Search by words").fill(text)
    page.keyboard.press("Enter")


def expect_hits(page, hits):
    from playwright.sync_api import expect

    names = [hit.path.rpartition("/")[2] for hit in sorted(hits, key=lambda hit: hit.is_weak)]
    expect(page.locator(".results:visible .tile .name")).to_have_text(names)


def test_the_page_says_the_size_first_and_then_searches(page, filled, downloads):
    from playwright.sync_api import expect

    page.goto("/")
    type_words(page, "<b>a bus</b>")
    button = page.get_by_role("button", name="Download 1.5 GB and turn it on")
    expect(button).to_be_visible()
    assert downloads == []
    button.click()
    expect(page.locator(".results .tile")).to_have_count(16)
    expect(page.get_by_role("button", name="Remove “<b>a bus</b>”")).to_be_visible()
    expect_hits(page, filled.search_text("<b>a bus</b>"))


def test_the_page_sets_weak_hits_apart_and_joins_parts(page, with_meaning, monkeypatch):
    from playwright.sync_api import expect

    hits = with_meaning.search_text("bus")
    monkeypatch.setattr("lookalike.search.joint.are_weak", lambda each: each > hits[2].distance)
    page.goto("/")
    type_words(page, "bus")
    expect(page.get_by_role("list", name="Hits", exact=True).locator(".tile")).to_have_count(3)
    expect(page.get_by_role("list", name="Weak hits").locator(".tile")).to_have_count(13)
    page.locator(".results .tile a").first.focus()
    page.keyboard.press("g")
    expect_hits(page, with_meaning.search(lookalike.Query("bus", hits[0].entry)))

    page.goto(f"/#view=search&picture={hits[1].entry.id}&colors=000080:30")
    type_words(page, "a garden")
    expect_hits(
        page, with_meaning.search(lookalike.Query("a garden", hits[1].entry, colors="#000080:30"))
    )

    monkeypatch.setattr("lookalike.search.joint.are_weak", lambda each: each > -1)
    page.get_by_role("button", name="Start again").click()
    type_words(page, "a violin")
    expect(page.get_by_text("No picture seems to show “a violin”")).to_be_visible()


def test_the_page_counts_what_words_have_not_seen(page, with_meaning, photos):
    from playwright.sync_api import expect

    save_scene(photos / "new.jpg", "city", 9)
    with_meaning.add(fill=False)
    page.goto("/#view=search&text=bus")
    expect(page.get_by_text("1 picture not seen yet by words")).to_be_visible()
    page.get_by_role("button", name="Look at them").click()
    expect(page.locator(".results .tile")).to_have_count(17)
