"""Hearing which word a recording stresses."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from prosodyfe.audiofile import as_audio
from prosodyfe.frontend import Frontend, Text
from prosodyfe.pipeline import CLEAR_ACCENT
from prosodyfe.sound import Timing


@dataclass(frozen=True)
class HeardWord:
    text: str
    start_s: float
    end_s: float
    probability: float  # That this is the word which the speaker deliberately stressed.


@dataclass(frozen=True)
class Heard:
    """One sentence. Its words' probabilities sum to less than 1 if it may be read plainly."""

    text: str
    words: tuple[HeardWord, ...]

    @property
    def stressed(self) -> HeardWord:
        """The word that stands out most, however little."""
        return max(self.words, key=lambda word: word.probability)

    @property
    def clear(self) -> bool:
        """Whether that stress is clear enough for `apply` to respect it."""
        return self.stressed.probability >= CLEAR_ACCENT


def detect(
    samples: ArrayLike,
    rate_hz: int,
    text: Text,
    *,
    frontend: Frontend | None = None,
    timing: Timing | None = None,
) -> list[Heard]:
    """The stress in each sentence that the recording says. Marks in the text count for nothing."""
    frontend, found, at = frontend or Frontend(), [], 0
    for piece in frontend.pieces(as_audio(samples, rate_hz), text, None, timing):
        if utterance := frontend.measure(piece):
            sentence, words_s = utterance.sentence, utterance.timing.words_s + at / rate_hz
            probabilities = frontend.stages.detect(utterance).tolist()
            rows = zip(sentence.words, words_s.tolist(), probabilities, strict=True)
            words = (HeardWord(word.text, start_s, end_s, p) for word, (start_s, end_s), p in rows)
            found.append(Heard(sentence.text, tuple(words)))
        at += len(piece.audio.samples)
    return found
