"""Search by example: exact rankings, mixes, and the promises that every method keeps."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lookalike
from lookalike.search.methods import parse_method
from tests.support import DEFAULT_DESCRIPTORS, default_methods, save_scene

METHODS = [*default_methods(), "combined:rerank=off", "frcfe:form=printed", "cld+ehd:weight=2"]


def listed(hits):
    return [(hit.path, hit.distance) for hit in hits]


@pytest.mark.parametrize("name", DEFAULT_DESCRIPTORS)
def test_a_descriptor_ranks_by_its_pair_distance(scene_index, scenes, name):
    values = {key: lookalike.describe(pixels, name) for key, pixels in scenes.items()}
    query = values.pop("sea-0")
    expected = {key: lookalike.distance(query, value) for key, value in values.items()}
    hits = scene_index.search("sea-0", k=10, method=name)
    assert [hit.distance for hit in hits] == sorted(expected.values())[:10]
    assert all(hit.distance == expected[hit.path] for hit in hits)


def test_a_mix_is_the_weighted_mean_over_typical_distances(scene_index):
    layout, edges, mixed = (
        dict(listed(scene_index.search("sea-0", None, method)))
        for method in ("cld", "ehd", "cld+ehd:weight=2")
    )
    typical = [parse_method(name).typical for name in ("cld", "ehd")]
    expected = {key: (layout[key] / typical[0] + 2 * edges[key] / typical[1]) / 3 for key in layout}
    assert mixed == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_fewer_hits_are_a_prefix_of_more_and_distances_never_fall(scene_index, method):
    everything = listed(scene_index.search("city-1", None, method))
    assert [distance for _, distance in everything] == sorted(
        distance for _, distance in everything
    )
    for k in (1, 2, 7, 58, 59, 500):
        assert listed(scene_index.search("city-1", k, method)) == everything[:k]


@pytest.mark.parametrize("method", METHODS)
def test_similarity_falls_with_distance_and_its_parts_sum_to_it(scene_index, method):
    hits = scene_index.search("city-1", None, method)
    similarities = [hit.similarity for hit in hits]
    assert similarities == sorted(similarities, reverse=True)
    assert 0 <= similarities[-1] < similarities[0] <= 1
    assert [sum(hit.parts.values()) for hit in hits] == pytest.approx(similarities)


def test_the_order_of_indexing_and_the_workers_do_not_show(scene_index, scenes, index):
    index.add_images(list(scenes.items())[::-1], workers=1)
    for method in METHODS:
        assert listed(index.search("dots-2", None, method)) == listed(
            scene_index.search("dots-2", None, method)
        )


def test_ties_break_by_content_hash_and_then_by_path(index):
    flat = {
        f"{size}{copy}": np.full((size, size, 3), 90, np.uint8)
        for size in range(20, 30)
        for copy in "ba"
    }
    index.add_images(flat.items(), descriptors="cld")
    hits = index.search(np.full((50, 50, 3), 200, np.uint8), 15, "cld")
    expected = sorted(index.entries(), key=lambda entry: (entry.content_hash, entry.path))
    assert [hit.path for hit in hits] == [entry.path for entry in expected[:15]]


@pytest.mark.parametrize("method", METHODS)
def test_the_query_is_left_out_and_its_copies_come_first(index, photos, method):
    query = photos / "forest/0.jpg"
    copies = [shutil.copy(query, photos / name) for name in ("a.jpg", "b.jpg")]
    Image.open(query).save(photos / "same-pixels.png")
    index.add(photos)
    paths = [hit.path for hit in index.search(query, 3, method)]
    assert paths[:2] == list(map(str, copies))
    assert str(query) not in paths


def test_a_query_file_that_changed_since_indexing_is_still_left_out(index, photos):
    index.add(photos)
    query = save_scene(photos / "forest/0.jpg", "forest", 0, quality=50)
    paths = [hit.path for hit in index.search(query, None)]
    assert len(paths) == 15
    assert str(query) not in paths


def test_every_form_of_a_query_gives_the_same_ranking(index, photos, tmp_path):
    index.add(photos)
    path = save_scene(tmp_path / "query.png", "forest", 9)
    expected = listed(index.search(path))
    values = [lookalike.describe(path, "look")]
    for query in (
        str(path),
        path.read_bytes(),
        Image.open(path),
        lookalike.load_image(path),
        values,
    ):
        assert listed(index.search(query)) == expected


def test_a_large_query_takes_the_path_of_an_indexed_file(index, tmp_path):
    path = save_scene(tmp_path / "photos/large.jpg")
    Image.open(path).resize((2000, 1333)).save(path)
    index.add(path.parent)
    for name in DEFAULT_DESCRIPTORS:
        assert index.search(path.read_bytes(), 1, name)[0].distance == 0


def test_a_region_finds_what_is_in_the_box(scene_index, scenes):
    collage = np.hstack([scenes["forest-0"], scenes["city-0"]])
    assert scene_index.search(collage, 1, region=(0, 0, 240, 160))[0].path == "forest-0"
    assert scene_index.search(collage, 1, region=(240, 0, 9999, 9999))[0].path == "city-0"
    with pytest.raises(lookalike.UsageError, match="480x160"):
        scene_index.search(collage, region=(500, 0, 600, 100))


def test_a_batch_equals_its_single_searches(scene_index):
    queries, seen = ["sea-1", "dots-0", "city-5"], []
    batch = scene_index.search_many(queries, 5, workers=2, progress=seen.append)
    assert batch == [scene_index.search(query, 5) for query in queries]
    assert (seen[-1].done, seen[-1].total) == (3, 3)


def test_a_descriptor_that_is_not_stored_says_how_to_add_it(index, photos):
    index.add(photos, descriptors="cld")
    with pytest.raises(lookalike.MissingDescriptorError, match="--descriptors csd:bins=64"):
        index.search(photos / "city/0.jpg", method="csd:bins=64")
    index.add(photos, descriptors="csd:bins=64")
    assert len(index.search(photos / "city/0.jpg", method="CSD: bins = 64")) == 15


def test_pictures_without_the_descriptor_are_counted(index, photos, scenes):
    index.add_images([("named", scenes["sea-0"])], descriptors="cld")
    index.add(photos, descriptors="ehd")
    hits = index.search(photos / "city/0.jpg", None, "ehd")
    assert (len(hits), hits.left_out) == (15, 1)


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_index_has_no_hits_and_is_not_made(index, scenes, method):
    assert index.search(scenes["sea-0"], method=method) == []
    assert not index.path.exists()


@pytest.mark.parametrize("k", [0, -1, 2.5, "3", True])
def test_a_bad_k_is_named(scene_index, k):
    with pytest.raises(lookalike.UsageError, match="k must be"):
        scene_index.search("sea-0", k)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("frcef", "did you mean 'frcfe'"),
        ("csd:bins=60", "one of 32, 64, 128, 256"),
        ("csd:bin=64", "did you mean 'bins'"),
        ("cld:weight", "name=value"),
        ("cld:weight=nan", "from 0 to 1000"),
        ("cld:weight=0+ehd:weight=0", "every weight"),
        ("threshold-cld:edge_tolerance=1", "color_tolerance"),
        ("combined:color=0:texture=0:layout=0", "raise at least one"),
    ],
)
def test_a_bad_method_is_explained(method, message):
    with pytest.raises(lookalike.UsageError, match=message):
        parse_method(method)


WORDS = [
    *default_methods(),
    *":+= .-",
    "weight",
    "bins",
    "td",
    "form",
    "rerank",
    "color",
    "variance",
    "1",
    "0",
    "64",
    "inf",
    "1e-320",
    "off",
]


@given(st.one_of(st.text(), st.lists(st.sampled_from(WORDS), max_size=8).map("".join)))
def test_any_method_text_gives_hits_or_our_own_error(scene_index, text):
    try:
        hits = scene_index.search("sea-0", 3, text)
    except lookalike.LookalikeError:
        return
    assert all(np.isfinite(hit.distance) for hit in hits)
