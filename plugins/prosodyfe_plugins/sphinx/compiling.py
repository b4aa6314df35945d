"""The aligner's inner loops are compiled on first use. Plain loops compile the quickest."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    try:
        return numba.njit(function, nogil=True, fastmath=True, cache=True)  # type: ignore
    except RuntimeError:  # No folder can be written, as in a locked-down container.
        return numba.njit(function, nogil=True, fastmath=True)  # type: ignore
