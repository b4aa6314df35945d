"""Reading a text file, in whatever encoding it was saved."""

import io
import os
import sys
from contextlib import nullcontext

from prosodyfe.core.errors import ProsodyError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 << 20
# Unicode, and Windows' code pages for the built-in languages. With more to choose from, a single
# short line is often misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs"),
)


def is_file(path: StrPath) -> bool:
    """Whether it is, or will be, an ordinary file and not a stream or a device."""
    return str(path) != "-" and (os.path.isfile(path) or not os.path.exists(path))


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """Read a text file, or standard input for "-". Every kind of line end becomes "\\n"."""
    import chardet

    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise ProsodyError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_TEXT_BYTES:
        raise ProsodyError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
    if not encoding:
        found = chardet.detect(
            content, max_bytes=MAX_TEXT_BYTES, include_encodings=_ENCODINGS, compat_names=False
        )
        encoding = found["encoding"] or "utf-8"  # It names none for text with control codes.
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ProsodyError(f"{path} is not a text file in {encoding}: {error}") from error
