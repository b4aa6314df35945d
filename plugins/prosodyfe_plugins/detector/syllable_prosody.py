"""Each syllable's acoustic correlates of prominence: F0, intensity, duration and pause."""

from dataclasses import dataclass

import numpy as np

from prosodyfe import FRAME_S, Floats, Sentence, Utterance, hz_to_st

POINTS = 5  # Across each vowel.
# Set by hand, against tracking errors: frames this far under the loudest, or this far from the
# median pitch, are dropped.
QUIET_DB = 35.0
PITCH_LIMITS_ST = (-9.0, 16.0)
OUTLIER_ST = 5.0  # So are those this far from the median of the 150 ms about them.


@dataclass(frozen=True, eq=False)
class SyllableProsody:
    """Each array has a row for each syllable."""

    sentence: Sentence
    pitch_st: Floats  # (syllables, POINTS), from the vowel's start to the end of its voicing.
    level_db: Floats  # At the vowel's loudest.
    duration_s: Floats
    pause_s: Floats  # The silence that follows.

    @property
    def starts(self) -> np.ndarray:
        """Each word's first syllable."""
        return np.cumsum([0, *(len(word.syllables) for word in self.sentence.words[:-1])])

    @property
    def stressed(self) -> np.ndarray:
        """Each word's syllable with the main stress: its first, if none has."""
        stresses = ([s.stress == 1 for s in word.syllables] for word in self.sentence.words)
        return self.starts + [flags.index(max(flags)) for flags in stresses]


def measure(utterance: Utterance) -> SyllableProsody:
    track, timing = utterance.track, utterance.timing
    last = len(track.f0_hz) - 1
    spans_s = np.column_stack([timing.vowels_s, timing.syllables_s[:, 1]])
    starts, vowel_ends, ends = np.clip(np.rint(spans_s / FRAME_S).astype(int), 0, last).T
    level_db = np.array(
        [track.level_db[a : b + 1].max() for a, b in zip(starts, vowel_ends, strict=True)]
    )
    frames = np.flatnonzero((track.f0_hz > 0) & (track.level_db > level_db.max() - QUIET_DB))
    pitch_st = np.zeros((len(starts), POINTS))
    if len(frames) > 5:
        frames, curve_st = _without_outliers(frames, hz_to_st(track.f0_hz[frames]))
        firsts, stops = np.searchsorted(frames, [starts, ends])
        # A consonant disturbs the edges of the voicing, so the points keep clear of them.
        places = firsts[:, None] + np.outer(stops - firsts - 1, np.linspace(0.1, 0.9, POINTS))
        pitch_st = np.interp(places, np.arange(len(frames)), curve_st)
        # A syllable with no voicing is creaked or swallowed, and is heard as low.
        pitch_st[stops - firsts < 3] = np.percentile(curve_st, 10)
    pause_s = np.append(timing.syllables_s[1:, 0] - timing.syllables_s[:-1, 1], 0.0)
    duration_s = np.diff(timing.syllables_s).ravel()
    return SyllableProsody(utterance.sentence, pitch_st, level_db, duration_s, pause_s)


def _without_outliers(frames: np.ndarray, pitch_st: Floats) -> tuple[np.ndarray, Floats]:
    """F0 about its median, without tracking errors."""
    pitch_st = pitch_st - np.percentile(pitch_st, 50, method="lower")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(pitch_st, 15, mode="reflect"), 31)
    steady = np.abs(pitch_st - np.partition(windows, 15, axis=1)[:, 15]) < OUTLIER_ST
    kept = (steady & (pitch_st < PITCH_LIMITS_ST[1] + 3)) | (pitch_st == 0)
    return frames[kept], np.clip(pitch_st[kept], *PITCH_LIMITS_ST)
