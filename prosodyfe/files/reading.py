"""Reading a text file, in whatever encoding it was saved, and opening a book's file."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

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
    with open_book(path, encoding) as file:
        return file.text


@dataclass(frozen=True)
class BookFile:
    """An open file, as a reader of books is given it.

    >>> import io
    >>> file = BookFile("away.txt", io.BytesIO("Café".encode("cp1252")), "cp1252")
    >>> file.head(3), file.text
    (b'Caf', 'Café')
    """

    name: str  # For its suffix, and for messages.
    stream: BinaryIO  # It can seek, and may be at any position.
    encoding: str | None = None  # The user's choice, if any.
    keep: frozenset[str] = frozenset()  # What to read that is usually left out: "page-numbers".

    def head(self, size: int) -> bytes:
        """The first bytes."""
        self.stream.seek(0)
        return self.stream.read(size)

    @cached_property
    def text(self) -> str:
        """All of it, decoded. Every kind of line end becomes "\\n"."""
        import chardet

        content = _within_limit(self.name, self.head(MAX_TEXT_BYTES + 1))
        encoding = self.encoding
        if not encoding:
            found = chardet.detect(
                content, max_bytes=MAX_TEXT_BYTES, include_encodings=_ENCODINGS, compat_names=False
            )
            encoding = found["encoding"] or "utf-8"  # It names none for text with control codes.
        try:
            return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise ProsodyError(f"{self.name} is not a text file in {encoding}: {error}") from error


@contextmanager
def open_book(
    path: StrPath, encoding: str | None = None, keep: Iterable[str] = ()
) -> Iterator[BookFile]:
    """Open a file, or standard input for "-". A stream is read into memory."""
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
            if not is_file(path):
                stream = io.BytesIO(_within_limit(path, stream.read(MAX_TEXT_BYTES + 1)))
        except OSError as error:
            raise ProsodyError(f"cannot read {path}: {error.strerror}") from error
        yield BookFile(str(path), stream, encoding, frozenset(keep))


def _within_limit(path: StrPath, content: bytes) -> bytes:
    if len(content) > MAX_TEXT_BYTES:
        raise ProsodyError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
    return content
