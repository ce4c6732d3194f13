"""Likeness describes a pair, and a sketch is a part like any other."""

import numpy as np
import pytest

from lookalike import Query, UsageError
from lookalike.search.explaining import likeness_at
from lookalike.search.queries.words import UNFITTING, are_weak
from tests.search.bands import banded


def painting(top, bottom):
    rows = np.repeat([[*top, 255], [0, 0, 0, 0], [*bottom, 255]], [70, 20, 70], axis=0)
    return np.repeat(rows[:, None], 240, axis=1).astype(np.uint8)


@pytest.mark.parametrize("method", ["combined", "combined:texture=4", "cld+ehd:weight=3", "gla"])
def test_a_copy_is_wholly_alike_in_every_aspect(scene_index, scenes, method):
    (same,) = scene_index.explain(scenes["city-0"], "city-0", method)
    assert same.summary == "The two files are exact copies."
    assert [same.likeness, *same.aspects.values()] == pytest.approx([1] * (len(same.aspects) + 1))


def test_weights_change_the_likeness_and_no_aspects_own(scene_index):
    (plain,), (weighted,) = (
        scene_index.explain("city-0", "forest-0", method)
        for method in ("combined", "combined:color=0.1:layout=9")
    )
    assert list(plain.aspects) == ["color", "texture", "layout"]
    assert weighted.aspects == pytest.approx(plain.aspects)
    assert min(plain.aspects.values()) < plain.likeness < max(plain.aspects.values())
    assert weighted.likeness != pytest.approx(plain.likeness)


@pytest.mark.parametrize("method", ["combined", "cld"])
def test_likeness_is_the_same_both_ways_and_whatever_is_marked(scene_index, method):
    (plain,) = scene_index.explain("city-0", "city-1", method)
    marked = Query(like=["city-0", "sunset-0"], unlike=["city-2", "forest-0"])
    assert scene_index.explain(marked, "city-1", method) == [plain]
    assert scene_index.explain("city-1", "city-0", method)[0].likeness == pytest.approx(
        plain.likeness
    )


@pytest.mark.parametrize("method", ["combined:rerank=off", "cld+ehd:weight=2", "frcfe"])
def test_likeness_follows_the_plain_distance(scene_index, method):
    hits = scene_index.search("city-0", None, method)
    explained = scene_index.explain("city-0", [hit.entry for hit in hits], method)
    relative = np.sqrt(-np.log2([hit.similarity for hit in hits]) / 4)
    assert [each.likeness for each in explained] == pytest.approx(16 ** -(relative**3))


def test_a_box_is_explained_and_not_its_whole_picture(index, scenes):
    picture = scenes["city-0"]
    index.add_images([("whole", picture), ("part", picture[:80, :100])])
    part, whole = index.explain(picture, ["part", "whole"], region=(0, 0, 100, 80))
    assert part.likeness == 1 > whole.likeness


def test_what_a_picture_cannot_be_compared_by_is_left_out(index, scenes):
    index.add_images([("a", scenes["city-0"])], descriptors="cld")
    (explained,) = index.explain(Query(like=scenes["city-1"], colors="red"), "a")
    assert (explained.overall, explained.aspects, explained.fits) == (None, {}, {})
    assert "lacks" in explained.summary


def test_good_hits_of_a_vivid_sketch_stand_out_from_unrelated_ones(wang_index):
    for top, bottom in [((125, 184, 234), (47, 125, 50)), ((240, 138, 36), (17, 17, 17))]:
        query = Query(sketch=painting(top, bottom))
        hits = wang_index.search(query, None)
        best, middling = wang_index.explain(query, [hits[0].entry, hits[500].entry])
        assert best.overall > 0.4
        assert middling.overall < 0.15
        assert middling.summary == "This picture hardly fits the sketch."


def test_a_sketch_joins_colours_pictures_and_marks(index):
    pictures = {
        "green": banded(red=50, green=50),
        "blue": banded(red=50, blue=50),
        "mirrored": banded(blue=50, red=50),
    }
    index.add_images(pictures.items())
    left_half = np.repeat([[255, 0]], 50, axis=1).repeat(60, 0)
    sketch = np.dstack([banded(red=100), left_half]).astype(np.uint8)
    assert index.search(Query(sketch=sketch)) == index.search_sketch(sketch)
    for color in ("blue", "green"):
        for more in ({"colors": {color: 0.5}}, {"like": banded(red=45, **{color: 55})}):
            assert index.search(Query(sketch=sketch, **more))[0].path == color
    unlike = banded(red=45, green=55)
    assert index.search(Query(sketch=sketch, unlike=unlike))[0].path == "blue"
    with pytest.raises(UsageError, match="threshold"):
        index.search(Query(sketch=sketch, like="blue"), method="threshold")


def test_no_weak_hit_is_said_to_fit_well():
    distances = np.linspace(1, 0, 101)  # The first is no sure hit, so the most are called weak.
    assert 0.2 < max(likeness_at(each / UNFITTING) for each in distances[are_weak(distances)]) < 0.4


def test_words_and_meaning_are_explained_where_they_are_stored(index, photos, tiny_model):
    index.add(photos, descriptors="default,meaning", model=tiny_model)
    hit = index.search_text("a bus")[0]
    (joint,) = index.explain(Query("a bus", photos / "city/0.jpg"), hit.entry)
    assert list(joint.aspects) == ["color", "texture", "layout", "meaning"]
    assert joint.fits == {"words": pytest.approx(likeness_at(hit.distance / UNFITTING))}
    assert joint.overall == pytest.approx((joint.likeness + joint.fits["words"]) / 2)
