"""Jobs of any length, from file to file."""

from prosodyfe.chapter.job import align_file, apply_file, say_file
from prosodyfe.chapter.redoing import redo_file
from prosodyfe.chapter.report import Passage, Report
from prosodyfe.chapter.work import file_digest, fingerprint

__all__ = [
    "Passage",
    "Report",
    "align_file",
    "apply_file",
    "file_digest",
    "fingerprint",
    "redo_file",
    "say_file",
]
