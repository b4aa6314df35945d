"""One request's text, spoken a sentence at a time by the voices that the server was given."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice

from prosodyfe import markup
from prosodyfe.errors import PluginError, ProsodyError
from prosodyfe.frontend import Frontend
from prosodyfe.sentence import Mark, Sentence
from prosodyfe.server.errors import Refusal, log
from prosodyfe.sound import Speech, Utterance
from prosodyfe.ssml import is_ssml

STOCK_VOICES = frozenset(
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse".split()  # noqa: SIM905
)
# Chosen. All else that a reply costs is bounded by its characters.
MAX_PAUSES_S, MAX_SENTENCE_PAUSES_S = 3600, 300


class Voices:
    """Requests choose among these by name. Nothing that they send is ever opened or fetched."""

    def __init__(self, default: Frontend, others: Mapping[str, Frontend]) -> None:
        self.named = {"default": default, **others}
        own = re.split(r"[/\\]", str(default.settings.get("voice", "default")))[-1]
        self._aliases = {
            *STOCK_VOICES,
            own.removesuffix(".onnx"),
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
    """Iterates over each sentence as the voice said it, and as it was then edited."""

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
        self._voices, self._marks = voices, marks or {}
        self._frontend = frontend.replace(rate=frontend.settings["rate"] * speed)
        self._context = frontend.context(context)
        self._sentences = frontend.sentences(text, self._context)
        # What can be wrong with a text is found now, while there is a status line to say so.
        if is_ssml(text) or any(run.pause_s for run in list(markup.parse(text))):
            planned = list(self._sentences)
            _check_pauses(planned)
            for sentence in planned:
                voices.speaking(sentence.lang, frontend)
            self._sentences = iter(planned)
        self.duration_s = 0.0

    def is_one_sentence(self) -> bool:
        first = list(islice(self._sentences, 2))
        self._sentences = chain(first, self._sentences)
        return len(first) == 1

    def __iter__(self) -> Iterator[tuple[Utterance, Speech]]:
        spoken = map(self._synthesise, self._marked() if self._marks else self._sentences)
        for pair in self._frontend.read(spoken, self._context):
            self.duration_s += pair[1].audio.duration_s
            yield pair

    def _marked(self) -> Iterator[Sentence]:
        context, words = self._context, 0
        for sentence in self._sentences:
            chosen = [self._marks.get(i, word.mark) for i, word in enumerate(sentence.words, words)]
            sentence = self._frontend.replan(sentence.with_words(mark=chosen), context)
            context, words = context.after(sentence), words + len(sentence.words)
            yield sentence

    def _synthesise(self, sentence: Sentence) -> Utterance:
        try:
            return self._voices.speaking(sentence.lang, self._frontend).synthesise(sentence)
        except PluginError:
            raise
        except ProsodyError as error:  # The text was good, and the message may name an upstream.
            log.error("%s", error)
            raise Refusal(502, "the voice failed; the server's log has the cause") from error


def _check_pauses(sentences: list[Sentence]) -> None:
    asked_s = [(s.pause_before_s or 0) + sum(w.pause_s or 0 for w in s.words) for s in sentences]
    if sum(asked_s) > MAX_PAUSES_S or max(asked_s) > MAX_SENTENCE_PAUSES_S:
        raise ProsodyError(
            f"the pauses are over the limit of {MAX_PAUSES_S} s in all, "
            f"or {MAX_SENTENCE_PAUSES_S} s in one sentence"
        )
