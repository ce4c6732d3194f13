"""The default method: its descriptor, its graph, feedback, and how well it ranks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lookalike
from benchmarks.asking import feedback_precisions
from benchmarks.labelled import labelled_sets
from lookalike.common.arrays import frozen
from lookalike.descriptors.look.cells import cell_grids, working_planes
from lookalike.descriptors.look.fisher import fisher_vector
from lookalike.descriptors.look.model import BLOCKS, Model
from lookalike.nearest.diffusion import Graph
from lookalike.search.methods import reranking


def vector(pixels):
    return np.array(lookalike.describe(pixels, "look").to_dict()["Vector"], float)


def test_cells_hold_the_mean_gradients_and_lightness():
    pixels = np.random.default_rng(0).integers(0, 256, (128, 192, 3), np.uint8)
    grey = pixels @ [0.3, 0.55, 0.15]
    padded = np.pad(grey, 1, mode="edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    cells = cell_grids(working_planes(frozen(pixels)))[0]
    # The eight strengths are the gradient's parts along eight directions, so they sum back to it.
    angles = np.radians(45 * np.arange(8))
    for direction, component in ((np.cos(angles), dx), (np.sin(angles), dy)):
        expected = component.reshape(32, 4, 48, 4).mean(axis=(1, 3))
        assert np.tensordot(direction, cells[:8], 1) == pytest.approx(expected, abs=1e-3)
    blocks = grey.reshape(32, 4, 48, 4) / 255
    assert cells[8] == pytest.approx(blocks.mean(axis=(1, 3)), abs=1e-5)
    assert cells[11] == pytest.approx(blocks.std(axis=(1, 3)), abs=1e-4)


def test_a_fisher_vector_follows_its_formula():
    book = Model.shipped().patterns
    places = np.random.default_rng(1).random((40, 500), np.float32) / 2
    points = (book.axes @ places).T
    words = np.square(points[:, None] - book.centres).sum(axis=2).argmin(axis=1)
    offsets = (points - book.centres[words]) / book.deviations[words]
    sums = np.zeros((len(book.centres), 2, len(book.axes)))
    np.add.at(sums, words, np.stack([offsets, (offsets**2 - 1) / np.sqrt(2)], axis=1))
    sums /= np.sqrt(book.shares)[:, None, None]
    expected = np.sign(sums) * np.sqrt(np.abs(sums) / np.abs(sums).sum())
    assert fisher_vector(places, book) == pytest.approx(expected.ravel(), abs=1e-4)


@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([(0, 1), (255, 256), (0, 256)]))
def test_any_picture_gives_blocks_of_their_fixed_lengths(rows, columns, values):
    found = vector(np.random.default_rng(rows).integers(*values, (rows, columns, 3), np.uint8))
    for start, stop, share in BLOCKS.values():
        assert np.linalg.norm(found[start:stop]) == pytest.approx(256 * share**0.5, rel=0.05)


def test_the_weights_scale_the_aspects(scenes):
    first, second = scenes["sea-0"], scenes["fruit-0"]
    squares = np.square(vector(first) - vector(second))
    weights = np.repeat([3, 0, 1], [112, 112, 32])
    shares = sum(weights[block.start] * block.share for block in BLOCKS.values())
    values = (lookalike.describe(pixels, "look") for pixels in (first, second))
    expected = np.sqrt(weights @ squares / shares / 2) / 256
    assert lookalike.distance(*values, color=3, texture=0) == pytest.approx(expected)


@given(st.integers(2, 150), st.integers(0, 99))
def test_the_graph_links_true_neighbours_and_solves_its_system(size, seed):
    vectors = np.random.default_rng(seed).integers(-2, 3, (size, 256)).astype(np.int16) * 100
    graph = Graph.of(vectors)
    squares = np.square(vectors[:, None].astype(int) - vectors).sum(axis=2)
    assert (graph.neighbours == squares.argsort(axis=1, kind="stable")[:, 1:13]).all()
    links = np.zeros((size, size))
    np.put_along_axis(links, graph.neighbours, graph.links, axis=1)
    reached = np.linalg.solve(np.eye(size) - links - links.T, np.eye(size)[0]) / graph.root_degrees
    assert graph.ties(range(1)) == pytest.approx(reached / reached[0], abs=0.01)


def test_beyond_the_shortlist_the_first_stage_order_holds(scene_index, monkeypatch):
    monkeypatch.setattr(reranking, "SHORTLIST", 25)
    plain, reranked = (
        scene_index.search("sea-0", None, method) for method in ("combined:rerank=off", "combined")
    )
    assert reranked[24:] == plain[24:]
    assert {hit.path for hit in reranked[:24]} == {hit.path for hit in plain[:24]}
    assert [hit.path for hit in reranked[:24]] != [hit.path for hit in plain[:24]]
    assert [hit.distance for hit in reranked] == sorted(hit.distance for hit in reranked)
    assert all(scene_index.search("sea-0", k) == reranked[:k] for k in (5, 24, 25, 30))


def test_a_burst_of_near_copies_is_not_cut_off_from_the_query(index, scenes):
    shot = scenes["sunset-0"]
    burst = {f"burst-{number}": shot.copy() for number in range(30)}
    for number, pixels in enumerate(burst.values()):
        pixels[150, 8 * number] += 9
    index.add_images({**scenes, **burst}.items(), descriptors="look")
    query = Image.fromarray(shot).crop((12, 8, 228, 152))
    assert {hit.path for hit in index.search(query, 31)} == {*burst, "sunset-0"}


@pytest.mark.parametrize("method", ["combined", "combined:rerank=off", "csd", "cld+ehd"])
def test_feedback_draws_liked_kinds_in_and_leaves_judged_pictures_out(scene_index, method):
    def mean_rank(kind, **feedback):
        paths = [hit.path for hit in scene_index.search("sea-0", None, method, **feedback)]
        assert not {*feedback.get("like", ()), *feedback.get("unlike", ())} & {*paths}
        return np.mean([paths.index(f"{kind}-{number}") for number in range(2, 6)])

    assert mean_rank("city", like=["city-0", "city-1"]) < mean_rank("city") - 5
    assert mean_rank("mountains", unlike=["mountains-0", "mountains-1"]) > mean_rank("mountains")
    assert len(scene_index.search("sea-0", 7, method, like="sea-1", unlike=["dots-0"])) == 7


def test_ranking_quality_on_wang(data):
    (result,) = lookalike.evaluate(data / "wang", "hundreds").to_list()
    assert result["map"] >= 0.76
    assert result["anmrr"] <= 0.19


def test_ranking_quality_on_holidays(data):
    assert lookalike.evaluate(data / "holidays", "hundreds").to_list()[0]["map"] >= 0.78


def test_ranking_quality_and_feedback_on_corel(data, index):
    assert lookalike.evaluate(data / "corel", "folders").to_list()[0]["map"] >= 0.28
    index.add(data / "corel", descriptors="look")
    corel = labelled_sets()["corel"]
    before, after = feedback_precisions(index, corel, corel.paths[::7])
    assert after >= 1.2 * before


def test_feedback_does_no_harm_on_wang(wang_index):
    wang = labelled_sets()["wang"]
    before, after = feedback_precisions(wang_index, wang, wang.paths[::7])
    assert after >= before
