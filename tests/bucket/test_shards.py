"""A bucket that is divided among shards."""

from lookalike import Filter, Shards
from tests.shards.support import add_copies, copies_of, groups_of, told


def test_shards_of_a_bucket_answer_as_one_index_does(bucket, photos, index, tmp_path):
    bucket.mirror(add_copies(photos))
    query, where = f"{bucket.url}/city/0.jpg", Filter(folder=f"{bucket.url}/forest")
    with Shards.create(tmp_path / "shards", 3) as shards:
        assert shards.add(bucket.url) == index.add(bucket.url)
        assert all(shard.pictures for shard in shards.info().shards)
        assert told(shards.search(query, where=where)) == told(index.search(query, where=where))
        assert copies_of(shards, query) == copies_of(index, query) != []
        assert groups_of(shards) == groups_of(index) != []
