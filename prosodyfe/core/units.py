"""The frame grid and the pitch scale that every stage shares.

Frame `i` is centred on `i * FRAME_S` seconds. An F0 of 0 Hz marks an unvoiced frame.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FRAME_S = 0.005

Floats = NDArray[np.floating[Any]]


def frame_count(duration_s: float) -> int:
    """How many frames cover a duration, both ends included.

    >>> frame_count(1.0)
    201
    """
    return int(duration_s / FRAME_S + 1e-6) + 1


def frame_times_s(count: int) -> Floats:
    """The centres of the first `count` frames in seconds, of shape (count,).

    >>> frame_times_s(3).tolist()
    [0.0, 0.005, 0.01]
    """
    return np.arange(count) * FRAME_S


def frame_slice(start_s: float, end_s: float) -> slice:
    """The frames of a span. Spans that touch share no frame.

    >>> frame_slice(0.1, 0.2)
    slice(20, 40, None)
    """
    return slice(max(0, round(start_s / FRAME_S)), max(0, round(end_s / FRAME_S)))


def hz_to_st(f0_hz: ArrayLike, reference_hz: float = 1.0) -> Floats:
    """Semitones above `reference_hz`, in the same shape. Leave out unvoiced frames first.

    >>> hz_to_st([100, 200], 100).tolist()
    [0.0, 12.0]
    """
    return 12 * np.log2(np.asarray(f0_hz, dtype=float) / reference_hz)


def st_to_hz(pitch_st: ArrayLike, reference_hz: float = 1.0) -> Floats:
    """Hertz from semitones above `reference_hz`, in the same shape.

    >>> st_to_hz([0, 12], 100).tolist()
    [100.0, 200.0]
    """
    return reference_hz * np.exp2(np.asarray(pitch_st, dtype=float) / 12)
