"""Indexing from S3 with a delay on each request, against the same files on the disk."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import boto3

import lookalike
from benchmarks.distant_store import distant_store
from benchmarks.measuring import pictures, print_table, race

DELAY = 0.030
SETTINGS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "no_proxy": "127.0.0.1",
}


def build(folder, expected):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        assert index.add(folder).added == expected


def compare(name, paths, client, rounds):
    client.create_bucket(Bucket=name)
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(paths):  # A new index decodes every copy.
            Path(folder, f"{number}{path.suffix}").symlink_to(path.resolve())
            client.put_object(Bucket=name, Key=f"{number}{path.suffix}", Body=path.read_bytes())
        places = {"disk": folder, "bucket": f"s3://{name}"}
        times = race({key: partial(build, at, len(paths)) for key, at in places.items()}, rounds)
    return [
        name,
        f"{len(paths):,}",
        f"{sum(path.stat().st_size for path in paths) / len(paths) / 1e6:.2f}",
        *(f"{len(paths) / each:,.1f}" for each in times.values()),
        f"{times['bucket'] / times['disk']:.2f}x",
    ]


def main(count=120, rounds=3):
    others = {name: text for name, text in os.environ.items() if not name.startswith("AWS_")}
    with (
        distant_store(DELAY) as (near, far),
        mock.patch.dict(os.environ, others | SETTINGS | {"AWS_ENDPOINT_URL": far}, clear=True),
    ):
        client = boto3.client("s3", endpoint_url=near)
        rows = [
            compare(name, (pictures(name) * count)[:count], client, rounds)
            for name in ("camera", "holidays")
        ]
    headings = ["Set", "Pictures", "MB each", "From the disk, a second", "From S3, a second"]
    print_table([*headings, "Time from S3, over the disk's"], rows)
