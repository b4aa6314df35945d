"""Level normalisation and edge crossfades, which make a sentence fit its neighbours."""

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Sentence

# Every spoken sentence is brought to this level, which leaves headroom for emphasis. Scaling each
# to its peak, as engines do, is what makes loudness uneven.
SPEECH_LEVEL_DB = -20.0
CROSSFADE_S = 0.004


def levelled(audio: Audio, sentence: Sentence) -> Audio:
    if not audio.samples.any():
        raise ProsodyError(f"the engine gave only silence for {sentence.text!r}")
    return normalise_level(audio)


def normalise_level(audio: Audio) -> Audio:
    """Scale the RMS of the active speech (20 ms frames within 25 dB of the loudest), unclipped."""
    mono, size = audio.mono(), audio.rate_hz // 50
    power = np.add.reduceat(mono**2, np.arange(0, len(mono), size)) / size
    speech_rms = np.sqrt(power[power >= power.max() / 300].mean())
    gain = min(10 ** (SPEECH_LEVEL_DB / 20) / speech_rms, 0.95 / np.abs(audio.samples).max())
    return Audio(audio.samples * float(gain), audio.rate_hz)


def crossfade_edges(audio: Audio, source: Audio) -> Audio:
    """Start and end on the source's samples, so that a cut in mid-sound joins without a step."""
    samples = audio.samples.copy()
    count = min(round(CROSSFADE_S * audio.rate_hz), len(samples), len(source.samples))
    fade = np.linspace(1, 0, count, dtype=samples.dtype)
    for new, old in ((samples, source.samples), (samples[::-1], source.samples[::-1])):
        new[:count].T[...] += fade * (old[:count] - new[:count]).T
    return Audio(samples, audio.rate_hz)
