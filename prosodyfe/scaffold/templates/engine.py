"""An engine that hums a note for each syllable. Put your own synthesiser in `speak`."""

import numpy as np

from prosodyfe import Audio, Sentence, Timing

RATE_HZ = 22050
SYLLABLE_S = 0.2


class MyStage:
    def __init__(self, f0_hz: float = 140.0) -> None:
        self.f0_hz = f0_hz

    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        # A real engine says `sentence.spoken`. It may return None for the timing.
        edges_s = SYLLABLE_S * np.cumsum([0, *(len(word.syllables) for word in sentence.words)])
        times_s = np.arange(round(edges_s[-1] * RATE_HZ)) / RATE_HZ
        hum = sum(np.sin(2 * np.pi * k * self.f0_hz * times_s) / k for k in range(1, 12))
        samples = 0.2 * hum * np.abs(np.sin(np.pi * times_s / SYLLABLE_S))
        words_s = np.column_stack([edges_s[:-1], edges_s[1:]])
        return Audio(samples, RATE_HZ), Timing.from_words(sentence.words, words_s)
