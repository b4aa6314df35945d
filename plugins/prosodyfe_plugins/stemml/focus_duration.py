"""The correlates of focus other than F0: lengthening, intensity and spectral tilt."""

import numpy as np

from prosodyfe import FRAME_S, Edit, Floats, FocusStyle, Track, frame_slice
from prosodyfe_plugins.stemml.focus_zones import FocusZones

# Tuned on the tuning split of `benchmarks.emphasis`. Consonants take as much of the extra time as
# vowels do, which is heard better; closures and bursts take none.
UNSTRESSED_ELASTICITY = 0.8
MIN_STRETCH, MAX_STRETCH = 0.6, 3.0
MIN_POST_FOCUS_REDUCTION = 0.4  # After a focus every word is reduced at least this far.
UNSTRESSED_EFFORT = 0.8
RAMP_FRAMES = 11


def edit(zones: FocusZones, track: Track, style: FocusStyle) -> Edit:
    """Everything but the pitch."""
    result = Edit.none(len(track.f0_hz))
    weakened = np.maximum(MIN_POST_FOCUS_REDUCTION * zones.after, zones.reduction)
    if not (zones.size.any() or weakened.any()):
        return result
    elasticity = _elasticity(zones, track)
    sounding = track.level_db > track.level_db.max() - 40
    # Shortening costs a word the most in clarity, so it sets in last.
    shortening = zones.reduction**2 * (1 - style.reduced_length)
    lengths = 1 + zones.size * (style.length - 1) - shortening
    gains_db = zones.effort * style.gain_db + weakened * style.post_gain_db
    tilts_db = zones.effort * style.tilt_db  # Dulling the other words only costs clarity.
    for index, word_s in enumerate(zones.timing.words_s):
        frames = frame_slice(*word_s)
        # A word's times may take in silence, which is no part of the length that is heard.
        if len(audible := np.flatnonzero(sounding[frames]) + frames.start):
            inner = slice(audible[0], audible[-1] + 1)
            result.stretch[inner] = _stretch(elasticity[inner], lengths[index])
        result.gain_db[frames], result.tilt_db[frames] = gains_db[index], tilts_db[index]
    for row in np.flatnonzero((zones.size[zones.word] > 0) & (zones.from_stress != 0)):
        frames = frame_slice(*zones.timing.syllables_s[row])
        result.gain_db[frames] *= UNSTRESSED_EFFORT  # The effort is on the stressed syllable.
        result.tilt_db[frames] *= UNSTRESSED_EFFORT
    result.tilt_db[track.f0_hz == 0] = 0  # Effort tilts the voice, and not the hiss around it.
    return Edit(
        result.shift_st, result.stretch, _smoothed(result.gain_db), _smoothed(result.tilt_db)
    )


def _elasticity(zones: FocusZones, track: Track) -> Floats:
    """How readily each frame is lengthened or shortened."""
    level_db = track.level_db
    elasticity = np.ones(len(level_db))
    for syllable_s in zones.timing.syllables_s[zones.from_stress != 0]:
        elasticity[frame_slice(*syllable_s)] = UNSTRESSED_ELASTICITY
    # A burst is a jump in level, and a closure the quiet before it.
    jump_db = np.abs(np.gradient(level_db)) * 0.01 / FRAME_S if len(level_db) > 1 else 0.0
    steady = np.clip((9 - jump_db) / 5, 0, 1)
    return elasticity * steady * np.clip((level_db - level_db.max() + 45) / 10, 0, 1)


def _stretch(elasticity: Floats, length: float) -> Floats:
    """Share a word's change of length among its frames."""
    if length == 1 or not elasticity.any():
        return np.ones(len(elasticity))
    return np.clip(1 + (length - 1) * elasticity / elasticity.mean(), MIN_STRETCH, MAX_STRETCH)


def _smoothed(values: Floats) -> Floats:
    window = np.hanning(RAMP_FRAMES + 2)[1:-1]
    return np.convolve(
        np.pad(values, RAMP_FRAMES // 2, mode="edge"), window / window.sum(), "valid"
    )
