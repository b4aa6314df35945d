"""The files that a job reads and writes."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prosodyfe.core.errors import ProsodyError
from prosodyfe.files import StrPath, is_file, relative_to


def report_path(output: StrPath) -> str:
    return f"{os.fspath(output)}.report.json"


def check_inputs(inputs: Sequence[StrPath | None]) -> None:
    if sum(str(path) == "-" for path in inputs) > 1:
        raise ProsodyError("only one input can come from standard input (-)")


def check_outputs(outputs: Sequence[StrPath | None], inputs: Sequence[StrPath | None]) -> None:
    """Refuse, before any work, an output that would overwrite another file."""
    taken = [path for path in inputs if path and is_file(path)]
    for path in filter(None, outputs):
        if any(same_file(path, other) for other in taken):
            raise ProsodyError(f"cannot write {path}: this job also uses it; give another name")
        taken += [path] if is_file(path) or str(path) == "-" else []


def same_file(path: StrPath, other: StrPath) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return os.path.samefile(path, other)
    return os.path.realpath(path) == os.path.realpath(other)


def relative(path: StrPath | None, report: StrPath) -> str | None:
    if not path or not is_file(path):
        return None
    return relative_to(os.path.realpath(path), Path(report).resolve().parent)


def portable(settings: dict[str, Any]) -> dict[str, Any] | None:
    """The settings as JSON that serves from any folder; None if they hold an object."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, str | os.PathLike):
            named = Path(value).suffix and os.path.isfile(value)
            return os.path.abspath(value) if named else os.fspath(value)
        return json.loads(json.dumps(value))

    try:
        return plain(settings)
    except TypeError:
        return None
