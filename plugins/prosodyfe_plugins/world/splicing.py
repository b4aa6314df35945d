"""Time-scale modification of unvoiced sound by grains, the time map, and crossfading."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from prosodyfe import FRAME_S, Audio, Floats
from prosodyfe_plugins.world.arrays import Ints, excerpt, fast_size, frame_power, max_filter, runs

# Tuned by hand on the voices of `benchmarks.rendering --tuning`.
FADE_S = 0.005
GRAIN_S = 0.012  # The mean length of what is put into unvoiced sound, or taken out.
BURST_DB = 9.0  # A rise of the high band over the 20 ms before.
BURST_FRAMES = 5  # Kept at their own speed, from the frame before the rise.


class Grain(NamedTuple):
    """Sound for the output from `start` on, with half a fade to spare at each end."""

    start: int
    samples: Floats


def margin(rate_hz: int) -> int:
    """Half a fade, in samples."""
    return max(1, round(FADE_S * rate_hz / 2))


def protect_transients(audio: Audio, stretch: Floats) -> Floats:
    """Move the stretch that falls on bursts and other attacks to the frames around them."""
    stretched = stretch != 1
    if not stretched.any():
        return stretch
    signal = audio.samples if audio.samples.ndim == 1 else audio.mono()
    lag = max(1, audio.rate_hz // 16000)
    power = frame_power(signal[lag:] - signal[:-lag], audio.rate_hz, len(stretch))
    before = np.concatenate([np.full(4, power[0]), max_filter(power, 2)])[: len(power)]
    rises = power > 10 ** (BURST_DB / 10) * before + 1e-6 * power.max()
    rises[1:] &= ~rises[:-1]
    held = np.convolve(rises, np.ones(BURST_FRAMES))[1:][: len(stretch)] > 0
    stretch = stretch.astype(float)
    for start, stop in runs(max_filter(held, 12) & stretched):
        part, burst = stretch[start:stop], held[start:stop]
        extra, room = (part[burst] - 1).sum(), part[~burst].sum()
        if extra and room:
            moved = np.clip(extra, -0.8 * room, 4 * room)
            part[burst] -= (part[burst] - 1) * (moved / extra)
            part[~burst] *= 1 + moved / room
    return stretch


def time_map(audio: Audio, stretch: Floats, length: int) -> Ints:
    """The sample of each frame and of the very end, in a row each for source and output."""
    hop, count = FRAME_S * audio.rate_hz, len(audio.samples)
    source_at = np.minimum(np.rint(np.arange(len(stretch) + 1) * hop), count)
    added = np.rint(np.append(0, np.cumsum(stretch - 1)) * hop)
    # However a half was rounded, what follows the last stretch must end where the output ends.
    added[np.flatnonzero(stretch != 1).max(initial=0) + 1 :] = length - count
    source_at[-1] = count
    return np.array([source_at, np.maximum.accumulate(source_at + added).clip(0, length)], int)


def unvoiced_grains(samples: Floats, rate_hz: int, at: Ints) -> Iterator[Grain]:
    """Follow a time map that only lengthens, or only shortens, by grains of uneven length.

    Repeating noise gives it a pitch. So the source is played once, and the time that is added
    is filled with new noise of the spectrum at that place.
    """
    (source_at, output_at), half_fade = at, margin(rate_hz)
    first, last = int(source_at[0]), int(source_at[-1])
    drift = output_at - source_at
    total = int(drift[-1] - drift[0])
    grain = GRAIN_S * rate_hz
    random = np.random.default_rng(first)
    sizes = np.cumsum(random.uniform(0.6, 1.4, int(np.ceil(abs(total) / grain))))
    done = np.rint(np.append(0, sizes * total / sizes[-1]) if total else [0]).astype(int)
    middles = np.interp(np.abs(done[1:] + done[:-1]) / 2, np.abs(drift - drift[0]), source_at)
    read, write = first, int(output_at[0])
    for middle, size in zip(middles.astype(int).tolist(), np.diff(done).tolist(), strict=True):
        cut = max(read, middle + min(size, 0) // 2)
        yield Grain(write, excerpt(samples, read - half_fade, cut + half_fade))
        write += cut - read
        if size > 0:
            near = samples[:, max(first, cut - int(grain)) : min(last, cut + int(grain))]
            yield Grain(write, _noise_like(near, size + 2 * half_fade, random))
        read, write = cut + max(-size, 0), write + max(size, 0)
    yield Grain(write, excerpt(samples, read - half_fade, max(read, last) + half_fade))


def _noise_like(samples: Floats, length: int, random: np.random.Generator) -> Floats:
    count = samples.shape[1]
    if not count:
        return np.zeros((len(samples), length))
    mean = samples.mean(axis=1, keepdims=True)
    window = np.sin(np.pi * (np.arange(count) + 0.5) / count)
    size = fast_size(max(count, length))
    spectrum = np.fft.rfft((samples - mean) * window, size)
    spectrum *= np.exp(2j * np.pi * random.random(spectrum.shape[1]))
    return mean + np.fft.irfft(spectrum)[:, :length] * (size / (window @ window)) ** 0.5


def join(grains: Iterable[Grain], output: Floats, half_fade: int) -> None:
    """Write the grains in order, fading each into the one before at a steady power.

    `output`, like each grain, has `half_fade` samples more at each end.
    """
    rise = np.sin(np.pi / 4 * (np.arange(2 * half_fade) + 0.5) / half_fade) ** 2
    dip = 2 * rise * (1 - rise)
    for start, samples in grains:
        if samples.shape[1] <= 2 * half_fade:
            continue
        room = output[:, start : start + samples.shape[1]]
        old, new = room[:, : 2 * half_fade].astype(float), samples[:, : 2 * half_fade]
        room[:] = samples[:, : room.shape[1]]
        if start and old.shape == new.shape:
            change = new - old
            # 0 if the two are the same, and 1 if they are unrelated, when a plain fade would dip.
            unlike = min(1, np.vdot(change, change) / (np.vdot(old, old) + np.vdot(new, new) or 1))
            room[:, : 2 * half_fade] = (old + change * rise) / np.sqrt(1 - unlike * dip)
