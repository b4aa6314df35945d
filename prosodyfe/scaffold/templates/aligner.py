"""An aligner: the built-in one's word times, with short gaps closed."""

from collections.abc import Sequence

from prosodyfe import Audio, Frontend, Language, Timing, Word


class MyStage:
    def __init__(self, language: Language, min_pause_s: float = 0.1) -> None:
        self.inner = Frontend(language, aligner="pocketsphinx").stage("aligner")
        self.min_pause_s = min_pause_s

    def align(self, audio: Audio, words: Sequence[Word]) -> Timing:
        # Your own model would read `audio.mono(16000)` and each word's `spoken` or phones here,
        # and raise MismatchError if the audio does not say them.
        words_s = self.inner.align(audio, words).words_s.copy()
        short = words_s[1:, 0] - words_s[:-1, 1] < self.min_pause_s
        words_s[:-1, 1][short] = words_s[1:, 0][short]
        return Timing.from_words(words, words_s)
