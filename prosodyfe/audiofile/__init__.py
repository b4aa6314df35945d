"""Audio in and out: arrays, whole files, and files of any length a block at a time."""

from prosodyfe.audiofile.arrays import as_audio
from prosodyfe.audiofile.reading import Source, local_path, open_audio, read_audio
from prosodyfe.audiofile.writing import SUFFIXES, audio_writer, check_suffix, overshoot, write_audio

__all__ = [
    "SUFFIXES",
    "Source",
    "as_audio",
    "audio_writer",
    "check_suffix",
    "local_path",
    "open_audio",
    "overshoot",
    "read_audio",
    "write_audio",
]
