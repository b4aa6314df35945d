"""Jobs of any length, from file to file."""

from prosodyfe.tasks.longform.checkpoint import file_digest, fingerprint
from prosodyfe.tasks.longform.jobs import align_file, apply_file
from prosodyfe.tasks.longform.redo import redo_file
from prosodyfe.tasks.longform.report import Passage, Report
from prosodyfe.tasks.longform.say import say_file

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
