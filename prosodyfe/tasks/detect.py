"""Hearing which word a recording stresses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from numpy.typing import ArrayLike

from prosodyfe.audiofile import as_audio
from prosodyfe.core.segment import Segment
from prosodyfe.core.timing import Timing
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.pipeline.focus_override import CLEAR_ACCENT
from prosodyfe.pipeline.runner import Pipeline, Text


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
    """The stress in each sentence that the recording says. Marks in the text count for nothing.

    `samples` have shape (samples,) or (samples, channels). Each word of a result has its times in
    seconds, and the `probability` that it is the stressed one.

    >>> audio = read_audio("speech.wav")
    >>> (heard,) = detect(audio.samples, audio.rate_hz, TEXT)
    >>> len(heard.words), heard.stressed in heard.words
    (7, True)
    """
    pipeline = pipeline_of(frontend or Frontend())
    segments = pipeline.segments(as_audio(samples, rate_hz), text, None, timing)
    return list(stresses(pipeline, segments))


def stresses(pipeline: Pipeline, segments: Iterable[Segment]) -> Iterator[Heard]:
    offset_s = 0.0
    for segment in segments:
        if utterance := pipeline.measure(segment):
            sentence, words_s = utterance.sentence, utterance.timing.words_s + offset_s
            probabilities = pipeline.stages.detect(utterance).tolist()
            rows = zip(sentence.words, words_s.tolist(), probabilities, strict=True)
            words = (HeardWord(word.text, start_s, end_s, p) for word, (start_s, end_s), p in rows)
            yield Heard(sentence.text, tuple(words))
        offset_s += segment.audio.duration_s
