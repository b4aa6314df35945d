"""One request's text, spoken a sentence at a time by the voices that the server was given."""

import warnings
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.core.sentence import Context, Pitched, Sentence
from prosodyfe.core.utterance import Speech, Utterance
from prosodyfe.frontend import Frontend
from prosodyfe.pipeline import silence
from prosodyfe.pipeline.rendering import Shaped
from prosodyfe.pipeline.turns import Preceding
from prosodyfe.server.encoding import RATE_HZ
from prosodyfe.server.errors import Refusal, log
from prosodyfe.server.voices import Voices, speakers
from prosodyfe.text import markdown
from prosodyfe.text.incremental import Splitter
from prosodyfe.text.pieces import Piece

# Set by hand, far above real use. All else that a reply costs is bounded by its characters.
MAX_PAUSES_S, MAX_SENTENCE_PAUSES_S = 3600, 300


class Reading:
    """A text may be analysed ahead, while there is a status line for its errors and warnings.

    It is planned and spoken a sentence at a time, and no audio is kept between them.
    """

    def __init__(
        self,
        voices: Voices,
        voice: Frontend,
        context: Preceding,
        speed: float = 1.0,
        speaker: str = "",
    ) -> None:
        self._voices, self.voice, self._speed, self._speaker = voices, voice, speed, speaker
        self._pipeline = voices.pipeline(voice, speed)
        try:
            self.analysed = self._pipeline.context(context)  # What the text so far leaves,
        except PluginError:
            raise
        except ProsodyError as error:
            raise Refusal(400, str(error), "context") from error
        self._context = self.analysed  # and what the speech so far does.
        self._pitched = {voice: self._context.pitched}  # Each voice keeps to its own register.
        self._splitter = Splitter(self._pipeline.stages.split)
        self._coming: Iterator[Sentence] = iter(())
        self._silence: list[Audio] = []
        self._has_words, self._pauses_s = False, 0.0
        self.sentences: deque[tuple[Frontend, Sentence]] = deque()  # Analysed, and not yet spoken.

    @property
    def pitched(self) -> tuple[Pitched, ...]:
        return self._pitched[self.voice]

    def read(self, text: str) -> None:
        """Take a whole text."""
        self._coming = self._pipeline.analyse(text, self.analysed)

    def read_piece(self, piece: Piece, last: bool) -> None:
        """Take more of a text, once all that came before has been analysed."""
        parts = self._splitter.push(piece) + (self._splitter.end() if last else [])
        self._coming = self._pipeline.analyse_parts(parts, bool(self.analysed.sentences))
        if last and not self._has_words:
            self._coming = silence.non_empty(self._coming, lambda: self._splitter.start)

    def analyse_next(self) -> bool:
        """Analyse one more sentence. False if there was none."""
        try:
            sentence = next(self._coming, None)
        except silence.NoWords as error:
            # Apps send whatever lies between two sentences, such as "* * *", and stop at an error.
            warnings.warn("the input has no words to speak", ProsodyWarning, stacklevel=2)
            self._silence.append(self._silence_for(error))
            if markdown.ends_scene(error.text):
                self.analysed = self._context = Context()
            return False
        if sentence is None:
            return False
        self._count_pauses(sentence)
        self.sentences.append(self._with_voice(sentence))
        self._has_words, self.analysed = True, self.analysed.after(sentence)
        return True

    def speak_next(self) -> list[tuple[Utterance, Speech]]:
        """The next sentence, in its voices: as each said it, and as it was then edited."""
        with _blaming_the_voice():
            return [(shaped.utterance, shaped.render()) for shaped in self._shaped()]

    def audio(self) -> Generator[Audio]:
        """All that has been read and not yet spoken, in blocks as the voice makes them."""
        while self.sentences or self.analyse_next():
            with _blaming_the_voice():
                for shaped in self._shaped():
                    # No block is held here, as the wait for a client may be long.
                    yield from map(attrgetter("audio"), shaped.blocks())
        if self._silence:
            yield self._silence.pop()

    def _shaped(self) -> Iterator[Shaped]:
        voice, sentence = self.sentences.popleft()
        pipeline = self._voices.pipeline(voice, self._speed)
        self._context = replace(self._context, pitched=self._pitched.get(voice, ()))
        for part in pipeline.in_voices([pipeline.plan_sentence(sentence, self._context)]):
            if voice is self.voice and not part.voice:
                part = replace(part, voice=self._speaker)
            utterance = pipeline.draft(part)
            shaped = pipeline.shape(utterance, self._context, recorded=False, as_planned=False)
            self._context, self._pitched[voice] = shaped.context, shaped.context.pitched
            yield shaped

    def _with_voice(self, sentence: Sentence) -> tuple[Frontend, Sentence]:
        """An engine would load any voice that SSML names, so only its own speakers reach it."""
        asked = self._voices.find(sentence.voice) if sentence.voice else None
        voice = self._voices.speaking(sentence.lang, asked or self.voice, self.voice)
        if voice is not asked and sentence.voice:
            if sentence.voice in speakers(voice):
                return voice, sentence
            note = f"this server has no voice {sentence.voice!r:.40} for '{sentence.lang}'"
            warnings.warn(note, ProsodyWarning, stacklevel=2)
        return voice, replace(sentence, voice="")

    def _silence_for(self, error: silence.NoWords) -> Audio:
        try:
            duration_s = error.speech(self._pipeline.stages, self.analysed).audio.duration_s
        except silence.NoWords:  # It is blank.
            duration_s = silence.MIN_SILENCE_S
        return Audio(np.zeros(round(round(duration_s, 3) * RATE_HZ), np.float32), RATE_HZ)

    def _count_pauses(self, sentence: Sentence) -> None:
        asked_s = (sentence.pause_before_s or 0) + sum(w.pause_s or 0 for w in sentence.words)
        self._pauses_s += asked_s
        if self._pauses_s > MAX_PAUSES_S or asked_s > MAX_SENTENCE_PAUSES_S:
            raise ProsodyError(
                f"the pauses are over the limit of {MAX_PAUSES_S} s in all, "
                f"or {MAX_SENTENCE_PAUSES_S} s in one sentence"
            )


@contextmanager
def _blaming_the_voice() -> Iterator[None]:
    try:
        yield
    except PluginError:
        raise
    except ProsodyError as error:  # The text was good, and the message may name an upstream.
        log.error("%s", error)
        raise Refusal(502, "the voice failed; the server's log has the cause") from error
