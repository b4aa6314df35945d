"""One request's text, spoken a sentence at a time by the voices that the server was given."""

import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.core.sentence import Mark, Sentence
from prosodyfe.core.utterance import Speech, Utterance
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.pipeline.runner import Pipeline
from prosodyfe.server.encoding import RATE_HZ
from prosodyfe.server.errors import Refusal, log
from prosodyfe.text import markdown, segmentation, ssml

STOCK_VOICES = frozenset(
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse".split()  # noqa: SIM905
)
# Set by hand, far above real use. All else that a reply costs is bounded by its characters.
MAX_PAUSES_S, MAX_SENTENCE_PAUSES_S = 3600, 300
SILENCE_S = 0.25  # For an input with nothing to say. Some players fail on an empty file.


class Voices:
    """Requests choose among these by name. Nothing that they send is ever opened or fetched."""

    def __init__(self, default: Frontend, others: Mapping[str, Frontend]) -> None:
        self.named = {"default": default, **others}
        own = re.split(r"[/\\]", str(default.settings.get("voice", "default")))[-1]
        self._aliases = {
            *STOCK_VOICES,
            re.sub(r"\.(onnx|bin)$", "", own),
            *default.language.voices.values(),
        }

    def get(self, name: str) -> Frontend:
        if name in self.named:
            return self.named[name]
        if name in self._aliases or name.lower() in STOCK_VOICES:
            return self.named["default"]
        known = ", ".join(self.named)
        raise Refusal(400, f"unknown voice {name!r:.40}; use {known} or one of OpenAI's", "voice")

    def speaking(self, lang: str, chosen: Frontend) -> Frontend:
        """Only voices loaded at the start, since loading another might download it."""
        for frontend in (chosen, *self.named.values()):
            if frontend.language.code == lang:
                return frontend
        raise Refusal(400, f"this server has no voice for the language '{lang}'", "input")


class Reading:
    """A text is analysed whole, while there is a status line for its errors and warnings.

    It is then planned and spoken a sentence at a time, and no audio is kept between them.
    """

    def __init__(
        self,
        voices: Voices,
        voice: str,
        text: str,
        context: str,
        speed: float = 1.0,
        marks: Mapping[int, Mark | None] | None = None,
    ) -> None:
        frontend = voices.get(voice)
        self._voices, self._text = voices, text
        self._frontend = frontend.replace(rate=frontend.settings["rate"] * speed)
        self._pipeline = pipeline_of(self._frontend)
        self._context = self._pipeline.context(context)
        self._coming = self._pipeline.analyse(text, self._context)
        if marks:
            self._coming = _marked(self._coming, marks)
        self._silence_s = 0.0
        self.sentences: deque[Sentence] = deque()  # Analysed, and not yet spoken.
        self.duration_s = 0.0

    def analyse_next(self) -> bool:
        """Analyse one more sentence. False if there was none."""
        try:
            sentence = next(self._coming, None)
        except ProsodyError:
            if self.sentences:
                raise
            pauses_s = _wordless_pauses_s(self._pipeline, self._text)
            if pauses_s is None:
                raise
            # Apps send whatever lies between two sentences, such as "* * *", and stop at an error.
            warnings.warn("the input has no words to speak", ProsodyWarning, stacklevel=2)
            self._silence_s = max(segmentation.checked_pause_s(pauses_s), SILENCE_S)
            return False
        if sentence is None:
            _check_pauses(self.sentences)
            return False
        self._voices.speaking(sentence.lang, self._frontend)
        self.sentences.append(sentence)
        return True

    def speak_next(self) -> tuple[Utterance, Speech]:
        """The next sentence as the voice said it, and as it was then edited."""
        sentence = self._pipeline.plan_sentence(self.sentences.popleft(), self._context)
        voice = self._voices.speaking(sentence.lang, self._frontend)
        with _blaming_the_voice():  # An engine that takes the edit speaks in the second step.
            utterance = pipeline_of(voice).draft(sentence)
            ((utterance, speech),) = self._pipeline.realise_all([utterance], self._context)
        self._context = speech.context
        self.duration_s += speech.audio.duration_s
        return utterance, speech

    def audio(self) -> Iterator[Audio]:
        if self._silence_s:
            yield Audio(np.zeros(round(self._silence_s * RATE_HZ), np.float32), RATE_HZ)
        while self.sentences:
            yield self.speak_next()[1].audio


@contextmanager
def _blaming_the_voice() -> Iterator[None]:
    try:
        yield
    except PluginError:
        raise
    except ProsodyError as error:  # The text was good, and the message may name an upstream.
        log.error("%s", error)
        raise Refusal(502, "the voice failed; the server's log has the cause") from error


def _marked(sentences: Iterable[Sentence], marks: Mapping[int, Mark | None]) -> Iterator[Sentence]:
    """`marks` is by each word's index in the whole text."""
    words = 0
    for sentence in sentences:
        chosen = [marks.get(i, word.mark) for i, word in enumerate(sentence.words, words)]
        words += len(sentence.words)
        yield sentence.with_words(mark=chosen)


def _wordless_pauses_s(pipeline: Pipeline, text: str) -> float | None:
    """The pauses that a text asks for, in all. None if it has words."""
    stages_for = pipeline.stages.for_language
    runs = list(
        ssml.parse(text, stages_for, "paragraph") if ssml.is_ssml(text) else markdown.parse(text)
    )
    if next(segmentation.sentences(runs, stages_for), None) is not None:
        return None
    return sum(run.pause_s or 0 for run in runs)


def _check_pauses(sentences: Iterable[Sentence]) -> None:
    asked_s = [(s.pause_before_s or 0) + sum(w.pause_s or 0 for w in s.words) for s in sentences]
    if sum(asked_s) > MAX_PAUSES_S or max(asked_s) > MAX_SENTENCE_PAUSES_S:
        raise ProsodyError(
            f"the pauses are over the limit of {MAX_PAUSES_S} s in all, "
            f"or {MAX_SENTENCE_PAUSES_S} s in one sentence"
        )
