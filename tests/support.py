"""Helpers for all tests."""

import os
import sys
from pathlib import Path

import pytest

from lookalike import Index
from lookalike.demo.scenes import draw_scene
from lookalike.descriptors import REGISTRY

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("LOOKALIKE_TEST_DATA", ROOT.parent / "shared/data")).resolve()
COMMAND = [sys.executable, "-m", "lookalike"]


def require(condition, reason):
    """Skip a test whose data or tool is missing. In CI, fail it."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


DEFAULT_DESCRIPTORS = [name for name, kind in REGISTRY.items() if kind.is_default]


def default_methods():
    """The names of the methods that a default index serves."""
    with Index(ROOT / "no index") as index:
        methods = index.methods()
    return [each.name for each in methods if all(REGISTRY[name].is_default for name in each.needs)]


def save_scene(path, scene="sunset", number=0, **options):
    """Write a drawn picture of 240x160 pixels, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draw_scene(scene, number).reduce(2).save(path, **options)
    return path
