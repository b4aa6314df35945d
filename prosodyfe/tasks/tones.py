"""Hear the tone of each syllable of a recording, and compare it with a text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe._util.progress import with_progress
from prosodyfe.audiofile import as_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import MismatchError, PluginError, ProsodyError
from prosodyfe.core.sentence import Sentence, Word
from prosodyfe.core.utterance import Utterance
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.host.abilities import SyllableInventory, SyllableRecogniser
from prosodyfe.pipeline.long_alignment import MAX_UTTERANCE_S
from prosodyfe.pipeline.runner import Pipeline, Text

# Without a text, a long recording is cut at its quietest moment between these two lengths.
_MIN_PART_S, _MAX_PART_S = 5.0, 15.0


@dataclass(frozen=True)
class HeardTone:
    """One syllable. Without a text it has no `word` or `expected`, and `syllable` is a guess."""

    word: str
    syllable: str
    start_s: float | None  # None, as is `heard`, if the recording lacks the syllable.
    end_s: float | None
    heard: int | None
    confidence: float  # The probability of `heard`.
    expected: int | None

    @property
    def differs(self) -> bool:
        return self.expected is not None and self.heard != self.expected


def hear_tones(
    frontend: Frontend, samples: ArrayLike, rate_hz: int, text: Text | None = None
) -> list[HeardTone]:
    """Every syllable that has a tone, in order.

    `samples` have shape (samples,) or (samples, channels). Times are in seconds.

    >>> fe = Frontend("cmn", engine="espeak")
    >>> speech = fe.say("你好。")
    >>> [row.expected for row in hear_tones(fe, speech.samples, speech.rate_hz, "你好。")]
    [2, 3]
    """
    return tones_in(frontend, as_audio(samples, rate_hz), text)


def tones_in(
    frontend: Frontend, audio: Audio, text: Text | None, *, progress: bool = False
) -> list[HeardTone]:
    """The audio is only sliced, from the start onwards."""
    pipeline = pipeline_of(frontend)
    if text is None:
        parts = _parts(audio)
        if progress and audio.duration_s > MAX_UTTERANCE_S:
            parts = with_progress(
                parts, audio.duration_s, "s of audio", lambda part: part[0].duration_s
            )
        if found := [row for part in parts for row in _without_text(pipeline, *part)]:
            return found
        raise MismatchError("the audio holds no speech")
    if not any(s.tone for sentence in pipeline.sentences(text) for s in sentence.syllables):
        raise ProsodyError(
            f"the text has no tones in the language '{frontend.language.code}';"
            " choose a tone language with --lang"
        )
    rows: list[HeardTone] = []
    start_s = 0.0
    for segment in pipeline.segments(audio, text, progress=progress):
        if utterance := pipeline.measure(segment):
            rows += (row for row in _heard(pipeline, utterance, start_s) if row.expected)
        elif segment.sentence:
            rows += _unspoken(segment.sentence)
        start_s += segment.audio.duration_s
    return rows


def _unspoken(sentence: Sentence) -> Iterator[HeardTone]:
    for word in sentence.words:
        toned = (syllable for syllable in word.syllables if syllable.tone)
        yield from (HeardTone(word.text, s.text, None, None, None, 0.0, s.tone) for s in toned)


def _heard(pipeline: Pipeline, utterance: Utterance, offset_s: float) -> Iterator[HeardTone]:
    probabilities = pipeline.stages.recognise_tones(utterance)
    syllables = [
        (word, syllable) for word in utterance.sentence.words for syllable in word.syllables
    ]
    spans_s = (utterance.timing.syllables_s + offset_s).tolist()
    for (word, syllable), (start_s, end_s), row in zip(
        syllables, spans_s, probabilities, strict=True
    ):
        names = (word.text if syllable.tone else "", syllable.text)
        if end_s > start_s:
            heard = int(row.argmax()) + 1
            yield HeardTone(*names, start_s, end_s, heard, float(row.max()), syllable.tone)
        else:
            yield HeardTone(*names, None, None, None, 0.0, syllable.tone)


def _without_text(pipeline: Pipeline, audio: Audio, offset_s: float) -> Iterator[HeardTone]:
    stages = pipeline.stages
    code, aligner, inventory = stages.language.code, stages.get("aligner"), ()
    if stages.supports("language", SyllableInventory):
        inventory = stages.get("language").syllable_inventory
    if not inventory:
        raise ProsodyError(
            f"the language '{code}' lists no syllables to listen for:"
            " choose a tone language with --lang, or give the text"
        )
    if not stages.supports("aligner", SyllableRecogniser):
        raise PluginError("this aligner cannot find syllables by itself: give the text")
    try:
        syllables, timing = aligner.find_syllables(audio, inventory)
    except MismatchError:  # A part with no speech.
        return
    offsets = np.cumsum([0, *(len(syllable.text) + 1 for syllable in syllables)]).tolist()
    words = tuple(Word(s.text, at, s.text, (s,)) for s, at in zip(syllables, offsets, strict=False))
    sentence = Sentence(" ".join(word.text for word in words), words, lang=code)
    utterance = Utterance(sentence, audio, timing, stages.track(audio))
    yield from _heard(pipeline, utterance, offset_s)


def _parts(audio: Audio) -> Iterator[tuple[Audio, float]]:
    """Parts short enough to hear at once, each with its start time."""
    start_s = 0.0
    while audio.duration_s - start_s > _MIN_PART_S + _MAX_PART_S:
        window = audio.cut(start_s, start_s + _MAX_PART_S)
        samples = window.cut(_MIN_PART_S, _MAX_PART_S).mono()
        energy, width = np.cumsum(samples**2), round(0.15 * audio.rate_hz)
        quietest = int(np.argmin(energy[width:] - energy[:-width])) + width // 2
        part = window.cut(0, _MIN_PART_S + quietest / audio.rate_hz)
        yield part, start_s
        start_s += part.duration_s
    yield audio.cut(start_s, audio.duration_s), start_s
