"""Timing files in and out, and Praat's PitchTier."""

from prosodyfe.timingfile.matching import match_timings
from prosodyfe.timingfile.praat import read_pitch_tier, write_pitch_tier
from prosodyfe.timingfile.reading import FileWord, read_timings
from prosodyfe.timingfile.writing import SUFFIXES, check_suffix, write_timings

__all__ = [
    "SUFFIXES",
    "FileWord",
    "check_suffix",
    "match_timings",
    "read_pitch_tier",
    "read_timings",
    "write_pitch_tier",
    "write_timings",
]
