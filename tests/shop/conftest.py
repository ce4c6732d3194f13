"""A small shop."""

import io
from datetime import date

import pytest

from tests.duplicates.conftest import photo
from tests.web.conftest import browser, connect, page  # noqa: F401

PRODUCTS = {
    "sku-1": {"brand": "acme", "price": 12.5, "tags": ["sale", "new"], "since": date(2024, 5, 31)},
    "sku-2": {"brand": "Acme", "price": 60, "tags": ["sale"], "in_stock": True},
    "sku-3": {"brand": "zenith", "price": 20, "tags": [], "since": date(2019, 1, 2)},
    "twin/of 1": {"brand": "zenith", "price": 99},
}


def jpeg(seed):
    photo(seed).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


@pytest.fixture
def shop(index):
    """The last product has the photo of the first."""
    index.add_images((name, jpeg(n % 3), each) for n, (name, each) in enumerate(PRODUCTS.items()))
    return index
