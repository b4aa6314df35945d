"""What a long job has done so far, kept on disk so that a stopped one can resume."""

import hashlib
import json
import os
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe.errors import MismatchError, ProsodyError
from prosodyfe.files import StrPath, atomic_path
from prosodyfe.frontend import Frontend
from prosodyfe.sentence import Word
from prosodyfe.sound import Audio, Timing


def file_digest(path: StrPath) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ProsodyError(f"cannot read {path}: {error.strerror}") from error


def fingerprint(frontend: Frontend) -> str:
    """Changes with the settings, the files they name, the plugins' code and any library."""

    def describe(value: object) -> object:
        if isinstance(value, dict):
            return {name: describe(item) for name, item in value.items()}
        if isinstance(value, str | os.PathLike):
            return file_digest(value) if os.path.isfile(value) else os.fspath(value)
        # A stage that is given as an object could hold anything, so it never matches.
        return value if isinstance(value, int | float | None) else os.urandom(16).hex()

    def files(module: str) -> list[Path]:
        loaded = sys.modules.get(module)
        folders, own = getattr(loaded, "__path__", ()), getattr(loaded, "__file__", None)
        found = [path for folder in folders for path in Path(folder).rglob("*")]
        return found or ([Path(own)] if own else [])

    modules = {"prosodyfe", *(entry.plugin for entry in frontend.stages.registry.entries)}
    code = sorted(
        (module, path.name, file_digest(path))
        for module in modules
        for path in files(module)
        if path.is_file() and "__pycache__" not in path.parts
    )
    libraries = sorted({f"{found.name} {found.version}" for found in distributions()})
    return digest(describe(frontend.settings), code, libraries)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=vars).encode()).hexdigest()


class Work:
    """Arrays saved by name. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def load(self, name: str) -> dict[str, Any] | None:
        """None if it is missing, or fails its checksum after a power cut."""
        if self._folder:
            damage = OSError, EOFError, ValueError, zipfile.BadZipFile
            with suppress(*damage), (self._folder / f"{name}.npz").open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        return None

    def save(self, name: str, **arrays: Any) -> None:
        if self._folder:
            partial = self._folder / f"{name}.partial"
            try:
                with partial.open("wb") as file:
                    np.savez(file, **arrays)
                partial.replace(partial.with_suffix(".npz"))
            except OSError as error:
                raise ProsodyError(
                    f"cannot write {self._folder.parent}: {error.strerror}; "
                    "the work so far is kept there, and the same command resumes it"
                ) from error

    @contextmanager
    def staged(self, output: StrPath) -> Iterator[StrPath]:
        """Where to write `output`, so that what a killed job leaves half done is swept up later."""
        if not self._folder:
            yield output
            return
        yield (staged := self._folder / Path(output).name)
        with atomic_path(output) as partial:
            shutil.copymode(partial, staged)
            staged.replace(partial)


@contextmanager
def resumable(output: StrPath, key: str) -> Iterator[Work]:
    """The work for `key`, in a folder beside `output` that stays only if the job is cut short."""
    target = Path(os.path.realpath(output))
    root = target.with_name(f".{target.name[:200]}.work")
    try:
        (root / key).mkdir(parents=True, exist_ok=True)
        for stale in root.iterdir():
            if stale.name != key:
                shutil.rmtree(stale)
        for partial in (root / key).glob("*.partial"):
            partial.unlink()
    except OSError as error:
        raise ProsodyError(f"cannot write {root}: {error.strerror}") from error
    try:
        yield Work(root / key)
    except MismatchError:
        shutil.rmtree(root, ignore_errors=True)
        raise
    shutil.rmtree(root, ignore_errors=True)


class Remembering:
    """An aligner whose answers are saved, so that a resumed job finds the same pieces at once."""

    def __init__(self, aligner: Any, work: Work) -> None:
        self._aligner, self._work, self._calls = aligner, work, 0

    def spot(self, audio: Audio, words: Sequence[Word]) -> Timing:
        self._calls += 1
        if saved := self._work.load(f"window-{self._calls}"):
            return Timing(**saved)
        timing: Timing = self._aligner.spot(audio, words)
        self._work.save(f"window-{self._calls}", **vars(timing))
        return timing
