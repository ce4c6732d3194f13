"""Indexes that each take a share of one collection."""

import os
import shutil

import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike import Index, UsageError
from lookalike.common.progress import silent
from lookalike.indexing import listings
from lookalike.indexing.folders import index_folders
from lookalike.indexing.shares import Share
from tests.indexing.support import counts
from tests.support import save_scene


def add_share(index, folder, share, lister=listings.list_folder, excludes=None):
    return index_folders(
        index._database,
        [os.fsencode(folder)],
        descriptors=["cld"],
        model=None,
        excludes=excludes,
        workers=1,
        cluster=None,
        should_fill=True,
        progress=silent,
        share=share,
        lister=lister,
    )


def paths_of(share, folder):
    return {
        str(path)
        for path in folder.rglob("*.jpg")
        if xxhash.xxh3_64_intdigest(path.relative_to(folder).as_posix().encode()) % share.total
        == share.number
    }


@settings(max_examples=4)
@given(st.integers(1, 20))
def test_shares_divide_a_folder_that_is_listed_once(photos, tmp_path_factory, monkeypatch, total):
    walks, shared, found = [], listings.SharedListings(), []
    with monkeypatch.context() as patch:
        patch.setattr(listings, "walk", lambda *a, real=listings.walk: walks.append(a) or real(*a))
        for share in (Share(number, total) for number in range(total)):
            with Index(tmp_path_factory.mktemp("shard")) as index:
                report = add_share(index, photos, share, shared, ["nothing", "city"])
                assert (report.unmatched_excludes, report.kept) == (["nothing"], [])
                found += (paths := {entry.path for entry in index})
                assert paths == {path for path in paths_of(share, photos) if "/city/" not in path}
    assert (len(walks), len(found), len(set(found))) == (1, 12, 12)


def test_a_shard_keeps_to_its_share_wherever_the_folder_moves(index, photos, tmp_path):
    share = Share(1, 3)
    had = add_share(index, photos, share).added
    elsewhere = shutil.move(photos, tmp_path / "elsewhere")
    index.relocate(photos, elsewhere)
    assert counts(index.add()) == {"unchanged": had}
    for number in range(9):
        save_scene(elsewhere / "new" / f"{number}.jpg", number=10 + number)
    assert 0 < index.add(elsewhere / "new").added < 9
    assert {entry.path for entry in index} == paths_of(share, elsewhere)


def test_an_index_is_not_divided_anew(index, photos, tmp_path):
    had = add_share(index, photos / "city", Share(0, 2)).added
    for other in (Share(0, 3), Share(1, 2), Share(0, 1)):
        with pytest.raises(UsageError, match="holds shard 0 of 2"):
            add_share(index, photos / "city", other)
    with pytest.raises(UsageError, match="would then belong to other shards"):
        index.add(photos)
    assert (len(index), index.folders()) == (had, [str(photos / "city")])
    with Index(tmp_path / "whole") as whole:
        whole.add(photos, descriptors="cld")
        with pytest.raises(UsageError, match="holds a whole collection"):
            add_share(whole, photos, Share(0, 2))
        assert len(whole) == 16
