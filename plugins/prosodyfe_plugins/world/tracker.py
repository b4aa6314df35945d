"""F0 tracking by Viterbi search over the peaks of a normalised cross-correlation (NCCF).

The outline is RAPT's (Talkin 1995). Here the two windows of a correlation lie evenly about the
frame and grow with the lag, so that a quick high voice and a slow low one are both timed truly.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from prosodyfe import FRAME_S, Audio, Floats, ProsodyError, Track, frame_count
from prosodyfe_plugins.world.arrays import (
    Flags,
    Ints,
    blocks,
    excerpt,
    frame_power,
    max_filter,
    runs,
    smooth,
    strided,
)

FLOOR_HZ, CEILING_HZ = 50.0, 1000.0  # The default search range.

# Tuned by hand on the utterances of fda-pitch (one man, one woman) that `benchmarks.tracking` does
# not score. Costs are in units of correlation.
RATE_HZ = 8000
HOP = round(FRAME_S * RATE_HZ)
BAND_HZ = 1600.0  # Under a quarter of the rate, so a correlation may skip every other sample.
WINDOW_S, WINDOW_PERIODS = 0.004, 0.7  # Half a window is the sum of these.
CANDIDATES = 4
OCTAVE_BONUS = 0.02  # Every multiple of a period correlates as well as the period does.
OCTAVE_JUMP_COST = 1.5
VOICING_SWITCH_COST = 0.6  # For voicing to start or stop.
VOICING_THRESHOLD = 0.35  # The correlation of a faintly voiced frame.
CONFIDENCE_MARGIN = 0.2  # How much more a frame needs for its F0 to be reported.
QUIET_DB, HISS_DB, DB_COST = -18.0, -8.0, 0.02  # The cost is for each decibel below either.
HUM_COST = 0.35  # For a frame as quiet as the recording's pauses.
FLOOR_OCTAVES, CEILING_OCTAVES = 0.5, 0.6  # Beyond the speaker's F0 quartiles.
FORMANT_HZ = 300.0  # From here up, a first formant that rings can pass for a voice.
MIN_HIGH_FRAMES, MIN_HIGH_CORRELATION = 12, 0.85  # The length and third peak of a true voice there.


@dataclass(frozen=True, eq=False)
class FullTrack(Track):
    """Also has the frames that are too faint to measure, but must move with the rest."""

    faint_f0_hz: Floats


class Rapt:
    """Seeks F0 from `floor_hz` to `ceiling_hz`, and finds the speaker's range within those."""

    def __init__(self, floor_hz: float = FLOOR_HZ, ceiling_hz: float = CEILING_HZ) -> None:
        if not 25 <= floor_hz < ceiling_hz <= 1600:
            raise ProsodyError(
                "floor_hz must be below ceiling_hz, and both from 25 to 1600 Hz, "
                f"not {floor_hz:g} and {ceiling_hz:g}"
            )
        self.floor_hz, self.ceiling_hz = floor_hz, ceiling_hz

    def track(self, audio: Audio) -> Track:
        return _track(audio, self.floor_hz, self.ceiling_hz)


def _track(audio: Audio, floor_hz: float, ceiling_hz: float) -> FullTrack:
    count = frame_count(audio.duration_s)
    signal = audio.samples if audio.samples.ndim == 1 else audio.mono()
    level_db = _level_db(signal, audio.rate_hz, count)
    narrow = Audio(signal, audio.rate_hz).mono(RATE_HZ)
    if not narrow.any():
        return FullTrack(np.zeros(count), level_db, np.zeros(count))
    peak, taps = np.abs(narrow).max(), _band_filter()
    low = np.convolve((narrow / peak).astype(np.float32), taps)[len(taps) // 2 :]
    low_db = _level_db(low[: len(narrow)], RATE_HZ, count) + 20 * np.log10(peak)

    f0_hz, nccf = _candidates(low, count, floor_hz, ceiling_hz)
    octaves = np.log2(f0_hz)
    strength = nccf - _voicing_threshold(nccf[0], low_db, level_db)
    # A period matches better than any shorter lag; the later peaks of a ringing formant do not.
    strength -= (nccf[0] - nccf) * (f0_hz[0] > np.maximum(f0_hz, FORMANT_HZ))
    no_formant = (f0_hz[0] < FORMANT_HZ) | (nccf[2] > MIN_HIGH_CORRELATION)
    clear = (strength[0] > 2 * CONFIDENCE_MARGIN) & no_formant
    floor, ceiling = _speaker_range(octaves[0, clear])
    strength -= ((floor - octaves) / 2).clip(0, 0.08)
    # A clean tone above the ceiling is still believed: an accent or another speaker may go there.
    cost_per_octave = OCTAVE_BONUS / 2 + 6 * np.maximum(0.95 - nccf, 0)
    strength -= (octaves - ceiling).clip(0, 1.5) * cost_per_octave

    # State 0 is unvoiced. The path starts and ends there, one step beyond each end.
    cost = np.full((CANDIDATES + 1, CANDIDATES + 1, count + 1), VOICING_SWITCH_COST, np.float32)
    cost[0, 0] = 0
    cost[1:, 1:, 1:-1] = OCTAVE_JUMP_COST * np.abs(octaves[:, None, :-1] - octaves[:, 1:])
    cost[:, 1:, :-1] -= strength
    state = viterbi(cost)[1:-1]
    chosen = state - 1, np.arange(count)
    voiced = (state > 0) & ~_ringing(np.where(state > 0, octaves[chosen] - ceiling, -9), nccf)
    path_hz = (f0_hz[chosen] * voiced).astype(float)
    confident = smooth(strength[chosen] * voiced, 2) > CONFIDENCE_MARGIN
    return FullTrack(path_hz * confident, level_db, path_hz * ~confident)


def _level_db(signal: Floats, rate_hz: int, count: int) -> Floats:
    """Over 25 ms. Digital silence counts as 100 dB below the loudest frame."""
    power = np.convolve(frame_power(signal, rate_hz, count), np.full(5, 0.2))[2:-2]
    return 10 * np.log10(power + (power.max() * 1e-10 or 1e-10))


@cache
def _band_filter() -> Floats:
    """Keeps the low harmonics, which are the most regular, and drops rumble and any offset."""
    window = np.hanning(129)
    hz = np.fft.rfftfreq(512, 1 / RATE_HZ)
    taps = np.roll(np.fft.irfft((1 + (hz / BAND_HZ) ** 8) ** -0.5), 64)[:129] * window
    return (taps - window * taps.sum() / window.sum()).astype(np.float32)


def _candidates(
    low: Floats, count: int, floor_hz: float, ceiling_hz: float
) -> tuple[Floats, Floats]:
    """The F0 and height of each frame's best peaks, of shape (CANDIDATES, frames), best first."""
    halves = range(int(RATE_HZ / ceiling_hz) // 2 - 1, int(RATE_HZ / floor_hz) // 2 + 2)
    f0_hz = np.full((CANDIDATES, count), floor_hz, np.float32)
    heights = np.full((CANDIDATES, count), -9, np.float32)
    for start, stop in blocks(0, count, 1000):
        nccf = _correlation(low, start, stop, halves)
        middle = nccf[1:-1]
        found = np.flatnonzero((middle > nccf[:-2]) & (middle >= nccf[2:]) & (middle > 0.2))
        lag, frame = np.divmod(found, stop - start)
        before, top, after = (nccf[row:].take(found) for row in range(3))
        offset = 0.5 * (before - after) / ((before - top) + (after - top))
        hz = RATE_HZ / (2 * halves.start + lag + 1 + offset)
        height = top - 0.25 * (before - after) * offset + OCTAVE_BONUS * np.log2(hz / 150)
        height[(hz < floor_hz) | (hz > ceiling_hz)] = -9
        order = np.argsort(16 * frame - height)
        frame, counts = frame[order], np.bincount(frame)
        rank = np.arange(len(frame)) - (np.cumsum(counts) - counts)[frame]
        kept = np.flatnonzero(rank < CANDIDATES)
        position, best = (rank[kept], start + frame[kept]), order[kept]
        f0_hz[position], heights[position] = hz[best], height[best]
    return f0_hz, heights


def _correlation(low: Floats, start: int, stop: int, halves: range) -> Floats:
    """2 sum(ab) / sum(aa + bb) for windows a and b a lag apart, of shape (lags, frames).

    The lags are 2h and 2h + 1 for each h in `halves`. Frames run along the last axis of every
    array, because NumPy is quick only along a long, contiguous axis.
    """
    weights = _lag_windows(halves)
    radius, count = len(weights), stop - start
    hops, side = count + 2 * radius, halves.stop + HOP // 2
    samples = excerpt(low, (start - radius) * HOP - side, (stop + radius) * HOP + side)
    rows = strided(samples, (2 * side, hops), (1, HOP)).copy()

    def pairs(values: Floats, terms: int) -> tuple[Floats, Floats]:
        """Views of shape (half, odd, term, hop): half a lag before each term, and half after."""
        shape, centre = (len(halves), 2, terms, hops), halves.stop + 1
        return (
            strided(values, shape, (-hops, 0, 2 * hops, 1), (centre - halves.start) * hops),
            strided(values, shape, (hops, hops, 2 * hops, 1), (centre + halves.start) * hops),
        )

    def windowed(sums: Floats) -> Floats:
        sums = sums.reshape(-1, hops)
        total = sums[:, radius:-radius].copy()
        for step, weight in enumerate(weights, 1):
            long = sums[-len(weight) :]
            sides = long[:, radius - step :][:, :count] + long[:, radius + step :][:, :count]
            sides *= weight
            total[-len(weight) :] += sides
        return total

    nccf = windowed(np.einsum("hokt,hokt->hot", *pairs(rows, HOP // 2)))
    energy = rows * rows + 1e-12
    for span in (2, 4):  # Each row becomes the sum of the same terms as `nccf` has.
        energy = energy[:-span] + energy[span:]
    energy = energy[:-32] + (energy[8:-24] + energy[16:-16]) + (energy[24:-8] + energy[32:])
    nccf /= windowed(np.add(*pairs(energy / 2, 1)))
    return nccf


@cache
def _lag_windows(halves: range) -> list[Floats]:
    """For hops 1, 2, ... from the frame, a column of Hann weights for the lags that reach it."""
    periods_s = np.arange(2 * halves.start, 2 * halves.stop) / RATE_HZ
    widths = (WINDOW_S + WINDOW_PERIODS * periods_s) / FRAME_S
    return [
        np.cos(np.pi / 2 * step / widths[widths > step + 0.01, None], dtype=np.float32) ** 2
        for step in range(1, max(2, int(np.ceil(widths[-1] - 0.01))))
    ]


def _voicing_threshold(best: Floats, low_db: Floats, level_db: Floats) -> Floats:
    """The correlation at which a frame is voiced: more if it is quiet, or mostly hiss."""
    seconds = np.arange(0, len(best), round(1 / FRAME_S))
    voice_db = np.maximum.reduceat(low_db - 30 * (best < 0.7), seconds)
    nearby_db = np.maximum(max_filter(voice_db, 4), voice_db.max() - 25)
    quiet_db = low_db - np.interp(np.arange(len(best)), seconds, nearby_db)
    short_db = np.maximum(QUIET_DB - quiet_db, 0) + np.maximum(HISS_DB - (low_db - level_db), 0)
    # Mains hum is periodic too, and is all that is left in the quietest frames.
    floor_db = np.partition(low_db, len(best) // 20)[len(best) // 20]
    is_hum = (low_db < floor_db + 4) & (quiet_db < -22)
    return VOICING_THRESHOLD + DB_COST * short_db + HUM_COST * is_hum


def _speaker_range(clear_octaves: Floats) -> tuple[float, float]:
    if not len(clear_octaves):
        return -np.inf, np.inf
    heard = np.sort(clear_octaves)
    return heard[len(heard) // 4] - FLOOR_OCTAVES, heard[3 * len(heard) // 4] + CEILING_OCTAVES


def _ringing(above: Floats, nccf: Floats) -> Flags:
    """The frames that follow a formant, in breath or creak, given their octaves above the ceiling.

    A voice glides up there, or at least stays and matches itself three periods on. A formant is
    reached by a leap, and dies away.
    """
    ringing = np.zeros(len(above), bool)
    for start, stop in runs(above > 0):
        glides = any(
            0 <= outer < len(above) and above[inner] - above[outer] < 0.15
            for inner, outer in ((start, start - 1), (stop - 1, stop))
        )
        if not glides and above[start:stop].mean() > 0.2:
            brief = stop - start < MIN_HIGH_FRAMES
            ringing[start:stop] = brief or np.median(nccf[2, start:stop]) < MIN_HIGH_CORRELATION
    return ringing


def viterbi(cost: Floats) -> Ints:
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
    outer = viterbi(np.concatenate([joined, cost[:, :, 2 * pairs :]], axis=2))
    pair = np.arange(pairs)
    through = first[outer[:pairs], :, pair] + second[:, outer[1 : pairs + 1], pair].T
    states[::2], states[1 : 2 * pairs : 2] = outer[: pairs + 1], through.argmin(axis=1)
    return states
