"""A tone recogniser: the language's tone template that lies nearest each syllable's pitch."""

import numpy as np

from prosodyfe import Floats, Language, ProsodyError, Utterance

POINTS = np.linspace(0, 1, 5)
HEIGHT_WEIGHT = 0.2  # Set by hand: a syllable's height drifts more than its shape does.


class MyStage:
    def __init__(self, language: Language) -> None:
        templates = language.intonation.templates
        shapes_st = [
            templates[n].points_st for n in sorted(filter(str.isdigit, templates), key=int)
        ]
        if not shapes_st:
            raise ProsodyError(f"the language '{language.code}' has no tones")
        self.shapes_st = np.array(
            [np.interp(POINTS, np.linspace(0, 1, len(s)), s) for s in shapes_st]
        )
        # Templates count from the phrase line, and the pitch below from the sentence's median.
        self.shapes_st -= np.median(self.shapes_st)

    def recognise(self, utterance: Utterance) -> Floats:
        track, (starts_s, ends_s) = utterance.track, utterance.timing.vowels_s.T
        times_s = starts_s[:, None] + (ends_s - starts_s)[:, None] * POINTS
        pitch_st = np.interp(times_s, track.times_s, track.pitch_st())
        away_st = pitch_st[:, None] - np.median(pitch_st) - self.shapes_st
        errors = away_st.var(axis=2) + HEIGHT_WEIGHT * away_st.mean(axis=2) ** 2
        odds = np.exp((errors.min(axis=1, keepdims=True) - errors) / 4)
        return odds / odds.sum(axis=1, keepdims=True)
