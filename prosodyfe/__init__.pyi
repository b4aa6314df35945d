"""The public names: all that users and plugins may import, besides `prosodyfe.testing`."""

from . import learning
from .audiofile import read_audio, write_audio
from .chapter import align_file, apply_file, redo_file, say_file
from .compiling import compiled
from .detection import detect
from .errors import MismatchError, PluginError, ProsodyError, ProsodyWarning, require
from .exports import targets, to_ssml
from .frontend import Frontend
from .hookspecs import hookimpl
from .intonation import FocusStyle, Intonation, Template
from .models import Model
from .plan import Plan
from .registry import Registry
from .retuning import retune
from .sentence import (
    MAX_GUESS,
    MODERATE,
    STRONG,
    VOWELS,
    Context,
    Control,
    F0Stats,
    Pitched,
    Sentence,
    SentenceType,
    Syllable,
    Word,
)
from .sentence_checks import MAX_SHIFT_ST
from .sound import Audio, Edit, Example, Speech, Timing, Track, Utterance
from .stages import Language
from .tonecheck import hear_tones
from .training import train
from .units import (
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
    "MAX_SHIFT_ST",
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
    "compiled",
    "detect",
    "frame_count",
    "frame_slice",
    "frame_times_s",
    "hear_tones",
    "hookimpl",
    "hz_to_st",
    "learning",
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
