"""Collects one task's warnings, in a process that may run other tasks on other threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from prosodyfe.core.errors import ProsodyWarning

_lines: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """`warnings.catch_warnings` would take those of a Dask worker's other threads too."""
    _divert()
    lines: list[str] = []
    token = _lines.set(lines)
    try:
        yield lines
    finally:
        _lines.reset(token)


@cache
def _divert() -> None:
    show = warnings.showwarning

    def record(message: Warning | str, *args: Any, **keywords: Any) -> None:
        lines = _lines.get()
        if lines is None or not isinstance(message, ProsodyWarning):
            show(message, *args, **keywords)
        else:
            lines.append(str(message))

    warnings.showwarning = record
    warnings.simplefilter("always", ProsodyWarning)  # The same words may fail in two items.
