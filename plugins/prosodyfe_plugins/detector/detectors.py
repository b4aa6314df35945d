"""The detector stages."""

import numpy as np

from prosodyfe import Floats, Utterance, frame_slice


class Cart:
    def detect(self, utterance: Utterance) -> Floats:
        pitch_st = utterance.track.pitch_st()
        spans = [pitch_st[frame_slice(*word_s)] for word_s in utterance.timing.words_s]
        odds = np.exp(0.3 * np.array([span.max(initial=0) for span in spans]))
        return 0.5 * odds / odds.sum()
