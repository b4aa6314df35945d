"""A contour generator: a smooth hump of pitch, length and loudness on each word in focus."""

import numpy as np

from prosodyfe import Edit, Language, Utterance, frame_slice


class MyStage:
    def __init__(self, language: Language) -> None:
        self.style = language.focus_style

    def generate(self, utterance: Utterance) -> Edit:
        hump = np.zeros(len(utterance.track.f0_hz))
        words = zip(utterance.sentence.emphasis, utterance.timing.words_s, strict=True)
        for strength, (start_s, end_s) in words:
            frames = hump[frame_slice(start_s, end_s)]
            frames += max(strength, 0) * np.hanning(len(frames))
        return Edit(
            shift_st=self.style.raise_st * hump,
            stretch=self.style.length**hump,
            gain_db=self.style.gain_db * hump,
            tilt_db=self.style.tilt_db * hump,
        )
