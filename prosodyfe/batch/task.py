"""What a worker does with one item, wherever it runs."""

import json
import pickle
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from prosodyfe.audiofile.lazy import lazy_audio
from prosodyfe.batch.notices import recorded_warnings
from prosodyfe.core.errors import ProsodyError
from prosodyfe.files import WAIT_S, Change, together, write_text
from prosodyfe.files.paths import report_path
from prosodyfe.frontend import Frontend
from prosodyfe.tasks.longform import apply_file, file_digest, fingerprint
from prosodyfe.tasks.longform.checkpoint import digest, discard_work
from prosodyfe.tasks.longform.settings import without_secrets


@dataclass(frozen=True)
class Outcome:
    state: Literal["made", "kept", "edited"]
    warnings: list[str]


@dataclass(frozen=True)
class _Stamp:
    """What an item's files were made from, their checksums by name, and what was not honoured."""

    key: str = ""
    files: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    """Paths are absolute."""

    __name__ = "prosodyfe"  # Dask learns how long tasks take, and balances them, by this name.

    id: str
    run: str  # Workers outlive a run, and a model's file may change between two.
    settings: bytes  # Pickled by this run, as everything that goes to a worker is.
    source: Path
    text: str
    output: Path
    timings: Path | None
    stamp: Path

    @property
    def files(self) -> list[Path]:
        """All that it may write. They change together."""
        paths = self.output, self.timings, Path(report_path(self.output)), self.stamp
        return [path for path in paths if path]

    def __call__(self) -> Outcome:
        frontend, made_by = _loaded(self.run, self.settings)
        try:
            for path in (self.output, self.stamp):
                path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ProsodyError(f"cannot write {path.parent}: {error.strerror}") from error
        # It waits, since the workers of a killed run take a moment to end.
        with together("batch", *self.files, wait_s=WAIT_S) as change:
            key, old = digest(made_by, file_digest(self.source), self.text), self._old_stamp()
            made = {self.output.with_name(name): sha256 for name, sha256 in old.files.items()}
            there = [path for path in made if path.exists()]
            changed = [path for path in there if file_digest(path) != made[path]]
            if changed and _is_whole(self.output):
                names = ", ".join(path.name for path in changed)
                note = f"{names} changed after it was made, so the item is kept"
                if key != old.key:
                    note += ", though its input or the settings have changed"
                return Outcome("edited", [f"{note}; remove {self.output.name} to make it again"])
            wanted = {path for path in (self.output, self.timings) if path}
            if key == old.key and not changed and set(there) == set(made) == wanted:
                discard_work(self.output)  # A run may have been killed just before it did so.
                return Outcome("kept", old.warnings)
            return self._make(frontend, change, key, there)

    def _make(self, frontend: Frontend, change: Change, key: str, old: list[Path]) -> Outcome:
        with recorded_warnings() as lines:
            apply_file(frontend, self.source, self.text, self.output, timings_out=self.timings)
        lines = [without_secrets(line, frontend.settings) for line in dict.fromkeys(lines)]
        files = {p.name: file_digest(change.staged(p)) for p in (self.output, self.timings) if p}
        write_text(self.stamp, json.dumps(vars(_Stamp(key, files, lines))))
        # Timings in another format, or a report, would pass for the new audio's.
        for path in [*old, Path(report_path(self.output))] if old else ():
            if path.exists() and not change.staged(path).exists():
                change.remove(path)
        return Outcome("made", lines)

    def _old_stamp(self) -> _Stamp:
        with suppress(OSError, ValueError, TypeError):
            return _Stamp(**json.loads(self.stamp.read_bytes()))
        return _Stamp()


def _is_whole(audio: Path) -> bool:
    try:
        lazy_audio(audio)
    except ProsodyError:
        return False
    return True


@lru_cache(maxsize=2)
def _loaded(run: str, settings: bytes) -> tuple[Frontend, str]:
    frontend = Frontend(**pickle.loads(settings))
    return frontend, fingerprint(frontend)
