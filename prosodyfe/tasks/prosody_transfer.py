"""Plans a text with the stresses and pauses of a person's reading of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.audiofile import as_audio
from prosodyfe.core.plan import Plan
from prosodyfe.core.segment import Segment
from prosodyfe.core.sentence import MODERATE, STRONG, Context, Sentence
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Utterance
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.pipeline.focus_override import is_emphasised
from prosodyfe.pipeline.runner import Pipeline, Text

# The focus that the reader's most prominent word gets, by the detector's probability. Under the
# first, the sentence was read plainly. Tuned on two of EmphAssess's voices and plain LibriSpeech.
PROBABILITIES, FOCUS = (0.01, 0.04, 0.2), (0.5, MODERATE, STRONG)
MIN_PAUSE_S = 0.15  # A shorter silence may be the closure of a stop.
MAX_PAUSE_S = 3.0  # A longer one is a page turn or a break between takes.


def plan_like(
    samples: ArrayLike,
    rate_hz: int,
    text: Text,
    *,
    frontend: Frontend | None = None,
    timing: Timing | None = None,
) -> Plan:
    """The plan of a text, with the stresses and pauses of a recording of it, for a voice to say.

    A sentence with a mark keeps that. One that the recording lacks keeps what is predicted.

    >>> audio = read_audio("speech.wav")
    >>> speech = Frontend(engine="espeak").say(plan_like(audio.samples, audio.rate_hz, TEXT))
    """
    pipeline = pipeline_of(frontend or Frontend())
    segments = pipeline.segments(as_audio(samples, rate_hz), text, None, timing, plan=False)
    return Plan(tuple(as_read(pipeline, segments, planned=isinstance(text, Plan))))


def as_read(
    pipeline: Pipeline, segments: Iterable[Segment], *, planned: bool
) -> Iterator[Sentence]:
    context, offset_s = Context(), 0.0
    last_s: float | None = None  # The end of the sentence before, if that was read.
    for segment in segments:
        if sentence := segment.sentence:
            sentence = sentence if planned else pipeline.plan_sentence(sentence, context)
            if utterance := pipeline.measure(replace(segment, sentence=sentence)):
                words_s = utterance.timing.words_s + offset_s
                sentence = _with_pauses(_with_stress(pipeline, utterance), words_s, last_s)
            last_s = words_s[-1, 1] if utterance else None
            context = context.after(sentence)
            yield sentence
        offset_s += segment.audio.duration_s


def _with_stress(pipeline: Pipeline, utterance: Utterance) -> Sentence:
    sentence = utterance.sentence
    if is_emphasised(sentence):
        return sentence
    heard = pipeline.stages.for_language(sentence.lang).detect(utterance)
    heard = heard * [word.mark is None for word in sentence.words]
    top, words = int(heard.argmax()), []
    for index, word in enumerate(sentence.words):
        if index == top and heard[top] >= PROBABILITIES[0]:
            focus = round(float(np.interp(heard[top], PROBABILITIES, FOCUS)), 2)
            word = replace(
                word, prominence=1.0, focus=focus, reduction=0.0, reason="as it was read"
            )
        elif word.focus:
            word = replace(word, focus=0.0, reason="")
        words.append(word)
    return replace(sentence, words=tuple(words))


def _with_pauses(sentence: Sentence, words_s: np.ndarray, last_s: float | None) -> Sentence:
    """A pause that the writer asked for stays."""
    was_read = words_s[:, 1] > words_s[:, 0]
    gaps_s = (words_s[1:, 0] - words_s[:-1, 1]) * (was_read[1:] & was_read[:-1])
    pauses_s = [
        _pause_s(gap_s) if word.pause_s is None else word.pause_s
        for word, gap_s in zip(sentence.words, [*gaps_s, 0.0], strict=True)
    ]
    sentence = sentence.with_words(pause_s=pauses_s)
    if last_s is None or sentence.pause_before_s is not None:
        return sentence
    return replace(sentence, pause_before_s=_pause_s(max(words_s[0, 0] - last_s, MIN_PAUSE_S)))


def _pause_s(gap_s: float) -> float | None:
    return round(min(float(gap_s), MAX_PAUSE_S), 2) if gap_s >= MIN_PAUSE_S else None
