"""Explanations, counts and downloads over HTTP."""

import base64
import csv
import io
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lookalike
from tests.support import save_scene


def test_a_sketch_joins_a_search_and_marks_change_no_explanation(client, index):
    Image.new("RGBA", (24, 16), "green").save(png := io.BytesIO(), "PNG")
    body = {"sketch": base64.b64encode(png.getvalue()).decode(), "like": [1], "unlike": [9]}
    hits = client.post("/api/search", json=body | {"explain": True}).json()["hits"]
    query = lookalike.Query(None, index.entry(1), index.entry(9), sketch=png.getvalue())
    entries = [hit.entry for hit in index.search(query)]
    assert [hit["picture"]["path"] for hit in hits] == [entry.path for entry in entries]
    unmarked = list(map(asdict, index.explain(lookalike.Query(sketch=png.getvalue()), entries)))
    assert [hit["explanation"] for hit in hits] == unmarked
    asked = body | {"pictures": [entries[3].id]}
    assert client.post("/api/search/explain", json=asked).json() == [unmarked[3]]
    assert client.post("/api/search", json=body).json()["hits"][0]["explanation"] is None


def test_a_crop_is_what_a_search_by_a_region_sees(client):
    region = {"region": [10, 20, 150, 120]}
    crop = client.post("/api/pictures/1/crop", json=region).json()
    by_crop, by_region = (
        client.post("/api/search", json=body | {"method": "threshold-cld"}).json()["counts"]
        for body in ({"picture": crop["id"]}, {"picture": 1, **region})
    )
    assert by_crop["color_threshold"] == by_region["color_threshold"]


def test_the_funnel_and_the_census_count_what_passes(index, dated, connect):
    index.add(dated)
    client, camera = connect(), str(dated / "camera")
    asked = {"folder": "Camera/", "types": "jpeg", "taken_from": "2019-08"}
    funnel = client.get("/api/funnel", params=asked).json()
    assert (funnel["total"], funnel["passed"], funnel["folder"]) == (19, 2, camera)
    steps = [tuple(step.values()) for step in funnel["steps"]]
    assert steps == [("folder", 16, 0), ("types", 0, 0), ("taken", 1, 0)]
    assert client.get("/api/funnel?folder=src").json()["folder"] is None
    assert client.get("/api/census?taken_until=2019").json() == {
        "folders": {str(dated): 2, camera: 2},
        "months": {"2019-07": 1, "2019-08": 1},
        "undated": 0,
    }
    assert connect(camera).get("/api/census").json()["folders"] == {camera: 3}
    page = client.get("/api/pictures?offset=17").json()["pictures"]
    assert [picture["id"] for picture in page] == ["18", "19"]


def test_a_folders_name_has_to_be_its_own(index, photos, connect):
    for parent in ("city", "forest"):
        save_scene(photos / parent / "best/a.jpg", parent, 9)
    save_scene(photos / "caf\udce9/a.jpg")
    index.add(photos)
    client = connect()
    assert "2 indexed folders" in client.get("/api/pictures?folder=best").json()["detail"]
    for folder in ("city/best", f"{photos}/caf\\xe9"):
        assert len(client.get("/api/pictures", params={"folder": folder}).json()["pictures"]) == 1


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"min_width": 1.5}, "min_width must be a whole number, not 1.5"),
        ({"like": [2] * 101}, "like takes at most 100, not 101"),
        ({"unlike": ["x"]}, "unlike.0 must be the id of a picture, not 'x'"),
        ({"colour": "red"}, "colour is no field of this request"),
    ],
)
def test_a_refusal_is_in_plain_words(client, body, detail):
    assert client.post("/api/search", json={"picture": 1} | body).json() == {"detail": detail}


def test_an_original_comes_whole_under_its_name_and_to_the_owner_alone(
    index, tmp_path, connect, monkeypatch
):
    monkeypatch.setenv("LOOKALIKE_READ_TOKEN", "only reads")
    path = save_scene(tmp_path / "photos" / 'é "a"\n.jpg')
    index.add(path.parent)
    client = connect()
    answer = client.get("/api/pictures/1/original")
    assert answer.content == path.read_bytes()
    spelled = "%C3%A9%20%22a%22%5Cn.jpg"
    assert answer.headers["content-disposition"] == f"attachment; filename*=utf-8''{spelled}"
    reader = {"Authorization": "Bearer only reads"}
    assert client.get("/api/pictures/1/original", headers=reader).status_code == 403
    Path(path).write_text("a secret that took its place")
    assert client.get("/api/pictures/1/original").status_code == 410


def test_a_saved_list_holds_no_formula(index, connect):
    index.add_images([("=cmd()", np.zeros((8, 12, 3), np.uint8))], descriptors="cld")
    answer = connect().post("/api/pictures/list", json={"pictures": [1]})
    (row,) = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
    assert (row["path"], row["width"]) == ("'=cmd()", "12")
