"""Arrays as kernels take them."""

import numpy as np
from numpy.typing import NDArray


def frozen[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous, read-only view: Numba would compile a second kernel for a writable one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
