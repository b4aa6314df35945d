"""What a worker does with one item, wherever it runs."""

import json
import pickle
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from prosodyfe.chapter import apply_file, file_digest, fingerprint
from prosodyfe.chapter.work import digest
from prosodyfe.errors import ProsodyError
from prosodyfe.files import write_text
from prosodyfe.frontend import Frontend
from prosodyfe.paths import report_path


@dataclass(frozen=True)
class Task:
    """Paths are absolute. The stamp records what the outputs were made from, and what they are."""

    __name__ = "prosodyfe"  # Dask learns how long tasks take, and balances them, by this name.

    id: str
    run: str  # Workers outlive a run, and a model's file may change between two.
    settings: bytes  # Pickled by this run, as everything that goes to a worker is.
    source: Path
    text: str
    output: Path
    timings: Path | None
    stamp: Path

    def __call__(self) -> bool:
        """Make the outputs. False if they were up to date."""
        frontend, made_by = _loaded(self.run, self.settings)
        outputs = [path for path in (self.output, self.timings) if path]
        key = digest(made_by, file_digest(self.source), self.text)

        def stamp() -> dict[str, object]:
            return {"key": key, "files": {path.name: file_digest(path) for path in outputs}}

        with suppress(OSError, ValueError, ProsodyError):
            if json.loads(self.stamp.read_bytes()) == stamp():
                return False
        self.discard()
        for path in (self.output, self.stamp):
            path.parent.mkdir(parents=True, exist_ok=True)
        apply_file(frontend, self.source, self.text, self.output, timings_out=self.timings)
        write_text(self.stamp, json.dumps(stamp()))
        return True

    def discard(self) -> None:
        """Remove an earlier run's results, so that they cannot pass for this one's."""
        with suppress(OSError, ValueError, LookupError):
            names = json.loads(self.stamp.read_bytes())["files"]
            report = Path(report_path(self.output))
            for path in (*map(self.output.with_name, names), report, self.stamp):
                path.unlink(missing_ok=True)


@lru_cache(maxsize=2)
def _loaded(run: str, settings: bytes) -> tuple[Frontend, str]:
    frontend = Frontend(**pickle.loads(settings))
    return frontend, fingerprint(frontend)
