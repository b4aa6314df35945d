"""Change the pitch and length of voiced sound while keeping its own excitation.

The source is resampled so that every cycle has the same length. The spectrum of a few cycles then
has each harmonic in a known bin, however the pitch glides. Each output cycle takes the spectrum
found at its own moment, and is played over the new period. That would carry the formants along
with the pitch, so each harmonic is first scaled to the spectral envelope at its new frequency.
As in WORLD's CheapTrick, the envelope is the power in a pitch-adaptive window, smoothed over
about one harmonic. Phases, breath and jitter stay the speaker's.

Arrays have channels first. Channels share one set of gains, which keeps their balance.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from prosodyfe import Floats
from .arrays import excerpt, fast_size
from .cycles import Cycles

SPAN = 2  # Cycles in a window, and so bins from one harmonic to the next.
FINE_HZ = 64000  # At this rate, a straight line between samples is true enough to speech.
MAX_GAIN = 30.0
SIDE = 0.4
COMP = 1
TAIL = 1e-7


def resynthesise(samples: Floats, rate_hz: int, cycles: Cycles, start: int, stop: int) -> Floats:
    """Samples `start` to `stop` of the output."""
    first = int(cycles.source[0]) - 64
    length = fast_size(cycles.source[-1] + 64 - first)
    piece = excerpt(samples, first, first + length)
    peak = float(np.abs(piece).max())
    if not peak:
        return np.zeros((len(samples), stop - start))
    fine = max(2, -(-FINE_HZ // rate_hz))
    piece = (piece / peak).astype(np.float32)
    piece[:, :32] *= _window(64)[:32]
    piece[:, -32:] *= _window(64)[32:]
    spectrum = np.fft.rfft(piece, norm="ortho")

    periods = cycles.source[1:] - cycles.source[:-1]
    new_periods = cycles.output[1:] - cycles.output[:-1]
    longest = new_periods.max()
    size = fast_size(max(periods.max(), longest))
    at = (cycles.source[:-1, None] - first) * fine + periods[:, None] * (
        np.arange(size) * (fine / size)
    )
    even = _read(np.fft.irfft(spectrum, fine * length, norm="ortho"), at.ravel())
    if SPAN == 3:
        even = even[:, size // 2 :]
        even = np.concatenate([even[:, :size] * 0, even, even[:, :size] * 0], axis=1)
    shape = (len(even), len(periods) - 1, SPAN * size)
    frames = (
        as_strided(even, shape, (even.strides[0], 4 * size, 4))
        if SPAN == 2
        else as_strided(even[:, 0:], shape, (even.strides[0], 4 * size, 4))
    )
    spectra = np.fft.rfft(frames * _window(SPAN * size), norm="ortho")

    # Frame i is centred on mark i + 1, and the outermost output marks only bound a period.
    place = cycles.place[1:-1] - 1
    index = place.astype(int)
    part = (place - index).astype(np.float32)[:, None]
    moved = _cubic(
        *(spectra.view(np.float32).take(index + step, axis=1) for step in range(-1, 3)), part
    ).view(np.complex64)
    power = _harmonic_power(spectra)
    wanted = power[index] * (1 - part) + power[index + 1] * part
    period = np.interp(place, np.arange(len(periods)) - 0.5, periods)
    new_period = (new_periods[1:] + new_periods[:-1]) / 2
    moved = _keep_formants(moved, wanted, period, new_period, spectrum)

    new_size = fast_size(max(longest * fine, 16))
    scale = peak * (fine * new_size / size) ** 0.5 / (1 if SPAN == 2 else 1.125)
    frames = np.fft.irfft(moved, SPAN * new_size, norm="ortho")
    frames *= _window(SPAN * new_size)
    if SPAN == 2:
        even = frames[:, :-1, new_size:] + frames[:, 1:, :new_size]
        off = 0
    else:
        even = np.zeros((len(frames), frames.shape[1] + 2, new_size), np.float32)
        for q in range(3):
            even[:, q : q + frames.shape[1]] += frames[:, :, q * new_size : (q + 1) * new_size]
        off = 1.5 * new_size
    even = np.concatenate(
        [even.reshape(len(even), -1), frames[:, -1, new_size : new_size + 1]], axis=1
    )
    at = np.interp(
        np.arange(start, stop), cycles.output[1:-1], off + np.arange(len(place)) * new_size
    )
    return _read(even, at) * scale


def _keep_formants(spectra, wanted, period, new_period, spectrum):
    count = wanted.shape[1]
    harmonic = np.arange(count, dtype=np.float32)
    ratio = (period / new_period).astype(np.float32)[:, None]
    lands = harmonic * ratio
    if ratio.min() < 0.99:
        top = (period * _bandwidth(spectrum)).astype(np.float32)[:, None]
        width = 2 * max(1, int(top.min() / 6))
        bins = np.arange(spectra.shape[2], dtype=np.float32) / SPAN
        back = np.ceil((bins - top) / width).clip(0) * (bins * ratio < top)
        index = (bins * SPAN - back * (SPAN * width)).clip(0).astype(int) + np.arange(len(top))[
            :, None
        ] * len(bins)
        spectra = spectra.reshape(len(spectra), -1).take(index, axis=1)
    have = _harmonic_power(spectra)
    envelope = np.empty((len(wanted), count + 3), np.float32)
    np.log(wanted, out=envelope[:, 1:-2])
    envelope[:, :2], envelope[:, -2:] = envelope[:, 2:3], envelope[:, -3:-2]
    nyquist = (period / 2).astype(np.float32)[:, None]
    at = np.minimum(lands, count - 1)
    whole = np.floor(at)
    index = whole.astype(int) + np.arange(len(wanted))[:, None] * (count + 3)
    flat = envelope.ravel()
    target = np.exp(_cubic(*(flat[step:].take(index) for step in range(4)), at - whole))
    target = np.minimum(target, have * 10 ** (MAX_GAIN / 10)) * (lands < nyquist)
    target *= (wanted[:, 1:].sum(axis=1) / (target[:, 1:].sum(axis=1) + 1e-20))[:, None]
    gain = np.sqrt(target / have)
    gain[:, 0] = 1
    spectra[:, :, ::SPAN] *= gain
    if SPAN == 2:
        spectra[:, :, 1::2] *= np.sqrt(gain[:, 1:] * gain[:, :-1])
    else:
        a, b = np.cbrt(gain[:, :-1]), np.cbrt(gain[:, 1:])
        spectra[:, :, 1::3] *= a * a * b
        spectra[:, :, 2::3] *= a * b * b
    return spectra


def _bandwidth(spectrum) -> float:
    """The frequency, in cycles a sample, above which the sound has next to nothing."""
    above = np.cumsum(_power(spectrum)[::-1])
    return min(0.47, 0.5 - 0.5 * int(np.searchsorted(above, above[-1] * TAIL)) / len(above))


def _power(spectra):
    return np.square(np.abs(spectra)).sum(axis=0)


def _harmonic_power(spectra) -> Floats:
    power = _power(spectra)
    total = power[:, ::SPAN] + np.float32(1e-14)
    if SPAN == 2:
        between = SIDE * power[:, 1::2]
        total[:, 1:] += between
        total[:, :-1] += between
    else:
        total[:, 1:] += power[:, 2::3]
        total[:, :-1] += power[:, 1::3]
    return total


def _cubic(a: Floats, b: Floats, c: Floats, d: Floats, part: Floats) -> Floats:
    """The Catmull-Rom curve, `part` of the way from b to c."""
    rest = 1 - part
    rise = c - b
    return b + part * (rise + 0.5 * rest * (rest * (b - a - rise) + part * (rise - d + c)))


def _read(samples: Floats, at: Floats) -> Floats:
    """Linear interpolation along the last axis."""
    index = at.astype(int)
    before = samples.take(index, axis=1)
    return before + (samples[:, 1:].take(index, axis=1) - before) * (at - index).astype(np.float32)


@cache
def _window(size: int) -> Floats:
    """Applied twice, it sums to 1 at half overlap."""
    return (np.sin(np.pi * np.arange(size) / size) ** (SPAN - 1)).astype(np.float32)
