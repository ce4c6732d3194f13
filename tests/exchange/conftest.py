"""Indexes to exchange descriptions between, and the schema."""

import pytest
from lxml import etree

import lookalike


@pytest.fixture(scope="package")
def schema(reference):
    return etree.XMLSchema(file=str(reference / "xsd/mpeg7-v2.xsd"))


@pytest.fixture(scope="package")
def source(_drawn_once, tmp_path_factory):
    """A default index of 16 files. Do not change it."""
    with lookalike.Index(tmp_path_factory.mktemp("source")) as index:
        index.add(_drawn_once)
        yield index


@pytest.fixture
def written(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def write(content, name="descriptions.xml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
