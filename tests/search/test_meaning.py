"""Search by meaning, with a tiny model whose vectors the tests compare by themselves."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lookalike
from lookalike import Filter, Query
from lookalike.search.queries.words import are_weak
from lookalike.siglip import shelf
from tests.siglip import tiny
from tests.siglip.tiny import cosine, write_model
from tests.support import save_scene

BOTH = "default,meaning"


@pytest.fixture
def filled(index, photos, tiny_model):
    index.add(photos, descriptors=BOTH, model=tiny_model)
    return index


@pytest.fixture
def half_filled(index, photos, tiny_model):
    index.add(photos / "city", photos / "forest", descriptors=BOTH, model=tiny_model)
    assert index.add(photos, fill=False).unfilled == 8
    return index


def distances(hits):
    return {hit.path: hit.distance for hit in hits}


def stored(index):
    return {entry.path: index.descriptions(entry).get("meaning") for entry in index}


def test_words_rank_by_the_models_own_logit(filled):
    values = stored(filled)
    words = shelf.encoders(*next(iter(values.values())).descriptor.model).of_text("a red bus")
    logits = {
        path: tiny.LOGIT_SCALE * cosine(value.to_dict()["Vector"][: tiny.WIDTH], words)
        + tiny.LOGIT_BIAS
        for path, value in values.items()
    }
    hits = filled.search_text("a red bus", None)
    expected = {path: (6 - logit) / 23 for path, logit in logits.items()}
    assert distances(hits) == pytest.approx(expected, abs=1e-3)
    assert [hit.distance for hit in hits] == sorted(distances(hits).values())
    assert filled.search_text("a red bus", 5) == hits[:5]


def test_a_middling_hit_is_weak_only_where_nothing_fits_well():
    assert are_weak(np.array([0.4, 0.55, 0.7])).tolist() == [False, False, True]
    assert are_weak(np.array([0.55, 0.7])).tolist() == [True, True]


def test_a_large_picture_is_seen_alike_as_a_file_a_name_and_a_query(index, tiny_model, tmp_path):
    path = save_scene(tmp_path / "large/a.jpg")
    Image.effect_noise((2000, 1500), 90).convert("RGB").save(path)
    index.add(path.parent, descriptors=BOTH, model=tiny_model)
    index.add_images([("named", path.read_bytes() + b" ")])
    assert [hit.distance for hit in index.search(path.read_bytes() + b"  ", 2, "meaning")] == [0, 0]


def test_an_example_ranks_by_the_angle_between_vectors(filled, photos):
    vectors = {path: value.to_dict()["Vector"] for path, value in stored(filled).items()}
    query = vectors.pop(str(photos / "city/0.jpg"))
    expected = {path: (2 - 2 * cosine(query, each)) ** 0.5 for path, each in vectors.items()}
    assert distances(filled.search(photos / "city/0.jpg", None, "meaning")) == pytest.approx(
        expected
    )
    pixels = lookalike.load_image(photos / "city/0.jpg")
    assert filled.search(pixels, 1, "meaning")[0].distance == 0


@pytest.mark.parametrize(
    "typed", [" A  Größe\tBUS\n", "a gro\u0308ße\u00a0bus", "\ufeffa größe \uff42us"]
)
def test_words_count_however_they_are_typed(filled, typed):
    assert filled.search_text(typed) == filled.search_text("a größe bus")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n", "is empty"),
        ("a" * 1001, "at most 1,000"),
        ("\udcff", "Unicode"),
        (None, "must be text"),
    ],
)
def test_bad_words_are_refused(filled, text, message):
    with pytest.raises(lookalike.UsageError, match=message):
        filled.search_text(text)


def test_words_without_meaning_say_how_to_turn_it_on(index, photos):
    index.add(photos)
    for search in (
        lambda: index.search_text("bus"),
        lambda: index.search(photos / "city/0.jpg", 5, "meaning"),
    ):
        with pytest.raises(lookalike.MissingDescriptorError, match="lookalike index --meaning"):
            search()


def test_filters_apply_before_the_cut(filled, photos):
    inside = [hit for hit in filled.search_text("bus", None) if "desert" in hit.path]
    assert filled.search_text("bus", 3, where=Filter(folder=photos / "desert")) == inside[:3]


def test_combined_weighs_meaning_beside_look(filled, photos, tmp_path):
    query = photos / "city/0.jpg"
    look, meaning, both, double = (
        distances(filled.search(query, None, method))
        for method in ("look", "meaning", "combined:rerank=off", "combined:rerank=off:meaning=2")
    )
    assert both == pytest.approx({p: (look[p] + 2 * meaning[p] / 0.95) / 3 for p in look})
    assert double == pytest.approx({p: (look[p] + 4 * meaning[p] / 0.95) / 5 for p in look})
    alone = "combined:color=0:texture=0:layout=0:meaning=1:rerank=off"
    assert distances(filled.search(query, None, alone)) == meaning
    hit = filled.search(query)[0]
    assert list(hit.parts) == ["color", "texture", "layout", "meaning"]
    assert sum(hit.parts.values()) == pytest.approx(hit.similarity)
    assert list(filled.methods()[0].weights) == list(hit.parts)
    with lookalike.Index(tmp_path / "plain") as plain:
        plain.add(photos)
        assert filled.search(query, None, "combined:meaning=0") == plain.search(query, None)
        assert "meaning" not in plain.methods()[0].weights


def test_a_query_is_the_weighted_mean_of_its_parts(filled, photos):
    good, bad = photos / "city/0.jpg", photos / "desert/1.jpg"
    words, colors = (
        distances(filled.search_text("bus", None)),
        distances(filled.search_colors({"navy": 0.3}, None)),
    )
    liked, disliked = (
        distances(filled.search(each, None, "combined:rerank=off")) for each in (good, bad)
    )
    joint = filled.search(Query("bus", [good], colors={"navy": 0.3}), None)
    expected = {path: (words[path] + liked[path] + colors[path] / 2) / 2.5 for path in liked}
    assert distances(joint) == pytest.approx(expected)
    assert list(joint[0].parts) == ["words", "palette", "color", "texture", "layout", "meaning"]
    repelled = {path: words[path] + (1 - disliked[path]) / 2 for path in disliked}
    assert distances(filled.search(Query("bus", unlike=bad), None)) == pytest.approx(repelled)
    marked = filled.search(Query("bus", good, bad), None)
    assert distances(marked).keys() == words.keys() - {str(good), str(bad)}
    assert filled.search(Query("bus"), 5, like=[good], unlike=[bad]) == marked[:5]


def test_a_query_of_one_kind_is_that_search(filled, photos):
    first, second, third = (photos / f"city/{n}.jpg" for n in range(3))
    assert filled.search(Query(like=[first, second], unlike=third)) == filled.search(
        first, like=[second], unlike=[third]
    )
    assert filled.search(Query(colors="navy:30")) == filled.search_colors("navy:30")
    assert filled.search_many([Query("bus"), first], 3) == [
        filled.search_text("bus", 3),
        filled.search(first, 3),
    ]
    for query, options, message in [
        (Query(), {}, "the query is empty"),
        (Query(unlike=first), {}, "the query is empty"),
        (Query("bus"), {"region": (0, 0, 9, 9)}, "a region is a part of a picture"),
        (Query("bus", first), {"method": "threshold"}, "cannot be joined"),
    ]:
        with pytest.raises(lookalike.UsageError, match=message):
            filled.search(query, **options)


def test_while_it_is_filled_words_count_the_unseen_and_examples_miss_none(half_filled, photos):
    by_words = half_filled.search_text("bus", None)
    assert (len(by_words), by_words.left_out) == (8, 8)
    assert half_filled.info().unfilled == {"meaning": 8}
    query, values = photos / "city/0.jpg", stored(half_filled)
    hits, by_look = (half_filled.search(query, None, m) for m in ("combined", "combined:meaning=0"))
    assert (len(hits), hits.left_out) == (15, 0)
    assert [hit.distance for hit in hits] == sorted(distances(hits).values())
    for hit, plain in zip(hits, by_look, strict=True):
        assert (hit.parts["meaning"] > 0) == bool(values[hit.path]) == bool(values[plain.path])
        assert values[hit.path] or hit.path == plain.path
    assert len(half_filled.search(half_filled.entry(photos / "desert/0.jpg"), None)) == 15
    assert len(half_filled.search(Query(like=query, colors="navy"), None)) == 15


def test_the_first_hits_are_a_prefix_while_it_is_filled(half_filled):
    @given(st.sampled_from(list(half_filled)), st.integers(1, 15))
    def check(entry, k):
        assert half_filled.search(entry.path, k) == half_filled.search(entry.path, None)[:k]

    check()


def test_filling_resumes_and_no_vector_depends_on_its_run(filled, photos, tiny_model, tmp_path):
    def stop(progress):
        if progress.stage == "Filling in meaning" and progress.done >= 4:
            raise KeyboardInterrupt

    with lookalike.Index(tmp_path / "other") as other:
        with pytest.raises(KeyboardInterrupt):
            other.add(photos, descriptors=BOTH, model=tiny_model, workers=1, progress=stop)
        assert len(other.search_colors("red")) == 16
        lacking = other.info().unfilled["meaning"]
        assert 0 < other.add(workers=5).filled == lacking < 16
        assert stored(other) == stored(filled)
        other.add_images([("named", photos / "city/2.jpg")])
        assert stored(other)["named"] == stored(filled)[str(photos / "city/2.jpg")]


def test_another_model_refills_and_its_vectors_never_meet_the_old(filled, photos, tmp_path):
    old, another = stored(filled), write_model(tmp_path / "another", seed=1)
    filled.add(descriptors="meaning", model=another, fill=False)
    assert (filled.search_text("bus"), filled.search_text("bus").left_out) == ([], 16)
    assert filled.add().filled == 16
    path = str(photos / "city/0.jpg")
    assert stored(filled)[path].data != old[path].data
    with pytest.raises(lookalike.UsageError, match="cannot be compared"):
        lookalike.distance(stored(filled)[path], old[path])
    with pytest.raises(lookalike.MissingDescriptorError):
        filled.search(old[path], method="meaning")
    moved = shutil.move(another, tmp_path / "moved")
    assert filled.add(descriptors="meaning", model=moved).filled == 0


def test_vectors_survive_export_and_import(filled, tiny_model, tmp_path):
    lookalike.export_descriptions(filled, tmp_path / "all.jsonl")
    with lookalike.Index(tmp_path / "copy") as copy:
        copy.add_images([], descriptors=BOTH, model=tiny_model)
        lookalike.import_descriptions(copy, tmp_path / "all.jsonl")
        assert copy.search_text("bus") == filled.search_text("bus")


def test_the_command(run, photos, tiny_model, index):
    assert "--meaning" in run("search", "--text", "bus", "--in", photos).stderr
    assert run("index", photos, "--model", tiny_model).stdout.endswith("Filled in: 16 pictures.\n")
    assert f"Model:        {tiny_model}, for meaning" in run("info").stdout
    good = photos / "city/0.jpg"
    printed = run("search", good, "--text", "bus", "--color", "navy:30", "-k", 4).stdout
    assert printed.split() == list(distances(index.search(Query("bus", good, colors="navy:30"), 4)))

    save_scene(photos / "new.jpg", "city", 9)
    assert run("duplicates", photos).returncode == 0  # It does not wait for the model.
    assert "Words have not seen 1 picture yet" in run("search", "--text", "bus").stderr
    assert "Not filled:   meaning, for 1 picture" in run("info").stdout
    assert len(run("search", "--text", "bus", "--in", photos).stdout.split()) == 17


def test_the_command_sets_weak_hits_apart(run, filled, monkeypatch):
    hits = filled.search_text("bus")
    monkeypatch.setattr("lookalike.search.joint.are_weak", lambda each: each > hits[2].distance)
    shown = run("search", "--text", "bus", "--table")
    assert shown.stdout.splitlines()[4:6] == ["", "Weak hits:"]
    assert "Of 16 hits, 13 are weak" in shown.stderr
    assert run("search", "--text", "bus", "--strong").stdout.split() == list(distances(hits[:3]))
    listed = json.loads(run("search", "--text", "bus", "--json", "-k", 4).stdout)
    assert [hit["is_weak"] for hit in listed] == [False, False, False, True]
    monkeypatch.setattr("lookalike.search.joint.are_weak", lambda each: each > -1)
    assert "No picture seems to show 'bus'" in run("search", "--text", "bus").stderr


def test_meaning_on_a_new_index_comes_with_the_default_descriptors(run, photos, tiny_model, index):
    run("index", photos, "--model", tiny_model)
    assert {"look", "cld", "meaning"} < set(index.info().descriptors)
    assert np.dtype(stored(index)[str(photos / "city/0.jpg")].descriptor.dtype).itemsize <= 800
