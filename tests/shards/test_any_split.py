"""However the pictures are split, shards answer as one index of them all does."""

from contextlib import contextmanager
from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike import Filter, Index, Query, Shards
from lookalike.search.methods.reranking import SHORTLIST
from lookalike.store.union import LocalUnion
from tests.shards.support import crops, split, told

COUNT = SHORTLIST + 300
METHODS = [
    *("combined", "combined:rerank=off", "combined:color=3", "cld", "ehd:rerank=on"),
    *("cld+ehd:weight=2:rerank=on", "threshold-cld:color_tolerance=0.2", "threshold-ehd"),
]
FILTERS = [
    None,
    Filter(metadata={"brand": "acme"}),
    Filter(metadata={"price": (10, 95)}, orientation="landscape"),
    Filter(folder="city"),
    Filter(min_width=1000),
]


@pytest.fixture(scope="module")
def pictures():
    return crops(COUNT)


@pytest.fixture(scope="module")
def whole(pictures, tmp_path_factory):
    with Index(tmp_path_factory.mktemp("whole")) as index:
        index.add_images(pictures, descriptors="look,cld,ehd,palette,grid", thumbnails=False)
        assert SHORTLIST < len({entry.content_hash for entry in index}) < COUNT - 50
        yield index


@contextmanager
def each_on_its_own():
    """As if each shard were on another worker."""
    together = LocalUnion.groups

    def groups(self, question, numbers=None):
        apart = (together(self, question, [at]) for at in numbers or self.members)
        return {group: answer for each in apart for group, answer in each.items()}

    with mock.patch.object(LocalUnion, "groups", groups):
        yield


def random_homes(rng, shards, kind):
    """Evenly, very unevenly, or with the pictures of a scene together."""
    if kind == "by scene":
        return (np.arange(COUNT) * shards // COUNT).tolist()
    shares = rng.dirichlet([50 if kind == "even" else 0.3] * shards)
    return rng.choice(shards, COUNT, p=shares).tolist()


def random_search(rng, pictures):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    name, pixels, _ = pictures[rng.integers(40)]
    like, unlike = ([pick(pictures)[0] for _ in range(pick([0, 0, 2]))] for _ in range(2))
    k, where = pick([1, 5, 20, 20, SHORTLIST + 50, None]), pick(FILTERS)
    outside = pictures[1][1][::-1]
    query, method = pick([name, pixels, outside]), pick(METHODS)
    by_example = partial(Index.search, query=query, k=k, method=method, like=like, unlike=unlike)
    others = [
        partial(Index.search, query=name, k=k),
        partial(Index.search, query=Query(None, like, unlike, "navy:30"), k=k),
        partial(Index.search_sketch, painting=outside, k=k),
    ]
    return partial(pick([by_example] * 5 + others), where=where)


@settings(max_examples=6)
@given(
    seed=st.integers(0, 2**32),
    shards=st.integers(2, 6),
    kind=st.sampled_from(["even", "uneven", "by scene"]),
    least_pruned=st.sampled_from([64, 4096]),
)
def test_the_same_hits_in_the_same_order(
    whole, pictures, tmp_path_factory, seed, shards, kind, least_pruned
):
    rng = np.random.default_rng(seed)
    paths = split(whole, random_homes(rng, shards, kind), tmp_path_factory.mktemp("split"))
    with Shards(paths) as parts, mock.patch("lookalike.nearest.pruning.LEAST_ROWS", least_pruned):
        for search in (random_search(rng, pictures) for _ in range(8)):
            expected = told(search(whole))
            assert told(search(parts)) == expected
            with each_on_its_own():
                assert told(search(parts)) == expected
        where = FILTERS[seed % len(FILTERS)]
        assert [*parts.facets("price", where).items()] == [*whole.facets("price", where).items()]
        assert parts.count(where=where) == whole.count(where=where)
        assert parts.census(where) == whole.census(where)


def test_shards_that_mirror_each_other_still_fill_every_place(whole, pictures, tmp_path):
    for number in range(3):
        whole.backup(tmp_path / str(number))
    with Shards(tmp_path.iterdir()) as mirrors:
        for k, method in [(20, "cld"), (20, "combined"), (SHORTLIST + 9, "combined")]:
            expected = told(whole.search(pictures[0][0], k, method))
            assert told(mirrors.search(pictures[0][0], k, method)) == expected


def test_browsing_and_facets(whole, pictures, tmp_path):
    where = Filter(metadata={"brand": "bolt"})
    with Shards(split(whole, [0, 2, 2, 3] * (COUNT // 4), tmp_path)) as parts:
        entries = list(parts)
        assert len({entry.id for entry in entries}) == len(parts) == COUNT
        assert [parts.entry(entry.id) for entry in entries[::50]] == entries[::50]
        bolts = [entry for entry in entries if entry.metadata["brand"] == "bolt"]
        assert {each.path for each in bolts} == {n for n, _, m in pictures if m["brand"] == "bolt"}
        for start in range(1, len(bolts), 70):
            page = bolts[start : start + 100]
            assert parts.browse(100, after=bolts[start - 1].id, where=where) == page
            assert parts.browse(100, offset=start, where=where) == page
        assert parts.browse(after=2**60) == []
        assert 2**60 not in parts
        assert parts.metadata_keys() == ["brand", "price"]
        assert parts.facets("brand") == whole.facets("brand")
        hits = [each.search(pictures[3][0], 50) for each in (parts, whole)]
        assert parts.facets("price", among=hits[0]) == whole.facets("price", among=hits[1])
        assert parts.facets("price", among=[]) == {}
