"""Pitch-synchronous harmonic resynthesis: new F0 and duration, with the voice's own excitation.

The source is resampled so that every cycle has the same length. The spectrum of three cycles then
has each harmonic in three known bins, however the pitch glides. Each output cycle takes the
spectrum found at its own moment, and is played over the new period. That would carry the formants
along with the pitch, so each harmonic is first scaled to the envelope at its new frequency.

The envelope is that of WORLD's CheapTrick (Morise 2015): the power in a Hann window three periods
long, summed over the width of a harmonic. Phases, breath and jitter stay the speaker's.

Spectra have the shape (channels, cycles, harmonics, 3). Channels share their gains.
"""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate, pairwise

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.world.arrays import Spectra, excerpt, fast_size, strided
from prosodyfe_plugins.world.pitch_marks import PitchMarks, Span

# Tuned by hand on the voices of `benchmarks.rendering --tuning`, but for two settings of speed.
OVERSAMPLED_HZ = 36000  # Near this rate, linear interpolation is true enough to speech.
TAPS = 11  # On each side of a sinc filter. NumPy is six times as quick up to this length.
PASSBAND = 0.9  # The share of the band that this filter passes whole.
MAX_GAIN = 1e4  # In power, so that a hole in the spectrum is not filled with what leaked into it.
TAIL_POWER_SHARE = 1e-5  # The share of a cycle's power above its highest usable harmonic.
ASPIRATION_HZ = (2000.0, 4000.0)  # Stretched noise gets new phases: none below, fully above.
BATCH_SAMPLES = 30000  # Cycles times their size, made at once.
MAX_PADDING = 4000  # Samples worth spending on padding, to save making a span by itself.

# Catmull-Rom weights of four neighbours, by power of the way from the second to the third.
_CUBIC = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def resynthesise(samples: Floats, rate_hz: int, spans: Sequence[Span]) -> list[Floats]:
    """The sound of each span, of shape (channels, samples).

    A short span costs more in calls than in arithmetic, so those of like pitch are made together.
    """
    longest = [max(c.period.max(), c.new_period.max()) for _, _, c in spans]
    waiting = sorted(range(len(spans)), key=longest.__getitem__)
    made: dict[int, Floats] = {}
    while waiting:
        group = [waiting.pop()]
        size, rows = fast_size(longest[group[0]]), len(spans[group[0]].marks.position)
        while waiting and rows * size < BATCH_SAMPLES:
            more = len(spans[waiting[-1]].marks.position)
            if more * (size - longest[waiting[-1]]) > MAX_PADDING:
                break
            group.append(waiting.pop())
            rows += more
        sounds = _resynthesise_batch(samples, rate_hz, [spans[number] for number in group], size)
        made.update(zip(group, sounds, strict=True))
    return [made[number] for number in range(len(spans))]


def _end_to_end(samples: Floats, spans: Sequence[Span]) -> tuple[Floats, PitchMarks]:
    """The source of all the spans as one signal, with room for the sinc filter, and its marks."""
    excerpts, parts, length, count = [], [], 0, 0
    for _, _, (source, output, position, *rest) in spans:
        first = int(source[0]) - 1
        excerpts.append(excerpt(samples, first - TAPS + 1, int(source[-1]) + TAPS + 2))
        parts.append((source + (length - first), output, position + count, *rest))
        length, count = length + excerpts[-1].shape[1], count + len(source)
    marks = PitchMarks(*map(np.concatenate, zip(*parts, strict=True)))
    return np.concatenate(excerpts, axis=1), marks


def _resynthesise_batch(
    samples: Floats, rate_hz: int, spans: Sequence[Span], size: int
) -> list[Floats]:
    signal, marks = _end_to_end(samples, spans)
    edges = [0, *accumulate(len(span.marks.position) for span in spans)]
    peak = float(np.abs(signal).max()) or 1.0
    factor = max(2, round(OVERSAMPLED_HZ / rate_hz))
    dense = _oversample((signal / peak).astype(np.float32), factor)
    source = _analyse(dense, marks.source * factor, size)

    # The first spectrum is centred on the third mark.
    index = np.minimum(marks.position.astype(int) - 2, source.shape[1] - 2)
    part = marks.position - 2 - index
    around = source.take(index[:, None] + np.arange(-1, 3), axis=1, mode="clip")
    weights = (part[:, None] ** np.arange(4) @ _CUBIC).astype(np.float32)[:, None]
    flat = around.reshape(*around.shape[:3], -1).view(np.float32)
    spectra = (weights @ flat).view(np.complex64).reshape(len(source), len(index), -1, 3)
    _randomise_aspiration(spectra, around, marks, rate_hz)

    power, share = _power(source), part.astype(np.float32)[:, None]
    envelope = power[index] * (1 - share) + power[index + 1] * share
    have = _extend_band(spectra, envelope, marks)
    gain = _formant_gain(have, envelope, marks)
    phase = np.arange(len(index)) + _phase_correction(spectra, gain, edges)
    spectra *= _on_bins(gain)

    new_size = fast_size(marks.new_period.max() * max(1.25, OVERSAMPLED_HZ / rate_hz))
    # Both linear interpolations dull the highest bins by a known amount.
    harmonic = np.arange(3 * spectra.shape[2] - 1) / 3
    sizes = np.array([[factor * marks.period.mean()], [new_size]])
    kept = np.sinc(np.minimum(harmonic / sizes, 0.3)).prod(axis=0) ** 2
    even = _overlap_add(spectra, ((new_size / size) ** 0.5 / kept).astype(np.float32), new_size)
    phase = (phase + 1.5) * new_size
    return [
        _interpolate(even, np.interp(np.arange(start, stop), own.output, phase[low:high])) * peak
        for (start, stop, own), (low, high) in zip(spans, pairwise(edges), strict=True)
    ]


def _oversample(samples: Floats, factor: int) -> Floats:
    """Raise the rate, and drop the ends that only the filter needed. soxr is slower to start."""
    dense = np.empty((len(samples), samples.shape[1] - 2 * TAPS + 1, factor), np.float32)
    for channel, result in zip(samples, dense, strict=True):
        result[:, 0] = channel[TAPS - 1 : -TAPS]
        for phase in range(1, factor):
            early, late = _sinc(phase / factor)
            halves = np.correlate(channel[:-TAPS], early), np.correlate(channel[TAPS:], late)
            np.add(*halves, out=result[:, phase])
    return dense.reshape(len(samples), -1)


@cache
def _sinc(delay: float) -> Floats:
    at = np.arange(1 - TAPS, TAPS + 1).reshape(2, TAPS) - delay
    return (np.sinc(at) * np.cos(np.pi / 2 * at / TAPS) ** 2).astype(np.float32)


def _analyse(samples: Floats, marks: Floats, size: int) -> Spectra:
    """The spectrum about each mark but the outer two at each end, at `size` samples a cycle."""
    periods = (marks[1:] - marks[:-1])[:, None]
    at = periods * (np.arange(size) / size) + marks[:-1, None]
    even = _interpolate(samples, at.ravel())
    shape = (len(samples), len(marks) - 4)
    frames = strided(even, (*shape, 3 * size), (even.shape[1], size, 1), size // 2)
    # One empty bin at each end puts every harmonic in the middle of its three.
    bins = np.zeros((*shape, 3 * size // 2 + 3), np.complex64)
    frames = frames * _hann(3 * size)
    np.fft.rfft(frames, norm="ortho", out=bins[:, :, 1:-1])  # type: ignore[arg-type]
    return bins.reshape(*shape, -1, 3)


def _overlap_add(spectra: Spectra, scale: Floats, size: int) -> Floats:
    """The signal at `size` samples a cycle, from a cycle and a half before the first spectrum."""
    channels, count = spectra.shape[:2]
    # Padded here, because NumPy transforms several rows at once only if it need not pad them.
    wide = np.zeros((channels, count, 3 * size // 2 + 1), np.complex64)
    kept = min(len(scale), wide.shape[2])
    bins = spectra.reshape(channels, count, -1)[:, :, 1 : kept + 1]
    np.multiply(bins, scale[:kept], out=wide[:, :, :kept])
    frames = np.fft.irfft(wide, norm="ortho")
    frames *= _hann(3 * size) / 1.125  # The sum of three overlapping squared windows.
    even = np.zeros((channels, count + 2, size), np.float32)
    for third in range(3):
        even[:, third : third + count] += frames[:, :, third * size : (third + 1) * size]
    return even.reshape(channels, -1)


def _randomise_aspiration(
    spectra: Spectra, around: Spectra, marks: PitchMarks, rate_hz: int
) -> None:
    """Noise that is repeated each cycle turns to a buzz, as a stretched /z/ would.

    What differs between neighbouring cycles is noise, so it is added with a new phase each time.
    """
    if marks.stretch.max() < 1.05:
        return
    count = len(marks.position)
    turn = np.exp(2j * np.pi * np.random.default_rng(count).random(count))
    amount = (turn * np.sqrt((marks.stretch - 1).clip(0, 3))).astype(np.complex64)
    hz = np.arange(spectra.shape[2]) * (rate_hz / marks.period.mean())
    weight = amount[:, None] * np.interp(hz, ASPIRATION_HZ, (0, 1)).astype(np.float32)
    spectra += (around[:, :, 2] - around[:, :, 1]) * weight[:, :, None]


def _extend_band(spectra: Spectra, envelope: Floats, marks: PitchMarks) -> Floats:
    """Copy harmonics to above the highest, where a lower voice needs more. Returns their power."""
    if marks.ratio.min() < 0.99:
        count = envelope.shape[1]
        above = envelope[:, ::-1].cumsum(axis=1)
        usable = count - (above >= TAIL_POWER_SHARE * above[:, -1:]).argmax(axis=1)
        top = np.minimum(usable, PASSBAND / 2 * marks.period)[:, None]
        # One step for all cycles, so that a copy keeps its phase from each to the next.
        step = max(1, int(top.sum() / (4 * len(top))))
        first = max(1, int(top.min()))
        high = np.arange(first, min(count, int((top[:, 0] / marks.ratio).max()) + 1))
        steps = np.ceil((high - top) / step) * ((high > top) & (high * marks.ratio[:, None] < top))
        copied = np.maximum(high - step * steps.astype(int), 1)
        copied += count * np.arange(len(top))[:, None]
        spectra[:, :, first : first + len(high)] = spectra.reshape(len(spectra), -1, 3).take(
            copied, axis=1
        )
    return _power(spectra)


def _formant_gain(have: Floats, envelope: Floats, marks: PitchMarks) -> Floats:
    """The gain that puts each harmonic on the envelope at its new frequency, at the same power."""
    rows, count = envelope.shape
    # The envelope is unknown below the first harmonic, and is held level there.
    log = np.empty((rows, count + 3), np.float32)
    np.log(envelope, out=log[:, 1:-2])
    log[:, :2], log[:, -2:] = log[:, 2:3], log[:, -3:-2]
    lands = np.arange(count, dtype=np.float32) * marks.ratio.astype(np.float32)[:, None]
    whole = np.floor(lands)
    part = lands - whole
    index = whole.astype(int) + (count + 3) * np.arange(rows)[:, None]
    a, b, c, d = (log.ravel()[step:].take(index, mode="clip") for step in range(4))
    rise, rest = c - b, 1 - part
    target = np.exp(b + part * (rise + rest / 2 * (rest * (b - a - rise) + part * (rise - d + c))))
    target = np.minimum(target, MAX_GAIN * have)
    target *= lands < marks.period.astype(np.float32)[:, None] / 2  # Else it would alias.
    level = envelope[:, 1:].sum(axis=1) / (target[:, 1:].sum(axis=1) + 1e-20)
    gain = np.sqrt(target / have * level[:, None])
    gain[:, 0] = 1
    return gain


def _on_bins(gain: Floats) -> Floats:
    """Spread each harmonic's gain over its three bins. A step between them would ring."""
    root = np.cbrt(gain.ravel())
    between = root[1:] * root[:-1]
    bins = gain.repeat(3)
    bins[2:-1:3], bins[3::3] = between * root[:-1], between * root[1:]
    return bins.reshape(*gain.shape, 3)


def _phase_correction(spectra: Spectra, gain: Floats, edges: list[int]) -> Floats:
    """The phase, in cycles, that undoes the gains' effect on pitch.

    Harmonics disagree a little about the period while a formant moves past them, so the pitch
    changes with their balance. The sum is brought back to 0, where the sound has to join on.
    """
    low, gain = spectra[:, :, 1:32, 1], gain[:, 1:32]
    turn = (low[:, 1:] * low[:, :-1].conj()).sum(axis=0)
    number = np.arange(1, turn.shape[1] + 1, dtype=np.float32)
    lag, weight = turn.imag * number, np.abs(turn) * number**2 + 1e-20
    scale = gain[1:] * gain[:-1] + 1e-9
    before = lag.sum(axis=1) / weight.sum(axis=1)
    after = (lag * scale).sum(axis=1) / (weight * scale).sum(axis=1)
    total = np.zeros(len(gain))
    total[1:] = (before - after).cumsum() / (2 * np.pi)
    ends = [row for low, high in pairwise(edges) for row in (low + 1, high - 2)]
    total -= np.interp(np.arange(len(total)), ends, total[ends])
    return np.minimum(np.maximum(total, -0.5), 0.5)


def _power(spectra: Spectra) -> Floats:
    """Of each harmonic, over all channels."""
    bins = np.square(np.abs(spectra))
    return reduce(np.add, bins[..., 0] + bins[..., 1] + bins[..., 2]) + 1e-14


def _interpolate(samples: Floats, at: Floats) -> Floats:
    """Linear interpolation along the last axis."""
    index = at.astype(int)
    before = samples.take(index, axis=1)
    return before + (samples.take(index + 1, axis=1) - before) * (at - index).astype(np.float32)


@cache
def _hann(size: int) -> Floats:
    return (np.sin(np.pi * np.arange(size) / size) ** 2).astype(np.float32)
