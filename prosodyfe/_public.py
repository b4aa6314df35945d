"""The public names: all that users and plugins may import, besides `prosodyfe.testing`."""

from prosodyfe.audiofile import read_audio, write_audio
from prosodyfe.chapter import align_file, apply_file, redo_file
from prosodyfe.detection import detect
from prosodyfe.errors import MismatchError, PluginError, ProsodyError, ProsodyWarning, require
from prosodyfe.exports import targets, to_ssml
from prosodyfe.frontend import Frontend
from prosodyfe.hookspecs import hookimpl
from prosodyfe.intonation import FocusStyle, Intonation, Template
from prosodyfe.models import Model
from prosodyfe.plan import (
    MAX_GUESS,
    MODERATE,
    STRONG,
    VOWELS,
    Context,
    Control,
    F0Stats,
    Pitched,
    Plan,
    Sentence,
    SentenceType,
    Syllable,
    Word,
)
from prosodyfe.reading import say_file
from prosodyfe.registry import Registry
from prosodyfe.retuning import retune
from prosodyfe.sound import Audio, Edit, Example, Speech, Timing, Track, Utterance
from prosodyfe.stages import Language
from prosodyfe.tonecheck import hear_tones
from prosodyfe.training import train
from prosodyfe.units import (
    FRAME_S,
    Floats,
    frame_count,
    frame_slice,
    frame_times_s,
    hz_to_st,
    st_to_hz,
)

__all__ = [
    "FRAME_S",
    "MAX_GUESS",
    "MODERATE",
    "STRONG",
    "VOWELS",
    "Audio",
    "Context",
    "Control",
    "Edit",
    "Example",
    "F0Stats",
    "Floats",
    "FocusStyle",
    "Frontend",
    "Intonation",
    "Language",
    "MismatchError",
    "Model",
    "Pitched",
    "Plan",
    "PluginError",
    "ProsodyError",
    "ProsodyWarning",
    "Registry",
    "Sentence",
    "SentenceType",
    "Speech",
    "Syllable",
    "Template",
    "Timing",
    "Track",
    "Utterance",
    "Word",
    "align_file",
    "apply_file",
    "detect",
    "frame_count",
    "frame_slice",
    "frame_times_s",
    "hear_tones",
    "hookimpl",
    "hz_to_st",
    "read_audio",
    "redo_file",
    "require",
    "retune",
    "say_file",
    "st_to_hz",
    "targets",
    "to_ssml",
    "train",
    "write_audio",
]
