"""What a long job has done so far, kept on disk so that a stopped one can resume."""

import hashlib
import json
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.draft import Rendition
from prosodyfe.core.errors import MismatchError, ProsodyError
from prosodyfe.core.sentence import Sentence, Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Edit
from prosodyfe.files import Change, StrPath, hidden_beside
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.host.cache import Cache, Spoken
from prosodyfe.pipeline.runner import Pipeline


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

    registry = pipeline_of(frontend).stages.registry
    modules = {"prosodyfe", *(entry.plugin for entry in registry.entries)}
    code = sorted(
        (module, path.name, file_digest(path))
        for module in modules
        for path in files(module)
        if path.is_file() and "__pycache__" not in path.parts
    )
    libraries = sorted({f"{found.name} {found.version}" for found in distributions()})
    return digest(describe(frontend.settings), code, libraries)


def digest(*values: object) -> str:
    def plain(value: Any) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return [getattr(value, field.name) for field in fields(value)]

    return hashlib.sha256(json.dumps(values, sort_keys=True, default=plain).encode()).hexdigest()


@contextmanager
def resumable(
    frontend: Frontend, change: Change, output: StrPath, *inputs: object, renders: bool
) -> Iterator[Pipeline]:
    """The front end's pipeline, saving its slow work beside `output`, until `change` is committed.

    Work that was done with other settings, code or `inputs` is swept away.
    """
    root = _root(output)
    folder = root / digest(fingerprint(frontend), *inputs)
    discard_work(output, keep=folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ProsodyError(f"cannot write {root}: {error.strerror}") from error
    change.after_commit.append(lambda: discard_work(output))
    try:
        yield pipeline_of(frontend).with_cache(DiskCache(folder, renders))
    except MismatchError:
        discard_work(output)
        raise
    except KeyboardInterrupt as stop:
        stop.add_note("the same command resumes the job")
        raise
    except _DiskError as error:
        raise ProsodyError(
            f"cannot write {root}: {error}; "
            "the work so far is kept there, and the same command resumes it"
        ) from error
    finally:
        with suppress(OSError):  # A job that failed before any work leaves nothing.
            folder.rmdir()
            root.rmdir()


def discard_work(output: StrPath, keep: Path | None = None) -> None:
    """Remove the saved work for a locked output, and nothing else that is in its folder."""
    root = _root(output)
    with suppress(OSError):
        for folder in list(root.iterdir()):
            if folder != keep and re.fullmatch("[0-9a-f]{64}", folder.name):
                shutil.rmtree(folder, ignore_errors=True)
        root.rmdir()


def _root(output: StrPath) -> Path:
    return hidden_beside(Path(os.path.realpath(output)), "work")


class _DiskError(Exception):
    """Not a `ProsodyError`, which would be taken for the failure of one sentence."""


class DiskCache(Cache):
    """Stores each result in `folder`, by a digest of its inputs; renderings only if `renders`."""

    def __init__(self, folder: Path, renders: bool) -> None:
        self._folder, self._renders = folder, renders

    def speech(self, sentence: Sentence, compute: Callable[[], Spoken]) -> Spoken:
        def arrays() -> Sequence[Any]:
            audio, timing = compute()
            return audio.samples, audio.rate_hz, *(vars(timing).values() if timing else ())

        samples, rate_hz, *times_s = self._cached(arrays, "speak", sentence)
        return Audio(samples, int(rate_hz)), Timing(*times_s) if times_s else None

    def rendition(
        self, sentence: Sentence, edit: Edit, compute: Callable[[], Rendition]
    ) -> Rendition:
        def arrays() -> Sequence[Any]:
            said = compute()
            parts = said.audio, said.timing, said.remainder
            return [value for part in parts for value in vars(part).values()]

        samples, rate_hz, *rest = self._cached(arrays, "rendition", sentence, edit)
        return Rendition(Audio(samples, int(rate_hz)), Timing(*rest[:3]), Edit(*rest[3:]))

    def timing(self, audio: Audio, words: Sequence[Word], compute: Callable[[], Timing]) -> Timing:
        spoken = [word.spoken for word in words]
        return Timing(*self._cached(lambda: [*vars(compute()).values()], "time", audio, spoken))

    def rendering(self, audio: Audio, edit: Edit, compute: Callable[[], Audio]) -> Audio:
        if not self._renders:
            return compute()
        (samples,) = self._cached(lambda: [compute().samples], "render", audio, edit)
        return Audio(samples, audio.rate_hz)

    def _cached(
        self, compute: Callable[[], Sequence[Any]], kind: str, *inputs: object
    ) -> Sequence[Any]:
        path = self._folder / f"{kind}-{digest(*inputs)[:32]}.npz"
        # It may be missing, or fail its checksum after a power cut.
        with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), path.open("rb") as file:
            return [*np.load(file, allow_pickle=False).values()]
        # Not `atomic_path`: the output's lock covers these, and they are not worth a sync each.
        arrays, partial = compute(), path.with_suffix(".partial")
        try:
            with partial.open("wb") as file:
                np.savez(file, *arrays)
            partial.replace(path)
        except OSError as error:
            raise _DiskError(error.strerror) from error
        return arrays
