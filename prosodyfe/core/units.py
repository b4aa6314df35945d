"""The frame grid and the pitch scale that every stage shares.

Frame `i` is centred on `i * FRAME_S` seconds. An F0 of 0 Hz marks an unvoiced frame.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FRAME_S = 0.005

Floats = NDArray[np.floating[Any]]


def frame_count(duration_s: float) -> int:
    """How many frames cover a duration, both ends included."""
    return int(duration_s / FRAME_S + 1e-6) + 1


def frame_times_s(count: int) -> Floats:
    return np.arange(count) * FRAME_S


def frame_slice(start_s: float, end_s: float) -> slice:
    """The frames of a span. Spans that touch share no frame."""
    return slice(max(0, round(start_s / FRAME_S)), max(0, round(end_s / FRAME_S)))


def hz_to_st(f0_hz: ArrayLike, reference_hz: float = 1.0) -> Floats:
    return 12 * np.log2(np.asarray(f0_hz, dtype=float) / reference_hz)


def st_to_hz(pitch_st: ArrayLike, reference_hz: float = 1.0) -> Floats:
    return reference_hz * np.exp2(np.asarray(pitch_st, dtype=float) / 12)
