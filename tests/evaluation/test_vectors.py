"""The user's own vectors, against exact arithmetic and against our own methods."""

import json
import tracemalloc
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lookalike
from lookalike import FormatError
from lookalike.evaluation.pictures import Pictures
from lookalike.evaluation.similarity import METRICS, VectorRanker
from tests.evaluation.test_runs import NAMES

PERFECT = np.repeat(np.eye(4), 4, axis=0)


@pytest.fixture
def archive(tmp_path):
    def save(**members):
        np.savez(tmp_path / "mine.npz", **members)
        return tmp_path / "mine.npz"

    return save


def ranker(vectors, hashes, metric):
    entries = [
        SimpleNamespace(path=f"/set/{n}.jpg", picture_id=n, content_hash=each)
        for n, each in enumerate(hashes)
    ]
    return VectorRanker(Pictures("/set", entries), np.arange(len(hashes)), vectors, metric)


def exact_distance(metric, a, b):
    dot = sum(x * y for x, y in zip(a, b, strict=True))
    return {
        "dot": -dot,
        "cosine": -Fraction(dot * abs(dot), sum(y * y for y in b) or 1),
        "l1": sum(abs(x - y) for x, y in zip(a, b, strict=True)),
        "l2": sum((x - y) ** 2 for x, y in zip(a, b, strict=True)),
    }[metric]


@pytest.mark.parametrize("metric", METRICS)
@given(arrays(np.int8, (9, 3)), st.permutations(range(9)), st.sampled_from([-900, 0, 900, None]))
def test_rankings_follow_exact_arithmetic(metric, vectors, hashes, power):
    scaled = vectors if power is None else np.ldexp(vectors.astype(float), power)
    points = vectors.tolist()
    for query, ranking in enumerate(ranker(scaled, hashes, metric)(range(9))):
        assert sorted(ranking) == [n for n in range(9) if n != query]
        keys = [(exact_distance(metric, points[query], points[n]), hashes[n]) for n in ranking]
        if metric == "cosine":  # Its roots may part what ties on paper.
            keys = [distance for distance, _ in keys]
        assert keys == sorted(keys)


@pytest.mark.parametrize("metric", METRICS)
@given(st.permutations(range(23)))
def test_names_have_no_say_in_ties(metric, order):
    vectors = np.random.default_rng(0).normal(size=(4, 37))[np.arange(23) % 4]
    plain = list(ranker(vectors, range(23), metric)(order))
    renamed = ranker(vectors[order], order, metric)(range(23))
    assert [np.array(order)[each].tolist() for each in renamed] == [p.tolist() for p in plain]


@pytest.mark.parametrize("metric", METRICS)
def test_memory_is_not_quadratic(metric):
    vectors = np.random.default_rng(0).normal(size=(5000, 8))
    tracemalloc.start()
    try:
        assert all(len(each) == 4999 for each in ranker(vectors, range(5000), metric)(range(300)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5000 * 5000 / 4


def test_an_export_under_l1_scores_as_our_method_does(run, photos, index, tmp_path):
    index.add(photos, descriptors="scd,csd")
    lookalike.export_descriptions(index, tmp_path / "all.npz")
    command = ("evaluate", photos, "--truth", "folders", "--json", "--by", "query")
    result = run(*command, "-m", "csd", "--vectors", f"{tmp_path}/all.npz:metric=l1")
    documents = {each["method"]: each for each in json.loads(result.stdout)}
    assert documents.keys() == {"csd", "all.npz:scd:metric=l1", "all.npz:csd:metric=l1"}
    assert documents["all.npz:csd:metric=l1"]["per_query"] == documents["csd"]["per_query"]
    again = run(*command, "-m", "csd", "-m", tmp_path / "all.npz", "--metric", "L1")
    assert again.stdout == result.stdout


@pytest.mark.parametrize("key", ["paths", "names", "files", "images"])
@pytest.mark.parametrize("kind", [str, bytes])
def test_names_come_under_any_usual_key(photos, archive, key, kind):
    path = archive(**{key: np.array(NAMES[::-1], kind)}, clip=PERFECT[::-1].astype(np.float16))
    [row] = lookalike.evaluate(photos, "folders", path).rows()
    assert (row["method"], row["map"], row["pictures_missing"]) == ("mine.npz", 1, 0)


def test_what_is_missing_is_never_found_and_is_reported(photos, archive):
    vectors = PERFECT.copy()
    vectors[0, 1] = np.nan
    path = archive(paths=[*NAMES[:-1], "other.jpg"], clip=vectors, labels=np.arange(16))
    result = lookalike.evaluate(photos, "folders", ["cld"], vectors=path)
    _, document = result.to_list(per_query=True)
    found = [row["average_precision"] for row in document["per_query"]]
    assert found == pytest.approx([0, *[2 / 3] * 3, *[1] * 8, *[2 / 3] * 3, 0])
    assert (document["pictures_missing"], document["queries_missing"]) == (2, 2)
    examples = [note.partition("such as ")[2].split()[0] for note in document["notes"]]
    assert examples == ["city/0.jpg.", "city/0.jpg.", "other.jpg.", "'labels'"]


def test_a_matrix_of_nan_finds_nothing(photos, archive, tmp_path):
    result = lookalike.evaluate(photos, "folders", archive(paths=NAMES, clip=PERFECT * np.nan))
    assert result.mean("mine.npz", "anmrr").value == 1
    result.save_report(tmp_path / "report.html")


def test_a_like_named_folder_elsewhere_does_not_stand_in(photos, archive):
    paths = [f"{folder}/{name}" for folder in ("/backup/photos", photos) for name in NAMES]
    path = archive(paths=paths, clip=np.vstack([np.ones((16, 4)), PERFECT]))
    assert lookalike.evaluate(photos, "folders", path).mean("mine.npz", "map").value == 1


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"clip": PERFECT}, "does not name its pictures"),
        ({"paths": NAMES}, "holds no vectors"),
        ({"paths": NAMES, "clip": PERFECT[:, None]}, r"no vectors.*\(16, 1, 4\)"),
        ({"paths": NAMES, "clip": PERFECT.T}, "'clip' has 4 rows for 16 names"),
        ({"paths": PERFECT, "clip": PERFECT}, "make it a list"),
        ({"paths": np.array(NAMES, object), "clip": PERFECT}, "'paths' holds Python objects"),
        ({"paths": [f"x/{name}" for name in NAMES], "clip": PERFECT}, "names no picture in"),
        ({"paths": [*NAMES[:-1], NAMES[2]], "clip": PERFECT}, r"paths\[15\]: .* row 2"),
    ],
)
def test_a_bad_archive_is_refused_before_indexing(photos, archive, private_home, members, message):
    with pytest.raises(FormatError, match=f"mine.npz.*{message}"):
        lookalike.evaluate(photos, "folders", vectors=archive(**members))
    assert not list(private_home.iterdir())


def test_a_damaged_archive_is_one_of_our_errors(photos, archive):
    path = archive(paths=NAMES, clip=PERFECT)
    whole = path.read_bytes()
    for content in (b"", whole[:-30], whole[:300] + b"!" + whole[301:]):
        path.write_bytes(content)
        with pytest.raises(FormatError, match=r"mine\.npz"):
            lookalike.evaluate(photos, "folders", path)
