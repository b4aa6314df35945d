"""What each kind of plugin provides. One stage object may be called from many threads.

A stage is made by calling its factory with the user's options as keywords, checked against the
factory's annotations. A factory with a `language` parameter is given the `Language` there.

A stage that can be fitted also has `train(examples: Sequence[Example]) -> Model`, and takes the
saved file as its `model` option.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from prosodyfe.core.audio import Audio, Track
from prosodyfe.core.sentence import Context, F0Stats, Sentence, Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.units import Floats
from prosodyfe.core.utterance import Edit, Utterance
from prosodyfe.host.intonation import FocusStyle, Intonation


class Language(Protocol):
    """A language's text analysis, and its prosody as data.

    For SSML it may also have `say_as(text, interpret_as, format) -> str | None`, and a class
    attribute `tags`: the BCP 47 tags that it speaks besides its code. With
    `engine_text(sentence, engine_name) -> str` it gives engines other text than `Sentence.spoken`.
    One written without spaces has `divide(sentence, offsets) -> Sentence`, to cut words at marks.
    `check_text(text)` may refuse a whole text that is plainly in another language.
    """

    @property
    def code(self) -> str:
        """The name that it is registered under."""

    @property
    def defaults(self) -> Mapping[str, str]:
        """Stage names by kind, such as {"focus": "svm"}, where the host's do not suit."""

    @property
    def voices(self) -> Mapping[str, str]:
        """The default voice by engine name."""

    @property
    def intonation(self) -> Intonation: ...

    @property
    def focus_style(self) -> FocusStyle: ...

    def split(self, text: str) -> Sequence[int]:
        """The offset at which each sentence of one paragraph starts, the first being 0."""

    def analyse(self, text: str) -> Sentence:
        """Find the words and the type of one sentence. It has no words if none can be spoken."""


class FocusPredictor(Protocol):
    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        """Set each word's `prominence`, `focus`, `reduction` and `reason`."""


class Regressor(Protocol):
    def predict(self, sentence: Sentence, context: Context) -> F0Stats:
        """The F0 statistics that the sentence should have."""

    def correct(self, sentence: Sentence, heard: F0Stats, context: Context) -> F0Stats:
        """The statistics to render, given the voice's own. Both are in semitones above 1 Hz."""


class Generator(Protocol):
    def generate(self, utterance: Utterance) -> Edit:
        """The edit that realises the sentence's focus and type."""


class Aligner(Protocol):
    """For chapters it also needs `spot`, and for tones without a text `find_syllables`.

    With `skim` it finds its place in a whole book quickly.
    """

    def align(self, audio: Audio, words: Sequence[Word]) -> Timing:
        """Time the words, or raise `MismatchError` if the audio does not say them."""


class Renderer(Protocol):
    def track(self, audio: Audio) -> Track: ...

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        """Keep the rate and channels. The result lasts `edit.output_s(audio.duration_s)`."""


class Engine(Protocol):
    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        """Say `sentence.spoken`. Without a timing, the host runs the aligner.

        An engine that never skips or invents a word may set `faithful = True`, to be trusted.
        """


class FocusDetector(Protocol):
    def detect(self, utterance: Utterance) -> Floats:
        """For each word, the probability that it is the one the speaker stressed."""


class ToneRecogniser(Protocol):
    def recognise(self, utterance: Utterance) -> Floats:
        """Probabilities of shape (syllables, tones), tone 1 first, blind to the text's tones."""


KINDS: Mapping[str, type] = {
    "language": Language,
    "focus": FocusPredictor,
    "regressor": Regressor,
    "generator": Generator,
    "aligner": Aligner,
    "renderer": Renderer,
    "engine": Engine,
    "detector": FocusDetector,
    "tones": ToneRecogniser,
}
