"""What each kind of plugin must provide. One stage object may be called from many threads.

A stage is made by calling its factory with the user's options as keywords, checked against the
factory's annotations. A factory with a `language` parameter is given the `Language` there.
A stage need not inherit from its protocol. What it may offer besides is in `abilities`.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

from prosodyfe.core.audio import Audio, Track
from prosodyfe.core.book import Book
from prosodyfe.core.sentence import Context, F0Stats, Sentence, Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.units import Floats
from prosodyfe.core.utterance import Edit, Utterance
from prosodyfe.files.reading import BookFile
from prosodyfe.host.intonation import FocusStyle, Intonation


class Language(Protocol):
    """A language's text analysis, and its prosody as data.

    Its class may have `tags`, the BCP 47 tags that it speaks besides its code. It may also be a
    `TextChecker`, `WordDivider`, `SayAsExpander`, `EngineTextWriter` or `SyllableInventory`.

    >>> Frontend("en").language.analyse("It cost $5.").words[2].spoken
    'five dollars'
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
    """Predicts from text which words are accented, in focus or deaccented."""

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        """Set each word's `prominence`, `focus`, `reduction` and `reason`."""


class Regressor(Protocol):
    """Predicts a sentence's F0 statistics from its text and the sentences before it."""

    def predict(self, sentence: Sentence, context: Context) -> F0Stats:
        """The F0 statistics that the sentence should have."""

    def correct(self, sentence: Sentence, heard: F0Stats, context: Context) -> F0Stats:
        """The statistics to render, given the voice's own. Both are in semitones above 1 Hz."""


class Generator(Protocol):
    """Generates a sentence's F0 contour, durations and level. It may be a `ModalGenerator`."""

    def generate(self, utterance: Utterance) -> Edit:
        """The edit that realises the sentence's focus and type."""


class Aligner(Protocol):
    """Forced alignment: the times of known words in audio.

    It may also be a `PartialAligner`, `CoarseAligner`, `UncheckedAligner` or `SyllableRecogniser`.
    """

    def align(self, audio: Audio, words: Sequence[Word]) -> Timing:
        """Time the words, or raise `MismatchError` if the audio does not say them."""


@runtime_checkable
class Tracker(Protocol):
    """Estimates F0 and level.

    >>> track = Frontend().stage("tracker").track(testing.utterance("banana", f0_hz=120).audio)
    >>> round(track.f0_hz[100].item())
    120
    """

    def track(self, audio: Audio) -> Track:
        """Arrays of shape (`frame_count(audio.duration_s)`,), with 0 Hz where unvoiced."""


class Renderer(Protocol):
    """Applies an edit to audio. One that is also a `Tracker` tracks, unless another is chosen."""

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        """Keep the rate and channels. The result lasts `edit.output_s(audio.duration_s)`."""


class Engine(Protocol):
    """A text-to-speech engine. It may be a `FaithfulEngine` or an `EditingEngine`."""

    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        """Say `sentence.spoken`. Without a timing, the host runs the aligner."""


class FocusDetector(Protocol):
    """Detects from audio which word a speaker put in focus."""

    def detect(self, utterance: Utterance) -> Floats:
        """Of shape (words,): the probability that each is the one the speaker stressed."""


class ToneRecogniser(Protocol):
    """Recognises lexical tones from audio."""

    def recognise(self, utterance: Utterance) -> Floats:
        """Probabilities of shape (syllables, tones), tone 1 first, blind to the text's tones."""


class Reader(Protocol):
    """Reads one file format of books. It may be an `OverlayWriter`."""

    def recognises(self, file: BookFile) -> bool:
        """Whether the file is in this format, even if it is damaged. It is asked of every file."""

    def read(self, file: BookFile) -> Book:
        """The whole book, with its front and back matter as chapters of those kinds."""


KINDS: Mapping[str, type] = {
    "language": Language,
    "focus": FocusPredictor,
    "regressor": Regressor,
    "generator": Generator,
    "aligner": Aligner,
    "tracker": Tracker,
    "renderer": Renderer,
    "engine": Engine,
    "detector": FocusDetector,
    "tones": ToneRecogniser,
    "reader": Reader,
}


def members(protocol: type) -> list[str]:
    return [name for name in vars(protocol) if not name.startswith("_")]


def implements(stage: object, protocol: type) -> bool:
    """Whether a stage, or its class, has a protocol's members.

    `isinstance` is slow on Python 3.11, and from 3.12 misses the members that a wrapper forwards.
    """
    return all(getattr(stage, name, None) is not None for name in members(protocol))
