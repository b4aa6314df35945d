"""Reading text, and writing any file whole or not at all. The path "-" is a standard stream."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from prosodyfe.errors import ProsodyError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 << 20
# Unicode, and Windows' code pages for the built-in languages. With more to choose from, a single
# short line is often misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs"),
)


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds.

    A link is written through. A device, a pipe or "-" is sent the finished file.
    """
    try:
        if os.path.isdir(path):
            raise ProsodyError(f"cannot write {path}: it is a folder")
        if str(path) == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            with tempfile.TemporaryDirectory(prefix="prosodyfe-") as folder:
                yield (partial := Path(folder, "partial"))
                _send(partial, path)
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.partial")
        partial.touch()
        try:
            if target.exists():
                shutil.copymode(target, partial)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ProsodyError(f"cannot write {path}: {error.strerror or error}") from error


def _send(finished: Path, path: StrPath) -> None:
    with finished.open("rb") as source:
        if str(path) == "-":
            shutil.copyfileobj(source, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with open(path, "wb") as sink:
                shutil.copyfileobj(source, sink)


def write_text(path: StrPath, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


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
