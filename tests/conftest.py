"""Fixtures for all tests. None of them touches the user's own index or cache."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import lookalike
from lookalike.descriptors import REGISTRY
from tests.siglip.tiny import write_model
from tests.support import DATA, require, save_scene

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")
os.environ["HF_HUB_OFFLINE"] = "1"  # The tests of downloads run in processes of their own.

# No test may reach a real object store. This port is ours, and refuses every connection.
_CLOSED = socket.socket()
_CLOSED.bind(("127.0.0.1", 0))
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{_CLOSED.getsockname()[1]}",
    "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{_CLOSED.getsockname()[1]}",
    "AWS_ACCESS_KEY_ID": "none",
    "AWS_SECRET_ACCESS_KEY": "none",
    "AWS_MAX_ATTEMPTS": "1",
}


SLOWEST = (
    "test_published",
    "test_combined",
    "test_faults",
    "test_review",
    "test_page",
    "test_place",
    "test_one_search",
    "test_wang",
)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no core idles at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LOOKALIKE_INDEX", str(home / "index"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setenv("LOOKALIKE_MODELS", str(tmp_path_factory.getbasetemp() / "models"))
    monkeypatch.delenv("LOOKALIKE_TOKEN", raising=False)
    return home


@pytest.fixture(scope="session")
def data():
    """The folder of labelled picture sets."""
    require((DATA / "wang").is_dir(), f"no test pictures in {DATA}: set LOOKALIKE_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def reference(data):
    """The folder of values from the MPEG-7 reference software, with the XML schema."""
    folder = data.parent / "reference"
    require(folder.is_dir(), f"no reference values in {folder}")
    return folder


@pytest.fixture(scope="session")
def wang_index(data, tmp_path_factory):
    """A default index of Wang. Do not change it."""
    with lookalike.Index(tmp_path_factory.mktemp("wang-index")) as index:
        index.add(data / "wang")
        yield index


@pytest.fixture(scope="session")
def _drawn_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    for scene in ("sunset", "forest", "city", "desert"):
        for number in range(4):
            save_scene(folder / scene / f"{number}.jpg", scene, number)
    return folder


@pytest.fixture
def photos(_drawn_once, tmp_path):
    """A folder to change at will: sunset, forest, city and desert, each with 0.jpg to 3.jpg."""
    return Path(shutil.copytree(_drawn_once, tmp_path / "photos"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a SigLIP model with random weights. Do not change it."""
    return write_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture
def index():
    """An empty index: the one that the command uses by default in this test."""
    with lookalike.Index() as opened:
        yield opened


@pytest.fixture
def mount():
    """Mounts a small file system, or a folder, for the length of a block. Few users may."""

    @contextlib.contextmanager
    def mount(path, source=None, size="4m"):
        path.mkdir(exist_ok=True, parents=True)
        kind = ["--bind", source] if source else ["-t", "tmpfs", "-o", f"size={size}", "tmpfs"]
        if subprocess.run(["mount", *kind, path], capture_output=True).returncode:
            pytest.skip("this user cannot mount a file system")
        try:
            yield path
        finally:
            subprocess.run(["umount", "--lazy", path], check=True)

    return mount


@pytest.fixture
def register(monkeypatch):
    """Makes descriptors known for the length of a test."""

    def register(kind):
        monkeypatch.setitem(REGISTRY, kind.name, kind)
        return lookalike.register_descriptor(kind)

    return register


@pytest.fixture
def run(capsys):
    """Run the command in this process, which is quick. Returns a `CompletedProcess`."""
    from lookalike.cli.app import run as run_command

    def run(*arguments):
        arguments = [os.fspath(part) if isinstance(part, Path) else str(part) for part in arguments]
        capsys.readouterr()
        status = run_command(arguments)
        sys.stdout.flush()
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run
