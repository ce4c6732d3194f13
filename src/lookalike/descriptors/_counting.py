"""Histograms of per-pixel labels."""

import numpy as np
from numpy.typing import NDArray

from lookalike.kernels import kernel


@kernel
def count_labels(labels: NDArray[np.uint8]) -> NDArray[np.int64]:
    """How often each of the 256 byte values occurs in a flat array."""
    # Neighbours often share a label. Separate tallies keep one increment from waiting on the last.
    lanes = 8
    tallies = np.zeros((lanes, 256), np.int32)
    whole = len(labels) // lanes
    for group in range(whole):
        for lane in range(lanes):
            tallies[lane, labels[lanes * group + lane]] += 1
    for i in range(lanes * whole, len(labels)):
        tallies[0, labels[i]] += 1
    counts = np.empty(256, np.int64)
    for label in range(256):
        total = 0
        for lane in range(lanes):
            total += tallies[lane, label]
        counts[label] = total
    return counts
