"""An S3 server on loopback: moto's, or the one on the port LOOKALIKE_TEST_S3_PORT."""

import logging
import os
import uuid
from functools import partial

import pytest

from tests.bucket.relay import Relay
from tests.indexing.support import FEW

BUCKET, KEY_ID, SECRET = "pictures", "dummy-key-id", "dummy-secret"


class Folder:
    """One test's folder in the bucket. It is written with boto3, past the relay."""

    def __init__(self, client, own_bucket):
        self._client, self._bucket = client, own_bucket or BUCKET
        self._prefix = "" if own_bucket else f"{uuid.uuid4().hex}/"
        self.url = f"s3://{self._bucket}/{self._prefix}".rstrip("/")
        self._written = {}
        if own_bucket:
            client.create_bucket(Bucket=own_bucket)

    def put(self, key, data):
        self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data)
        self._written[key] = data
        return f"{self.url}/{key}"

    def mirror(self, folder):
        paths = filter(os.path.isfile, folder.rglob("*"))
        wanted = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        for key in self._written.keys() - wanted.keys():
            self.delete(key)
        for key, data in wanted.items() - self._written.items():
            self.put(key, data)

    def delete(self, key):
        self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)
        del self._written[key]

    def contents(self):
        listed = self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix)["Contents"]
        get = partial(self._client.get_object, Bucket=self._bucket)
        keys = (each["Key"] for each in listed)
        return {f"s3://{self._bucket}/{key}": get(Key=key)["Body"].read() for key in keys}


@pytest.fixture(scope="session")
def _server():
    if port := os.environ.get("LOOKALIKE_TEST_S3_PORT"):
        yield f"127.0.0.1:{port}"
        return
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture(scope="session")
def _relay(_server):
    with Relay(_server) as relay:
        yield relay
        relay.shutdown()


@pytest.fixture(scope="package", autouse=True)
def _settings(_relay):
    """Whatever the user has set, nothing here can reach another host."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": _relay.url,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "AWS_MAX_ATTEMPTS": "1",
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        patch.setattr("fsspec.config.conf", {})
        yield


@pytest.fixture(scope="package")
def new_folder(_server, _settings):
    import boto3

    client = boto3.Session().client("s3", endpoint_url=f"http://{_server}")
    if not client.list_buckets()["Buckets"]:
        client.create_bucket(Bucket=BUCKET)
    return lambda own_bucket=None: Folder(client, own_bucket)


@pytest.fixture(autouse=True)
def relay(_relay):
    _relay.reset()
    return _relay


@pytest.fixture(scope="package")
def _uploaded(new_folder):
    return new_folder()


@pytest.fixture
def bucket(_uploaded, photos):
    """A folder with the objects of `photos`. Only what an earlier test changed is sent again."""
    _uploaded.mirror(photos)
    return _uploaded


@pytest.fixture
def indexed(index, bucket, relay):
    """The default index, holding `bucket`."""
    index.add(bucket.url, descriptors=FEW)
    relay.reset()
    return index


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr("lookalike.sources.s3._PAGE_KEYS", 5)
