"""The work of a run on a small scale, for compiling ahead."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors import REGISTRY, Descriptor
from lookalike.kernels.ahead import Rehearsal


def rehearsals(descriptors: Iterable[Descriptor]) -> list[Rehearsal]:
    """Those of our own descriptors that need no model."""
    ours = (each for each in descriptors if REGISTRY.is_ours(each.name) and not each.is_slow)
    return [partial(_describe, each) for each in ours]


def _describe(descriptor: Descriptor) -> None:
    # Blocks of colour on a plain backdrop have corners and a subject, so no step is passed over.
    blocks = np.random.default_rng(0).integers(200, size=(8, 12, 3), dtype=np.uint8)
    framed = np.pad(blocks, [(4, 4), (6, 6), (0, 0)], constant_values=255)
    descriptor.describe(frozen(framed.repeat(16, axis=0).repeat(16, axis=1)))
