"""Checking the samples that a caller or a file hands over, and turning them into integers."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.units import Floats

MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000
MAX_CHANNELS = 8


def as_audio(samples: ArrayLike, rate_hz: float) -> Audio:
    """Check samples of shape (samples,) or (samples, channels). Integers are scaled by type."""
    if not (isinstance(rate_hz, Real) and MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ) or rate_hz % 1:
        raise ProsodyError(
            f"the sample rate must be a whole number from {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz, "
            f"not {rate_hz!r:.40}"
        )
    try:
        array = np.asarray(samples)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ProsodyError(f"the audio is not an array of samples: {error}") from error
    if array.dtype.kind not in "fiu":
        raise ProsodyError(f"the audio must be integer or float samples, not {array.dtype}")
    if not array.size:
        raise ProsodyError("the audio is empty")
    if array.ndim not in (1, 2) or (array.ndim == 2 and array.shape[1] > MAX_CHANNELS):
        transposed = array.ndim == 2 and len(array) <= MAX_CHANNELS
        hint = "; pass its transpose, .T" if transposed else ""
        raise ProsodyError(
            f"the audio has shape {array.shape}; it must be (samples,) or (samples, channels), "
            f"with at most {MAX_CHANNELS} channels{hint}"
        )
    if array.dtype.kind != "f":
        return Audio(_from_integers(array), int(rate_hz))
    if not np.isfinite(array).all():
        at_s = np.argwhere(~np.isfinite(array))[0, 0] / rate_hz
        raise ProsodyError(f"the audio is not finite: it has NaN or infinity at {at_s:.3f} s")
    kept = np.float32 if array.itemsize <= 4 else np.float64
    return Audio(array.astype(kept, copy=False), int(rate_hz))


def _from_integers(array: NDArray[np.integer]) -> Floats:
    bits = 8 * array.itemsize
    if bits == 64:
        # No audio has 64 bits: this is a list of Python integers, from 16- or 32-bit audio.
        bits = 16 if array.min() >= -(2**15) and array.max() < 2**15 else 32
    scaled = np.divide(array, 2.0 ** (bits - 1), dtype=np.float32 if bits <= 16 else np.float64)
    return scaled - 1 if array.dtype.kind == "u" else scaled


def to_integers(samples: Floats, bits: int) -> NDArray[np.int32]:
    """The exact inverse of reading integers, held at full scale so that nothing wraps."""
    full = 2.0 ** (bits - 1)
    return np.clip(np.rint(samples.astype(np.float64) * full), -full, full - 1).astype(np.int32)
