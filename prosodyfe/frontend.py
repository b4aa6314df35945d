"""The Python interface: takes what a caller has, and runs the pipeline on it."""

import copy
import dataclasses
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from prosodyfe import markup, pipeline, script, sentence_checks, ssml, streaming
from prosodyfe.adapter import FunctionEngine
from prosodyfe.audiofile import as_audio
from prosodyfe.errors import ProsodyError
from prosodyfe.pieces import Piece, join
from prosodyfe.pipeline import MAX_UTTERANCE_S
from prosodyfe.plan import Plan, check_plan
from prosodyfe.progress import shown
from prosodyfe.registry import Registry
from prosodyfe.sentence import Context, Control, Opening, Sentence
from prosodyfe.sound import Audio, Speech, Timing, Utterance
from prosodyfe.stages import Language
from prosodyfe.stageset import Stages
from prosodyfe.threads import ahead

MAX_TEXT_CHARACTERS = 10_000_000  # Three times War and Peace.
LONG_CHARACTERS = 1000  # About a minute of speech.
CONTEXT_CHARACTERS = 2000  # A preceding text is read from this far back.

Text = str | Plan
Preceding = str | Plan | Speech | Context | None
Choice = str | PathLike[str] | object | None


class Frontend:
    """Plans prosody and renders it. One object may be shared between threads.

    Each stage is chosen by name, by the path of a trained model, or as an object; `engine` may
    also be a function from text to `(samples, rate_hz)` or `(samples, rate_hz, timed_words)`.
    `options` are the stages' own, as {"KIND.NAME": value}; `voice` and `mode` are short for
    "engine.voice" and "generator.mode". `pitch_st`, `pitch_range`, `rate` and `volume_db`
    change the whole voice.
    """

    def __init__(
        self,
        lang: str | Language = "en",
        *,
        focus: Choice = None,
        regressor: Choice = None,
        generator: Choice = None,
        aligner: Choice = None,
        renderer: Choice = None,
        engine: Choice | Callable[[str], Any] = None,
        detector: Choice = None,
        tones: Choice = None,
        voice: str | PathLike[str] | None = None,
        mode: str | None = None,
        pitch_st: float = 0.0,
        pitch_range: float = 1.0,
        rate: float = 1.0,
        volume_db: float = 0.0,
        options: Mapping[str, object] | None = None,
        registry: Registry | None = None,
    ) -> None:
        #: The keywords that make this front end again, as in another process.
        self.settings: dict[str, Any] = {
            name: value for name, value in locals().items() if name != "self" and value is not None
        }
        self.voice_control = self._control()
        if not isinstance(voice, str | PathLike | None):
            raise ProsodyError(
                f"voice must be a name or a path, not a {type(voice).__name__}; "
                "give a loaded voice's speaking function as engine="
            )
        if callable(engine) and not hasattr(engine, "speak"):
            engine = FunctionEngine(engine)
        chosen = {
            "language": lang,
            "focus": focus,
            "regressor": regressor,
            "generator": generator,
            "aligner": aligner,
            "renderer": renderer,
            "engine": engine,
            "detector": detector,
            "tones": tones,
        }
        short = {"engine.voice": voice and str(voice), "generator.mode": mode}
        self.stages = Stages(
            registry or Registry(),
            {kind: value for kind, value in chosen.items() if value is not None},
            {key: value for key, value in short.items() if value is not None} | dict(options or {}),
        )

    @property
    def language(self) -> Language:
        return self.stages.language

    def stage(self, kind: str) -> Any:
        """The chosen stage of a kind, such as "aligner"."""
        return self.stages.get(kind)

    def replace(self, **controls: float) -> "Frontend":
        """This front end with other whole-voice controls. The two share their loaded stages."""
        if unknown := set(controls) - set(_CONTROLS):
            raise ProsodyError(f"cannot replace {unknown.pop()} (only {', '.join(_CONTROLS)})")
        other = copy.copy(self)
        other.settings = self.settings | controls
        other.voice_control = other._control()
        return other

    # Text

    def plan(self, text: Text, context: Preceding = None) -> Plan:
        """Plan plain text, Markdown or SSML. `context` is the preceding text or result."""
        return Plan(tuple(self.sentences(text, context)))

    def sentences(self, text: Text, context: Preceding = None) -> Iterator[Sentence]:
        """The plan, one sentence at a time."""
        if isinstance(text, Plan):
            check_plan(text)
            return iter(text.sentences)
        context = self.context(context)
        if isinstance(text, str) and not (context.sentences or ssml.is_ssml(text)):
            self.stages.check_text(text[:MAX_TEXT_CHARACTERS])
        return _some(self._planned([(text, "paragraph")], context))

    def replan(self, sentence: Sentence, context: Context) -> Sentence:
        """Plan a sentence again, as after a change to its words' marks."""
        return pipeline.plan(self.stages, sentence, context)

    def context(self, preceding: Preceding) -> Context:
        """What `preceding` leaves for the next sentence."""
        if isinstance(preceding, Speech):
            return preceding.context
        if isinstance(preceding, Context):
            return preceding
        if isinstance(preceding, Plan):
            sentences: Iterable[Sentence] = preceding.sentences
        elif preceding is None or isinstance(preceding, str):
            text = preceding or ""
            text = text if ssml.is_ssml(text) else text[-CONTEXT_CHARACTERS:]
            sentences = self._planned([(text, "paragraph")], Context())
        else:
            kind = type(preceding).__name__
            raise ProsodyError(f"context must be text, a Plan or a Speech, not {kind}")
        context = Context()
        for sentence in sentences:
            context = context.after(sentence)
        return context

    def _planned(
        self, texts: Iterable[tuple[str, Opening]], context: Context
    ) -> Iterator[Sentence]:
        for text, opens in texts:
            if not isinstance(text, str):
                raise ProsodyError(f"the text must be a str or a Plan, not {type(text).__name__}")
            if len(text) > MAX_TEXT_CHARACTERS:
                raise ProsodyError(
                    f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters"
                )
            # What follows a context carries on its paragraph, unless it starts with a blank line.
            if opens == "paragraph" and context.sentences and not streaming.BLANK.match(text):
                opens = "sentence"
            if ssml.is_ssml(text):
                runs: Iterable[script.Run] = ssml.parse(text, self.stages.for_language, opens)
            else:
                runs = markup.parse(text, opens)
            for sentence in script.sentences(runs, self.stages.for_language):
                sentence = self.replan(sentence, context)
                context = context.after(sentence)
                yield sentence

    # Speech from an engine

    def say(self, text: Text, context: Preceding = None) -> Speech:
        """Speak a text, or a plan just as it stands."""
        if not isinstance(text, str | Plan):
            return join(self.stream(text, context))
        return join(speech for _, speech in self.spoken(text, context))

    def stream(self, text: Text | Iterable[str], context: Preceding = None) -> Iterator[Speech]:
        """Yield each sentence's speech. Pieces of text are taken only as they are needed."""
        context = self.context(context)
        if isinstance(text, Iterable) and not isinstance(text, str | bytes):
            sentences = _some(self._planned(streaming.complete(text, self.stages.split), context))
        else:
            sentences = self.sentences(text, context)
        results = self.read(map(self.synthesise, sentences), context, isinstance(text, Plan))
        return (speech for _, speech in results)

    def spoken(self, text: Text, context: Preceding = None) -> Generator[tuple[Utterance, Speech]]:
        """Each sentence as the engine said it, and edited. A long text takes two threads."""
        context, as_planned = self.context(context), isinstance(text, Plan)
        utterances = (self.synthesise(sentence) for sentence in self.sentences(text, context))
        # A caller's own function or object may depend on its thread, as torch's modes do.
        threaded = characters(text) > LONG_CHARACTERS and isinstance(
            self.stages.choice("engine"), str
        )
        with closing(ahead(utterances, threaded)) as said:
            yield from self.read(said, context, as_planned)

    def read(
        self, utterances: Iterable[Utterance], context: Context, as_planned: bool = False
    ) -> Iterator[tuple[Utterance, Speech]]:
        """Edit an engine's sentences as one reading."""
        voice = self.voice_control
        return pipeline.read(self.stages, utterances, context, voice, as_planned=as_planned)

    def synthesise(self, sentence: Sentence) -> Utterance:
        """The engine's own reading of a sentence, timed and tracked."""
        return pipeline.synthesise(self.stages, sentence)

    def realise(self, utterance: Utterance, context: Context, recorded: bool = True) -> Speech:
        """Edit one sentence. A `recorded` one keeps its pauses, ending and accents."""
        return pipeline.realise(
            self.stages, utterance, context, self.voice_control, recorded=recorded, as_planned=False
        )

    # Speech from a recording

    def apply(
        self,
        samples: ArrayLike,
        rate_hz: int,
        text: Text,
        context: Preceding = None,
        *,
        timing: Timing | None = None,
    ) -> Speech:
        """Give a recording the prosody of its text. A `timing` takes the aligner's place."""
        audio, context = as_audio(samples, rate_hz), self.context(context)
        pieces, long = self.pieces(audio, text, context, timing), audio.duration_s > MAX_UTTERANCE_S
        results = self.edited(pieces, context, as_planned=isinstance(text, Plan), long=long)
        return join(speech for _, speech in results)

    def align(self, samples: ArrayLike, rate_hz: int, text: Text) -> Speech:
        """The recording unchanged, with the times of its words."""
        found = self.pieces(as_audio(samples, rate_hz), text)
        speech = join(piece.unchanged(Context()) for piece in found)
        return dataclasses.replace(speech, context=self.context(speech.plan))

    def listen(
        self, samples: ArrayLike, rate_hz: int, text: Text, timing: Timing | None = None
    ) -> Iterator[Utterance]:
        """Each sentence that the recording says, timed and tracked."""
        found = self.pieces(as_audio(samples, rate_hz), text, None, timing)
        return filter(None, map(self.measure, found))

    def edited(
        self, pieces: Iterator[Piece], context: Context, *, as_planned: bool, long: bool
    ) -> Generator[tuple[Piece, Speech]]:
        """Each piece of a recording, before and after. A `long` one takes two threads."""
        voice = self.voice_control
        return pipeline.edit(self.stages, pieces, context, voice, as_planned=as_planned, long=long)

    def pieces(
        self,
        audio: Audio,
        text: Text,
        context: Preceding = None,
        timing: Timing | None = None,
        *,
        progress: bool = False,
    ) -> Iterator[Piece]:
        """Cut a recording into its sentences and whatever lies between them."""
        found = pipeline.find(self.stages, audio, self.sentences(text, context), timing)
        if progress and audio.duration_s > MAX_UTTERANCE_S:
            return shown(found, audio.duration_s, "s of audio", lambda p: p.audio.duration_s)
        return found

    def measure(self, piece: Piece) -> Utterance | None:
        """Track a piece's pitch; None if it is not a sentence to edit."""
        return pipeline.measure(self.stages, piece)

    def _control(self) -> Control:
        control = Control(0, 0, **{name: self.settings[name] for name in _CONTROLS})
        try:
            sentence_checks.check_control(control, 1)
        except (ValueError, TypeError) as error:
            raise ProsodyError(f"bad voice control: {error}") from error
        return control


_CONTROLS = ("pitch_st", "pitch_range", "rate", "volume_db")


def characters(text: Text) -> int:
    return sum(len(s.text) for s in text.sentences) if isinstance(text, Plan) else len(text)


def _some(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    first = next(sentences, None)
    if first is None:
        raise ProsodyError("the text is empty: it has no words to speak")
    yield first
    yield from sentences
