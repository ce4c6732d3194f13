"""Lower bounds pass over most pictures, and never change a result."""

import gc
import shutil
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lookalike
from lookalike.common.arrays import frozen
from lookalike.descriptors import parse_descriptor
from lookalike.descriptors.color_words import color_words
from lookalike.images.decode import Facts
from lookalike.indexing.named import put_named
from lookalike.nearest import pruning
from lookalike.search import scan
from lookalike.search.methods import parse_method, reranking
from lookalike.search.queries.colors import color_probe, parse_colors
from lookalike.store import segments
from lookalike.store.editor import PictureRow

BOUNDED = ["cld", "ehd", "frcfe", "scd", "csd", "htd", "combined", "combined:rerank=off"]
METHODS = [
    *BOUNDED,
    "ehd:matching=local",
    "frcfe:td=12",
    "cld:weights=older",
    "combined:color=2",
    "cld+csd",
    "gla",
    "gla:td=12:alpha=1",
    "gla+look:weight=3+palette",
    "grid",
    "ehd+grid+frcfe:form=printed",
]


@pytest.fixture(scope="module")
def crops(scenes, tmp_path_factory):
    """1,500 crops, with ties and copies, spread over merged and unmerged segments."""
    rng, pictures = np.random.default_rng(0), list(scenes.values())

    def crop(number):
        if number % 10 == 0:  # Other pixels with the same descriptors.
            return np.full(
                (rng.integers(70, 99), rng.integers(70, 99), 3), 40 * (number % 3), np.uint8
            )
        top, left, rows, columns = rng.integers((0, 0, 70, 70), (80, 140, 90, 100))
        return pictures[rng.integers(len(pictures))][top : top + rows, left : left + columns]

    with lookalike.Index(tmp_path_factory.mktemp("crops")) as index:
        for batch, first_id in enumerate([1, 20_000, 140_000, 160_000]):
            if batch:
                with index.editor() as editor:  # Pictures take the ids after the highest.
                    editor.connection.execute(
                        "INSERT INTO pictures VALUES (?, x'', 0, 0, '', NULL, 1)", (first_id,)
                    )
            made = [crop(number) for number in range(360)]
            index.add_images((f"{batch}-{n}", pixels) for n, pixels in enumerate(made + made[:15]))
            with index.editor() as editor:
                editor.connection.execute("DELETE FROM pictures WHERE hash = x''")
        yield index


@pytest.fixture(autouse=True)
def prune_small_segments(monkeypatch):
    monkeypatch.setattr(pruning, "LEAST_ROWS", 1)
    monkeypatch.setattr(reranking, "SHORTLIST", 25)


@settings(max_examples=200)
@given(
    method=st.sampled_from(METHODS),
    query=st.one_of(
        st.builds("{}-{}".format, st.integers(0, 3), st.integers(0, 374)), st.integers(0, 255)
    ),
    k=st.integers(1, 28),
    orientation=st.sampled_from([None, None, "landscape", "portrait"]),
)
def test_pruned_hits_are_the_start_of_the_full_scan(crops, method, query, k, orientation):
    if isinstance(query, int):  # Noise lies outside the range of every stored picture.
        query = np.random.default_rng(query).integers(0, query + 1, (80, 80, 3), np.uint8)
    where = lookalike.Filter(orientation=orientation)
    assert (
        crops.search(query, k, method, where=where)
        == crops.search(query, None, method, where=where)[:k]
    )


COLOURS = st.dictionaries(
    st.builds("#{:06x}".format, st.integers(0, 0xFFFFFF))
    | st.sampled_from(["#000000", "#ffffff"])
    | st.sampled_from(sorted(color_words())),
    st.floats(0.001, 0.125),
    min_size=1,
    max_size=8,
)


@given(colours=COLOURS, k=st.integers(1, 28), orientation=st.sampled_from([None, "landscape"]))
def test_pruned_colour_hits_are_the_start_of_the_full_scan(crops, colours, k, orientation):
    where = lookalike.Filter(orientation=orientation)
    assert (
        crops.search_colors(colours, k, where=where)
        == crops.search_colors(colours, None, where=where)[:k]
    )


@given(seed=st.integers(0, 999), blank=st.floats(0, 0.9), k=st.integers(1, 28))
def test_pruned_sketch_hits_are_the_start_of_the_full_scan(crops, scenes, seed, blank, k):
    rng = np.random.default_rng(seed)
    painting = list(scenes.values())[seed % len(scenes)][:160, :160]
    opacity = 255 * (rng.random((5, 5)) >= blank).repeat(32, axis=0).repeat(32, axis=1)
    opacity[:32, :32] = rng.integers(1, 256)
    sketch = np.dstack([painting, opacity]).astype(np.uint8)
    assert crops.search_sketch(sketch, k) == crops.search_sketch(sketch, None)[:k]


@given(method=st.sampled_from(["gla", "gla:td=10", "grid"]), seed=st.integers(0, 999))
def test_no_floor_is_above_its_distance_among_near_values(method, seed):
    rng, (term,) = np.random.default_rng(seed), parse_method(method).terms
    descriptor, metric = term.descriptor, term.metric
    records = np.zeros(300, descriptor.dtype)
    colours = records["colors" if method == "grid" else "indices"]
    scatter = rng.normal(0, 1, colours.shape) * rng.uniform(0, 30, (300, 1, 1))
    colours[:] = (rng.integers(-40, 300, colours.shape[1:]) + scatter).clip(0, 255)
    if method != "grid":
        records["shares"] = rng.dirichlet(np.ones(8), 300) * 65535
    rows, query = frozen(np.arange(300)), metric.vector(descriptor.wrap(records[0].tobytes()))
    floor, own = metric.floor(query)
    floors = floor.measure(descriptor, own, frozen(floor.vectors(descriptor, records)), rows)
    vectors = frozen(metric.vectors(descriptor, records))
    assert (floors <= metric.measure(descriptor, query, vectors, rows) + 1e-6).all()
    assert floors.any()


@given(colours=COLOURS, seed=st.integers(0, 999))
def test_the_floor_of_a_colour_search_is_never_above_its_distance(colours, seed):
    rng, probe = np.random.default_rng(seed), color_probe(colours)
    palette, metric = probe.term.descriptor, probe.term.metric
    records = np.zeros(500, palette.dtype)
    wanted = [colour.rgb for colour in parse_colors(colours)[0]]
    near = rng.choice(wanted, (500, 32)) + rng.normal(0, 20, (500, 32, 3))
    records["colors"] = near.clip(0, 255)
    records["roots"] = rng.integers(0, 90, (500, 32)) * (
        rng.random((500, 32)) < rng.random((500, 1))
    )
    rows, (floor, query) = frozen(np.arange(500)), metric.floor(probe.query)
    floors = floor.measure(palette, query, frozen(floor.vectors(palette, records)), rows)
    assert (floors <= probe.measure(frozen(metric.vectors(palette, records)), rows) + 1e-6).all()
    assert floors.any()


@pytest.mark.parametrize("method", BOUNDED)
def test_most_pictures_are_never_measured(crops, method, monkeypatch):
    survivors, find = [], pruning.TilePruner.survivors
    monkeypatch.setattr(
        pruning.TilePruner,
        "survivors",
        lambda *given: survivors.append(find(*given)) or survivors[-1],
    )
    crops.search("1-7", 5, method)
    assert len(survivors) == 4
    assert sum(map(len, survivors)) < len(crops) / 8


@pytest.mark.parametrize("method", [*BOUNDED, "colours", "gla", "grid", "cld+csd"])
def test_scouting_included_few_pictures_are_measured(crops, method, monkeypatch):
    measured, measure = [], scan.total_distances
    monkeypatch.setattr(
        scan, "total_distances", lambda *given: measured.append(len(given[-1])) or measure(*given)
    )
    if method == "colours":
        crops.search_colors({"skyblue": 0.3, "seagreen": 0.2}, 5)
    else:
        crops.search("1-7", 5, method)
    assert 5 <= sum(measured) < len(crops) / 3


def test_imported_colours_outside_the_fixed_ones_are_not_lost(index, scenes):
    index.add_images(scenes.items(), descriptors="frcfe")
    fixed = parse_descriptor("frcfe")
    odd = fixed.from_fields({"Value": [{"Percentage": 31, "Index": [250, 3, 3]}]})
    with index.editor() as editor:
        put_named(
            editor,
            [(b"odd", PictureRow(b"o" * 16, Facts(), {fixed.versioned: odd}))],
            1,
            lookalike.Report(),
        )
    assert index.search(np.full((4, 4, 3), (255, 0, 0), np.uint8), 1, "frcfe")[0].path == "odd"
    assert index.search("odd", 2, "frcfe") == index.search("odd", None, "frcfe")[:2]


def test_scan_columns_stay_within_their_budget(index, scenes, monkeypatch):
    monkeypatch.setattr(segments, "_MOST_BYTES_A_PICTURE", 6)
    monkeypatch.setattr(segments, "_ROOM_FOR_THE_LARGEST", 0)
    index.add_images(scenes.items())
    expected = [index.search("sea-0", 3, method) for method in METHODS]
    assert 0 < sum(path.stat().st_size for path in index.path.glob("columns/*")) < 400_000
    index.close()
    assert [index.search("sea-0", 3, method) for method in METHODS] == expected


def test_threads_change_no_result(crops, monkeypatch):
    def searches():
        return [crops.search("1-7", k, "cld+gla") for k in (7, None)], crops.search_colors("tan", 7)

    alone = searches()
    monkeypatch.setattr(scan, "_LEAST_ROWS_A_THREAD", 1)
    monkeypatch.setattr(scan, "worker_count", lambda _: 4)
    shutil.rmtree(crops.path / "columns")
    crops.close()
    assert searches() == alone


def test_a_new_copy_is_found_without_building_the_descriptors_columns_again(
    index, scenes, monkeypatch
):
    index.add_images(scenes.items())
    nearest = index.search("sea-0", 1)[0].path
    index.add_images([("a copy", scenes[nearest])])
    monkeypatch.delattr(segments.Segment, "values")
    assert [hit.path for hit in index.search("sea-0", 2)] == ["a copy", nearest]
    index.remove(nearest)
    assert index.search("sea-0", 1)[0].path == "a copy"


@pytest.mark.parametrize("method", ["combined", "threshold", "gla"])
def test_a_stale_segment_is_let_go_without_the_garbage_collector(index, scenes, method):
    first, *others = scenes.items()
    index.add_images(others)
    gc.disable()
    try:
        index.search(first[1], 1, method)
        with index.snapshot() as snapshot:
            stale = weakref.ref(snapshot.segments[0])
        del snapshot
        index.add_images([first])
        index.search(first[1], 1, method)
        assert stale() is None
    finally:
        gc.enable()
