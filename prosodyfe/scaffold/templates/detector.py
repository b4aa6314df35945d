"""A focus detector: the word whose pitch peaks highest."""

import numpy as np

from prosodyfe import Floats, Utterance, frame_slice


class MyStage:
    """A word that peaks `scale_st` higher is e times as likely."""

    def __init__(self, scale_st: float = 2.0) -> None:
        self.scale_st = scale_st

    def detect(self, utterance: Utterance) -> Floats:
        pitch_st = utterance.track.pitch_st()
        peaks_st = np.array(
            [pitch_st[frame_slice(*span_s)].max(initial=0) for span_s in utterance.timing.words_s]
        )
        odds = np.exp((peaks_st - peaks_st.max()) / self.scale_st)
        return odds / odds.sum()
