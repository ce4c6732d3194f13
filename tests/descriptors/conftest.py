"""Wang's pictures, and the reference software's values for them."""

import functools
import json

import pytest

import lookalike


@pytest.fixture(scope="package")
def wang(data):
    """The 1,000 pictures, by file name."""
    return {f"{n}.jpg": lookalike.load_image(data / "wang" / f"{n}.jpg") for n in range(1000)}


@pytest.fixture(scope="package")
def described(wang):
    """From a key to the values of all of Wang, by file name."""
    return functools.cache(
        lambda key: {name: lookalike.describe(pixels, key) for name, pixels in wang.items()}
    )


@pytest.fixture(scope="package")
def xm_lines(reference):
    @functools.cache
    def read(name):
        with (reference / f"xm-{name}.jsonl").open() as file:
            return [json.loads(line) for line in file]

    return read


@pytest.fixture(scope="package")
def xm(xm_lines):
    """From a reference file's name to its fields, by picture."""
    return functools.cache(
        lambda name: {
            line["image"]: {field: value for field, value in line.items() if field != "image"}
            for line in xm_lines(name)
        }
    )
