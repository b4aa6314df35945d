"""Hear the tone of each syllable of a recording, and compare it with a text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe._util.progress import shown
from prosodyfe.audiofile import as_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import MismatchError, PluginError, ProsodyError
from prosodyfe.core.sentence import Sentence, Word
from prosodyfe.core.utterance import Utterance
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.pipeline.runner import Text
from prosodyfe.pipeline.steps import MAX_UTTERANCE_S

# Without a text, a long recording is cut at its quietest moment between these two lengths.
_SHORTEST_S, _LONGEST_S = 5.0, 15.0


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
    """Every syllable that has a tone, in order."""
    return tones_in(frontend, as_audio(samples, rate_hz), text)


def tones_in(
    frontend: Frontend, audio: Audio, text: Text | None, *, progress: bool = False
) -> list[HeardTone]:
    """The audio is only sliced, from the start onwards."""
    if text is None:
        parts = _parts(audio)
        if progress and audio.duration_s > MAX_UTTERANCE_S:
            parts = shown(parts, audio.duration_s, "s of audio", lambda part: part[0].duration_s)
        if found := [row for part in parts for row in _without_text(frontend, *part)]:
            return found
        raise MismatchError("the audio holds no speech")
    if not any(
        s.tone for sentence in pipeline_of(frontend).sentences(text) for s in sentence.syllables
    ):
        raise ProsodyError(
            f"the text has no tones in the language '{frontend.language.code}';"
            " choose a tone language with --lang"
        )
    rows: list[HeardTone] = []
    start_s = 0.0
    for piece in pipeline_of(frontend).segments(audio, text, progress=progress):
        if utterance := pipeline_of(frontend).measure(piece):
            rows += (row for row in _heard(frontend, utterance, start_s) if row.expected)
        elif piece.sentence:
            rows += _unspoken(piece.sentence)
        start_s += piece.audio.duration_s
    return rows


def _unspoken(sentence: Sentence) -> Iterator[HeardTone]:
    for word in sentence.words:
        toned = (syllable for syllable in word.syllables if syllable.tone)
        yield from (HeardTone(word.text, s.text, None, None, None, 0.0, s.tone) for s in toned)


def _heard(frontend: Frontend, utterance: Utterance, offset_s: float) -> Iterator[HeardTone]:
    probabilities = pipeline_of(frontend).stages.recognise_tones(utterance)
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


def _without_text(frontend: Frontend, audio: Audio, offset_s: float) -> Iterator[HeardTone]:
    code, aligner = frontend.language.code, frontend.stage("aligner")
    inventory = getattr(frontend.language, "syllable_inventory", None)
    if not inventory:
        raise ProsodyError(
            f"the language '{code}' lists no syllables to listen for:"
            " choose a tone language with --lang, or give the text"
        )
    if not hasattr(aligner, "find_syllables"):
        raise PluginError("this aligner cannot find syllables by itself: give the text")
    try:
        syllables, timing = aligner.find_syllables(audio, inventory)
    except MismatchError:  # A part with no speech.
        return
    offsets = np.cumsum([0, *(len(syllable.text) + 1 for syllable in syllables)]).tolist()
    words = tuple(Word(s.text, at, s.text, (s,)) for s, at in zip(syllables, offsets, strict=False))
    sentence = Sentence(" ".join(word.text for word in words), words, lang=code)
    utterance = Utterance(sentence, audio, timing, pipeline_of(frontend).stages.track(audio))
    yield from _heard(frontend, utterance, offset_s)


def _parts(audio: Audio) -> Iterator[tuple[Audio, float]]:
    """Parts short enough to hear at once, each with its start time."""
    start_s = 0.0
    while audio.duration_s - start_s > _SHORTEST_S + _LONGEST_S:
        window = audio.cut(start_s, start_s + _LONGEST_S)
        samples = window.cut(_SHORTEST_S, _LONGEST_S).mono()
        energy, width = np.cumsum(samples**2), round(0.15 * audio.rate_hz)
        quietest = int(np.argmin(energy[width:] - energy[:-width])) + width // 2
        part = window.cut(0, _SHORTEST_S + quietest / audio.rate_hz)
        yield part, start_s
        start_s += part.duration_s
    yield audio.cut(start_s, audio.duration_s), start_s
