"""numba, for a plugin's inner loops. Plain loops compile the quickest."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compiled on first use, kept on disk, and run without the interpreter's lock.

    >>> @compiled
    ... def square(x):
    ...     return x * x
    >>> square(3.0)
    9.0
    """
    try:
        return numba.njit(function, nogil=True, fastmath=True, cache=True)
    except RuntimeError:  # No folder can be written, as in a locked-down container.
        return numba.njit(function, nogil=True, fastmath=True)
