"""Arrays as kernels take them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vectors = NDArray[Any]
"""The form that a distance reads: (pictures, dimensions)."""
Rows = NDArray[np.intp]
Distances = NDArray[np.float64]


def frozen[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous, read-only view: Numba would compile a second kernel for a writable one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
