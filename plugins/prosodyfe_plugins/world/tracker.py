"""F0 tracking: peaks of a normalised cross-correlation, and the cheapest path through them.

The outline is RAPT's (Talkin 1995). Here the two windows of a correlation lie evenly about the
frame and grow with the lag, so that a quick high voice and a slow low one are both timed truly.
The constants are chosen, and checked by `benchmarks.tracking`.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from prosodyfe import FRAME_S, Audio, Floats, Track, frame_count
from .arrays import Ints, blocks, frame_power, widen

RATE_HZ = 8000
HOP = round(FRAME_S * RATE_HZ)
STEP = 2
BAND_HZ = 1200.0
WINDOW_S, WINDOW_PERIODS = 0.005, 0.7
CANDIDATES = 4
HIGH_BONUS = 0.03
JUMP_COST = 1.5
SWITCH_COST = 0.5
NEED = 0.40
SURE = 0.1
QUIET_DB, QUIET_COST = -22.0, 0.02
HISS_DB, HISS_COST = -12.0, 0.02
LOW, HIGH, PRIOR, CAP_LOW, CAP_HIGH = 0.5, 1.0, 0.5, 0.15, 0.05
SMOOTH = 2
TAPS = 32


@dataclass(frozen=True, eq=False)
class FullTrack(Track):
    """Also knows the frames that are too faint to measure, but must move with the rest."""

    faint_f0_hz: Floats


def track(audio: Audio, floor_hz: float, ceiling_hz: float) -> FullTrack:
    count = frame_count(audio.duration_s)
    signal = audio.samples if audio.samples.ndim == 1 else audio.mono()
    level_db = _level_db(signal, audio.rate_hz, count)
    narrow = Audio(signal, audio.rate_hz).mono(RATE_HZ)
    if not narrow.any():
        return FullTrack(np.zeros(count), level_db, np.zeros(count))
    peak = max(narrow.max(), -narrow.min())
    taps = _band_filter()
    low = np.convolve((narrow / peak).astype(np.float32), taps)[len(taps) // 2 :]
    low_db = _level_db(low, RATE_HZ, count) + 20 * np.log10(peak)

    f0_hz, strength = _candidates(low, count, floor_hz, ceiling_hz)
    margin = strength - _needed(strength[0], low_db, level_db)
    octaves = np.log2(f0_hz)
    margin -= _out_of_range(octaves, margin[0] > 0.35)

    # State 0 is unvoiced. The path starts and ends there, one step beyond each end.
    cost = np.full((CANDIDATES + 1, CANDIDATES + 1, count + 1), SWITCH_COST, np.float32)
    cost[0, 0] = 0
    cost[1:, 1:, 1:-1] = JUMP_COST * np.abs(octaves[:, None, :-1] - octaves[:, 1:])
    cost[:, 1:, :-1] -= margin
    state = cheapest_path(cost)[1:-1]
    chosen = state - 1, np.arange(count)
    path_hz = np.where(state > 0, f0_hz[chosen], 0).astype(float)
    w = np.hanning(2 * SMOOTH + 3)[1:-1]
    around = np.convolve(np.where(state > 0, margin[chosen], 0), w / w.sum())[SMOOTH:][:count]
    sure = around > SURE
    return FullTrack(path_hz * sure, level_db, path_hz * ~sure)


def _level_db(signal: Floats, rate_hz: int, count: int) -> Floats:
    """Over 25 ms. Digital silence counts as 100 dB below the loudest frame."""
    power = np.convolve(frame_power(signal, rate_hz, count), np.full(5, 0.2))[2:-2]
    return 10 * np.log10(power + (power.max() * 1e-10 or 1e-10))


@cache
def _band_filter() -> Floats:
    """Keeps the low harmonics, which are the most regular, and drops rumble and any offset."""
    window = np.hanning(2 * TAPS + 1)
    hz = np.fft.rfftfreq(512, 1 / RATE_HZ)
    taps = np.roll(np.fft.irfft((1 + (hz / BAND_HZ) ** 8) ** -0.5), TAPS)[: 2 * TAPS + 1] * window
    return (taps - window * taps.sum() / window.sum()).astype(np.float32)


def _candidates(
    low: Floats, count: int, floor_hz: float, ceiling_hz: float
) -> tuple[Floats, Floats]:
    """The F0 and strength of each frame's best peaks, of shape (CANDIDATES, frames), best first."""
    halves = range(int(RATE_HZ / ceiling_hz) // 2 - 1, int(RATE_HZ / floor_hz) // 2 + 2)
    f0_hz = np.full((CANDIDATES, count), floor_hz, np.float32)
    strength = np.full((CANDIDATES, count), -9, np.float32)
    for start, stop in blocks(0, count, 1000):
        match = _correlation(low, start, stop, halves)
        middle = match[1:-1]
        peaks = (middle > np.maximum(match[:-2], 0.2)) & (middle >= match[2:])
        found = np.flatnonzero(peaks)
        lag, frame = np.divmod(found, stop - start)
        before, top, after = (match[row:].take(found) for row in range(3))
        offset = 0.5 * (before - after) / ((before - top) + (after - top))
        hz = RATE_HZ / (2 * halves.start + lag + 1 + offset)
        # Every multiple of a period matches as well as the period does.
        height = top - 0.25 * (before - after) * offset + HIGH_BONUS * np.log2(hz / 150)
        order = np.argsort(4 * frame - height)
        frame = frame[order]
        counts = np.bincount(frame)
        rank = np.arange(len(frame)) - (np.cumsum(counts) - counts)[frame]
        kept = np.flatnonzero(rank < CANDIDATES)
        place, best = (rank[kept], start + frame[kept]), order[kept]
        f0_hz[place], strength[place] = hz[best], height[best]
    return f0_hz.clip(floor_hz, ceiling_hz), strength


def _correlation(low: Floats, start: int, stop: int, halves: range) -> Floats:
    """2 sum(ab) / sum(aa + bb) for windows a and b a lag apart, of shape (lags, frames).

    The lags are 2h and 2h + 1 for each h in `halves`. Frames run along the last axis of every
    array, because NumPy is quick only along a long, contiguous axis.
    """
    from .arrays import excerpt

    weights = _lag_windows(halves)
    reach = weights.shape[1] // 2
    hops = stop - start + 2 * reach
    side = halves.stop + HOP // 2
    samples = excerpt(low, (start - reach) * HOP - side, (stop + reach) * HOP + side)
    rows = as_strided(samples, (2 * side, hops), (4, 4 * HOP)).copy()

    def pairs(values: Floats, terms: int) -> tuple[Floats, Floats]:
        """Views of shape (half, odd, term, hop): half a lag before each term, and half after."""
        shape, row, first = (len(halves), 2, terms, hops), 4 * hops, halves.stop + 1
        return (
            as_strided(values[first - halves.start :], shape, (-row, 0, STEP * row, 4)),
            as_strided(values[first + halves.start :], shape, (row, row, STEP * row, 4)),
        )

    def windowed(sums: Floats) -> Floats:
        shape = (*weights.shape, stop - start)
        return np.einsum(
            "lk,lkt->lt", weights, as_strided(np.ascontiguousarray(sums), shape, (4 * hops, 4, 4))
        )

    products = np.einsum("hokt,hokt->hot", *pairs(rows, HOP // STEP))
    shape = (2 * side - HOP + STEP, HOP // STEP, hops)
    energy = np.einsum("rkt->rt", as_strided(rows * rows, shape, (4 * hops, 4 * STEP * hops, 4)))
    return windowed(products) / windowed(np.add(*pairs(energy / 2 + 1e-12, 1)))


@cache
def _lag_windows(halves: range) -> Floats:
    """For each lag, a Hann window's weight on each hop about the frame."""
    periods_s = np.arange(2 * halves.start, 2 * halves.stop) / RATE_HZ
    widths = (WINDOW_S + WINDOW_PERIODS * periods_s) / FRAME_S
    reach = int(widths[-1])
    angles = np.pi / 2 * (np.arange(-reach, reach + 1) / widths[:, None]).clip(-1, 1)
    return (np.cos(angles) ** 2).astype(np.float32)


def _needed(best: Floats, low_db: Floats, level_db: Floats) -> Floats:
    """The strength at which a frame is voiced: more if it is quiet, or mostly hiss."""
    seconds = np.arange(0, len(best), round(1 / FRAME_S))
    voice_db = np.maximum.reduceat(low_db - 30 * (best < 0.7), seconds)
    nearby_db = np.maximum(widen(voice_db, 4), voice_db.max() - 25)
    quiet_db = low_db - np.interp(np.arange(len(best)), seconds, nearby_db)
    quiet = QUIET_COST * np.maximum(QUIET_DB - quiet_db, 0)
    return NEED + quiet + HISS_COST * np.maximum(HISS_DB - (low_db - level_db), 0)


def _out_of_range(octaves: Floats, clear) -> Floats | float:
    """The cost of a candidate beyond the speaker's own floor or ceiling."""
    heard = np.sort(octaves[0, clear])
    if not len(heard):
        return 0.0
    floor, ceiling = heard[len(heard) // 4] - LOW, heard[3 * len(heard) // 4] + HIGH
    return (PRIOR * (floor - octaves)).clip(0, CAP_LOW) + (PRIOR * (octaves - ceiling)).clip(
        0, CAP_HIGH
    )


def cheapest_path(cost: Floats) -> Ints:
    """The states, from 0 to 0, that cost least, given `cost[from, to, step]`.

    This is Viterbi's answer without a loop over time: pairs of steps are joined into one, the
    shorter problem is solved, and the state in the middle of each pair is then filled in.
    """
    steps = cost.shape[2]
    states = np.zeros(steps + 1, int)
    if steps == 1:
        return states
    pairs = steps // 2
    first, second = cost[:, :, : 2 * pairs : 2].copy(), cost[:, :, 1::2].copy()
    joined = (first[:, :, None] + second).min(axis=1)
    outer = cheapest_path(np.concatenate([joined, cost[:, :, 2 * pairs :]], axis=2))
    pair = np.arange(pairs)
    through = first[outer[:pairs], :, pair] + second[:, outer[1 : pairs + 1], pair].T
    states[::2], states[1 : 2 * pairs : 2] = outer[: pairs + 1], through.argmin(axis=1)
    return states
