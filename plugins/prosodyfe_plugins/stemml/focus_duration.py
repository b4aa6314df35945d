"""What focus does to length, loudness and spectral tilt."""

import numpy as np

from prosodyfe import FRAME_S, Edit, Floats, FocusStyle, Track, frame_slice
from prosodyfe_plugins.stemml.focus_zones import Layout

# Chosen: how readily each kind of sound takes extra time. Closures and bursts take none.
STRESSED_VOWEL, OTHER_VOWEL, VOICED_CONSONANT, FRICATIVE = 1.0, 0.55, 0.45, 0.3
LEAST_STRETCH, MOST_STRETCH = 0.6, 3.0
POST_SHARE = 0.4  # After a focus every word is reduced at least this far.
UNSTRESSED_EFFORT = 0.8
RAMP_FRAMES = 11


def edit(layout: Layout, track: Track, style: FocusStyle) -> Edit:
    """Everything but the pitch."""
    result = Edit.none(len(track.f0_hz))
    weakened = np.maximum(POST_SHARE * layout.after, layout.reduction)
    if not (layout.size.any() or weakened.any()):
        return result
    give = _give(layout, track)
    sounding = track.level_db > track.level_db.max() - 40
    # Shortening costs a word the most in clarity, so it sets in last.
    shortening = layout.reduction**2 * (1 - style.reduced_length)
    lengths = 1 + layout.size * (style.length - 1) - shortening
    gains_db = layout.effort * style.gain_db + weakened * style.post_gain_db
    tilts_db = (layout.effort - weakened) * style.tilt_db
    for index, word_s in enumerate(layout.timing.words_s):
        frames = frame_slice(*word_s)
        # A word's times may take in silence, which is no part of the length that is heard.
        if len(heard := np.flatnonzero(sounding[frames]) + frames.start):
            inner = slice(heard[0], heard[-1] + 1)
            result.stretch[inner] = _stretch(give[inner], lengths[index])
        result.gain_db[frames], result.tilt_db[frames] = gains_db[index], tilts_db[index]
    for row in np.flatnonzero((layout.size[layout.word] > 0) & (layout.from_stress != 0)):
        frames = frame_slice(*layout.timing.syllables_s[row])
        result.gain_db[frames] *= UNSTRESSED_EFFORT  # The effort is on the stressed syllable.
        result.tilt_db[frames] *= UNSTRESSED_EFFORT
    result.tilt_db[track.f0_hz == 0] = 0  # Effort tilts the voice, and not the hiss around it.
    return Edit(result.shift_st, result.stretch, _ramped(result.gain_db), _ramped(result.tilt_db))


def _give(layout: Layout, track: Track) -> Floats:
    """How readily each frame is stretched or squeezed."""
    level_db = track.level_db
    give = np.where(track.f0_hz > 0, VOICED_CONSONANT, FRICATIVE)
    # A vowel is the loud, voiced part of its syllable: surer than any timing of its edges.
    for syllable_s, from_stress in zip(layout.timing.syllables_s, layout.from_stress, strict=True):
        frames = frame_slice(*syllable_s)
        if (voiced := track.f0_hz[frames] > 0).any():
            loud = np.clip((level_db[frames] - level_db[frames][voiced].max() + 10) / 5, 0, 1)
            vowel = OTHER_VOWEL if from_stress else STRESSED_VOWEL
            give[frames] += voiced * loud * (vowel - VOICED_CONSONANT)
    # A burst is a jump in level, and a closure the quiet before it.
    jump_db = np.abs(np.gradient(level_db)) * 0.01 / FRAME_S if len(level_db) > 1 else 0.0
    steady = np.clip((9 - jump_db) / 5, 0, 1)
    return give * steady * np.clip((level_db - level_db.max() + 45) / 10, 0, 1)


def _stretch(give: Floats, length: float) -> Floats:
    """Share a word's change of length among its frames."""
    if length == 1 or not give.any():
        return np.ones(len(give))
    if length < 1:  # Squeezed evenly, as in quick speech: a short vowel is another vowel.
        give = np.minimum(give, FRICATIVE)
    return np.clip(1 + (length - 1) * give / give.mean(), LEAST_STRETCH, MOST_STRETCH)


def _ramped(values: Floats) -> Floats:
    window = np.hanning(RAMP_FRAMES + 2)[1:-1]
    return np.convolve(
        np.pad(values, RAMP_FRAMES // 2, mode="edge"), window / window.sum(), "valid"
    )
