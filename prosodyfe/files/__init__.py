"""Reading text, and writing files whole or not at all. The path "-" is a standard stream."""

from prosodyfe.files.changes import (
    WAIT_S,
    Change,
    atomic_path,
    finish_change,
    relative_to,
    together,
    write_text,
)
from prosodyfe.files.claims import hidden_beside
from prosodyfe.files.reading import MAX_TEXT_BYTES, StrPath, is_file, read_text

__all__ = [
    "MAX_TEXT_BYTES",
    "WAIT_S",
    "Change",
    "StrPath",
    "atomic_path",
    "finish_change",
    "hidden_beside",
    "is_file",
    "read_text",
    "relative_to",
    "together",
    "write_text",
]
