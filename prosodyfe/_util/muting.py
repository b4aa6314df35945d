"""Silences warnings on one thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_muted = ContextVar("muted", default=False)


class _MatchesWhileMuted(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _muted.get()


class _MutedWarning(Warning, metaclass=_MatchesWhileMuted):
    """As a filter's category, it matches every warning, but only inside `no_warnings`."""


@contextmanager
def no_warnings() -> Iterator[None]:
    """`warnings.catch_warnings` would also silence other threads, and may undo their filters."""
    if not warnings.filters or warnings.filters[0][2] is not _MutedWarning:
        warnings.simplefilter("ignore", _MutedWarning)
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)
