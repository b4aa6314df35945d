"""The public names: all that users and plugins may import, besides `prosodyfe.testing`."""

from . import learning
from ._util.jit import compiled
from .audiofile import read_audio, write_audio
from .core.audio import Audio, Track
from .core.errors import MismatchError, PluginError, ProsodyError, ProsodyWarning, require
from .core.plan import Plan
from .core.sentence import (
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
from .core.timing import Timing
from .core.units import (
    FRAME_S,
    Floats,
    frame_count,
    frame_slice,
    frame_times_s,
    hz_to_st,
    st_to_hz,
)
from .core.utterance import Edit, Example, Speech, Utterance
from .core.validate_text import MAX_SHIFT_ST
from .files.model import Model
from .frontend import Frontend
from .host.hookspecs import hookimpl
from .host.intonation import FocusStyle, Intonation, Template
from .host.protocols import Language
from .host.registry import Registry
from .tasks.detect import detect
from .tasks.export import targets, to_ssml
from .tasks.longform import align_file, apply_file, redo_file, say_file
from .tasks.retune import retune
from .tasks.tones import hear_tones
from .training import train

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
