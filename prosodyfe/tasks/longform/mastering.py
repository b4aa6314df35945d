"""Level, true-peak limiting and room tone, as audiobook retailers ask for them.

ACX's limits are an RMS of -23 to -18 dB over each file, peaks under -3 dB and noise under -60 dB.
"""

from functools import cache

import numpy as np

from prosodyfe.core.units import Floats

RATE_HZ, KBPS, MAX_FILE_S = 44_100, 192, 120 * 60.0
# Set by hand. Each leaves room for what an encoder adds or takes away.
TARGET_DB, MIN_RMS_DB, MAX_RMS_DB = -21.0, -22.3, -18.7
CEILING_DB = -3.6
ROOM_TONE_DB = -72.0

_BLOCK = 32  # Samples for which the limiter takes one peak.
_REACH_S = 0.012  # Twice this spans a low voice's period, so the gain cannot follow the waveform.
_FAST_REACH_S = 0.0015


def limited(samples: Floats, rate_hz: int, *, fast: bool = False) -> Floats:
    """Turn samples of shape (samples, channels) down smoothly, ahead of each true peak.

    A `fast` gain moves within each pitch period, which is louder but less clean.
    """
    import soxr
    from scipy.ndimage import convolve1d, minimum_filter1d

    between = np.abs(soxr.resample(samples, 1, 4)).max(axis=1)  # As in ITU-R BS.1770.
    peaks = np.maximum.reduceat(between, np.arange(0, len(between), 4 * _BLOCK))
    ceiling = 10 ** (CEILING_DB / 20)
    if peaks.max() <= ceiling:
        return samples
    # The minimum is held for a little longer than the window that smooths it, so no peak escapes.
    reach = round((_FAST_REACH_S if fast else _REACH_S) * rate_hz / _BLOCK)
    held = minimum_filter1d(ceiling / np.maximum(peaks, ceiling), 2 * reach + 3, mode="nearest")
    window = np.hanning(2 * reach + 1)
    gain = convolve1d(held, window / window.sum(), mode="nearest")
    centres = (np.arange(len(gain)) + 0.5) * _BLOCK
    return samples * np.interp(np.arange(len(samples)), centres, gain).astype(np.float32)[:, None]


def with_room_tone(samples: Floats) -> Floats:
    return samples + np.resize(_pink_noise(), len(samples))[:, None]


@cache
def _pink_noise() -> Floats:
    """Made from its spectrum, so that it repeats without a join. It has no rumble."""
    bins = np.arange(2**17 + 1)
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, len(bins))
    noise = np.fft.irfft(np.exp(1j * phases) * (bins > len(bins) // 300) / np.sqrt(bins + 1))
    return (noise / noise.std() * 10 ** (ROOM_TONE_DB / 20)).astype(np.float32)
