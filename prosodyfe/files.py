"""Reading text, and writing any file whole or not at all. The path "-" is a standard stream."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prosodyfe.errors import ProsodyError

StrPath = str | os.PathLike[str]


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
    """Read a text file, or standard input for "-"."""
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise ProsodyError(f"cannot read {path}: {error.strerror}") from error
    return content.decode(encoding or "utf-8-sig")
