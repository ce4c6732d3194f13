import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike.web.thumbnails import ThumbnailCache
from lookalike.web.uploads import Uploads
from tests.support import save_scene


def found(response):
    assert response.status_code == 200, response.text
    return [(hit["picture"]["path"], hit["distance"]) for hit in response.json()["hits"]]


def listed(hits):
    assert hits
    return [(hit.path, hit.distance) for hit in hits]


@pytest.mark.parametrize("method", ["combined", "frcfe", "cld+ehd:weight=2", "threshold-cld"])
def test_a_search_gives_the_librarys_hits(client, index, method):
    entry = index.entry(1)
    response = client.post("/api/search", json={"picture": 1, "k": 5, "method": method})
    assert found(response) == listed(index.search(entry, 5, method))


def test_a_region_marks_and_a_filter_reach_the_library(client, index, photos):
    query, good, bad = (index.entry(number) for number in (1, 6, 11))
    folder = str(photos / "sunset")
    asked = {"picture": "1", "like": ["6"], "unlike": ["11"], "region": [0, 0, 90, 90]}
    where = lookalike.Filter(folder=folder)
    expected = index.search(query, like=[good], unlike=[bad], region=(0, 0, 90, 90), where=where)
    assert found(client.post("/api/search", json=asked | {"folder": folder})) == listed(expected)


def test_a_file_searches_alike_as_a_body_and_as_an_upload(client, index, tmp_path):
    file = save_scene(tmp_path / "query.png", "forest", 9).read_bytes()
    upload = client.post("/api/uploads", content=file).json()
    expected = listed(index.search(file))
    assert (upload["width"], upload["height"], upload["format"]) == (240, 160, "png")
    assert found(client.post("/api/search", json={"picture": upload["id"]})) == expected
    assert found(client.post("/api/search/image", content=file)) == expected


def test_colors_and_sketches_give_the_librarys_hits(client, index):
    colors = {"#cc6600": 0.3, "navy": None}
    response = client.post("/api/search/colors", json={"colors": colors})
    assert found(response) == listed(index.search_colors(colors))
    painting = np.zeros((16, 24, 4), np.uint8)
    painting[8:] = 40, 120, 40, 255
    Image.fromarray(painting).save(png := io.BytesIO(), "PNG")
    response = client.post("/api/search/sketch?k=3", content=png.getvalue())
    assert found(response) == listed(index.search_sketch(painting, 3))


def test_pages_hold_each_picture_once(client, index):
    paths, after = [], 0
    while after is not None:
        page = client.get("/api/pictures", params={"after": after, "limit": 4}).json()
        assert len(page["pictures"]) == 4
        paths += [picture["path"] for picture in page["pictures"]]
        after = page["next"]
    assert sorted(paths) == sorted(entry.path for entry in index.entries())


@pytest.mark.parametrize(
    ("asked", "status", "named"),
    [
        ({"k": 1001}, 422, "1000"),
        ({"method": "magic"}, 400, "magic"),
        ({"mehtod": "cld"}, 422, "mehtod"),
        ({"taken_from": "July"}, 400, "July"),
        ({"folder": "\ud800"}, 422, "folder"),
        ({"picture": 999}, 404, "999"),
        ({"picture": "u" + "0" * 32}, 404, "send the picture again"),
    ],
)
def test_a_refusal_names_its_cause(client, asked, status, named):
    response = client.post(
        "/api/search",
        content=json.dumps({"picture": 1} | asked),
        headers={"Content-Type": "application/json"},
    )
    assert response.status_code == status
    assert named in response.json()["detail"]


@pytest.mark.parametrize("name", ["tagged.jpg", "tagged.tiff"])
@pytest.mark.parametrize("kind", ["thumbnail", "image"])
def test_pictures_come_upright_as_jpeg_without_metadata(index, connect, tmp_path, name, kind):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Private Name"})
    path = save_scene(tmp_path / "tagged" / name, exif=exif)
    assert b"Private Name" in path.read_bytes()
    data = connect(path.parent).get(f"/api/pictures/1/{kind}").content
    image = Image.open(io.BytesIO(data))
    assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (160, 240), {})
    assert b"Private Name" not in data


def test_a_file_that_was_replaced_is_not_shown(client, index):
    save_scene(index.path.parent / "other.jpg", "sea").replace(index.entry(1).path)
    assert client.get("/api/pictures/1/thumbnail").status_code == 410
    assert client.get("/api/pictures/1/image").status_code == 410


def test_a_name_that_is_not_utf8_is_spelled_out(index, connect, tmp_path):
    client = connect(save_scene(tmp_path / "odd" / os.fsdecode(b"caf\xe9.jpg")).parent)
    assert client.get("/api/pictures/1").json()["path"].endswith(r"caf\xe9.jpg")
    assert client.get("/api/pictures/1/mpeg7").status_code == 200


def test_analysis_agrees_with_the_pixels_and_the_library(client, index):
    first, second = index.entry(1).path, index.entry(9).path
    analysis = client.get("/api/pictures/1/analysis").json()
    mean = lookalike.load_image(first).mean()
    assert analysis["match_ratio"] == pytest.approx(mean / 1000, rel=1e-3)
    value = lookalike.describe(first, "gla")
    expected = ["#{:02x}{:02x}{:02x}".format(*color) for color in value.colors]
    assert [swatch["color"] for swatch in analysis["palettes"]["gla"]] == expected
    gaps = {gap["descriptor"]: gap for gap in client.get("/api/pictures/1/distances/9").json()}
    assert gaps["gla"]["distance"] == lookalike.distance(value, lookalike.describe(second, "gla"))
    assert "EdgeHistogramType" in client.get("/api/pictures/1/mpeg7").text


def test_a_served_folder_bounds_everything(filled, connect, photos):
    save_scene(photos / "city" / "new.jpg", "city", 8)
    (photos / "forest" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    filled.add(photos / "forest")
    client = connect(photos / "city")
    inside, outside = (filled.entry(photos / name / "0.jpg").id for name in ("city", "forest"))
    info = client.get("/api/info").json()
    assert (info["pictures"], info["skipped"]) == (5, [])
    assert len(client.get("/api/pictures").json()["pictures"]) == 5
    assert len(found(client.post("/api/search", json={"picture": inside}))) == 4
    for route in ("", "/thumbnail", "/image", "/analysis", "/mpeg7", "/figures/gla"):
        assert client.get(f"/api/pictures/{outside}{route}").status_code == 404
    assert client.get("/api/pictures", params={"folder": ".."}).status_code == 403
    assert client.post("/api/folders", json={"path": str(photos)}).status_code == 403
    assert client.get("/api/folders/suggestions", params={"start": "../"}).status_code == 403


def test_a_folder_is_added_in_the_background(connect, photos):
    client = connect()
    (photos / "empty.jpg").touch()
    assert client.post("/api/folders", json={"path": f"{photos}/none"}).status_code == 400
    suggested = client.get("/api/folders/suggestions", params={"start": f"{photos}/Su"}).json()
    assert suggested == [f"{photos}/sunset/"]
    assert client.post("/api/folders", json={"path": str(photos)}).status_code == 202
    client.app.state.library.indexer.wait()
    status = client.get("/api/indexing").json()
    assert (status["folder"], status["last"]["added"], status["last"]["skipped"]) == (None, 16, 1)
    assert client.get("/api/info").json()["skipped"][0]["path"] == str(photos / "empty.jpg")


def test_indexing_can_be_stopped_and_decisions_do_not_wait_for_it(client, index, photos):
    with index._database.sole_run():  # Holds the run back.
        client.post("/api/folders", json={"path": str(photos)})
        assert client.delete("/api/duplicates/extras/1").status_code == 204
        client.delete("/api/indexing")
    client.app.state.library.indexer.wait()
    assert "stopped" in client.get("/api/indexing").json()["last"]["problem"]


def test_groups_come_in_pages(connect, photos):
    for name in ("city", "forest", "sunset"):
        shutil.copy(photos / name / "0.jpg", photos / name / "copy.jpg")
    client = connect(photos)
    pages = [
        client.get(f"/api/duplicates?strictness=exact&limit=2&offset={offset}").json()
        for offset in (0, 2)
    ]
    assert [(len(page["groups"]), page["total"]) for page in pages] == [(2, 3), (1, 3)]


def test_the_thumbnail_cache_keeps_the_latest_within_its_limit(tmp_path):
    cache = ThumbnailCache(tmp_path / "cache", most_bytes=1000)
    for number in range(40):
        cache.get(str(number), lambda: bytes(100))
        assert sum(path.stat().st_size for path in (tmp_path / "cache").iterdir()) <= 1000
    assert cache.get("39", pytest.fail) == bytes(100)


def test_old_uploads_make_room(photos):
    files = [path.read_bytes() for path in sorted((photos / "city").iterdir())]
    uploads = Uploads(most_bytes=len(files[-1]) + len(files[-2]))
    ids = [uploads.put(file).id for file in files]
    assert [uploads.get(id_) is not None for id_ in ids] == [False, False, True, True]


@pytest.mark.parametrize("names_versions", [False, True])
def test_a_decision_from_an_old_page_is_refused(connect, index, photos, names_versions):
    twin = Path(shutil.copy(photos / "city/0.jpg", photos / "city/twin.jpg"))
    client = connect(photos)
    ((a, b),) = ([c["picture"] for c in g] for g in client.get("/api/duplicates").json()["groups"])
    save_scene(twin, "forest", 9)
    index.add(photos)
    seen = {"versions": {each["id"]: each["version"] for each in (a, b)}} if names_versions else {}
    client = connect(photos) if names_versions else client
    mark = client.put(f"/api/duplicates/extras/{b['id']}", json={"kept": a["id"], **seen})
    verdict = client.post("/api/duplicates/verdicts", json={"pictures": [a["id"], b["id"]], **seen})
    assert (mark.status_code, verdict.status_code, index.extra_copies()) == (409, 409, [])


def test_a_mark_is_not_reversed_behind_the_back_of_another_page(client):
    assert client.put("/api/duplicates/extras/1", json={"kept": "2"}).status_code == 204
    assert client.put("/api/duplicates/extras/2", json={"kept": "1"}).status_code == 409
    assert client.get("/api/duplicates/extras").json() == ["1"]
