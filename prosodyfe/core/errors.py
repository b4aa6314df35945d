"""The errors that a user can cause."""

import importlib
import shlex
from types import ModuleType


class ProsodyError(Exception):
    """Root of every error that a user can cause. The message is one line and names the cause.

    >>> try:
    ...     Frontend().plan("")
    ... except ProsodyError as error:
    ...     print(error)
    the text is empty: it has no words to speak
    """


class PluginError(ProsodyError):
    """A plugin is unknown, cannot be loaded, or broke its contract."""


class MismatchError(ProsodyError):
    """The audio does not say the text."""


class ProsodyWarning(UserWarning):
    """Part of a request was not honoured; the rest was."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it.

    >>> require("json", extra="server").dumps(1)
    '1'
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        from importlib.metadata import requires

        # The libraries by name, which serves however prosodyfe itself was installed.
        lines = (line.partition(";") for line in requires("prosodyfe") or ())
        needed = [name.strip() for name, _, marker in lines if marker.endswith(f'"{extra}"')]
        remedy = f": pip install {shlex.join(needed)}" if needed else ""
        raise ProsodyError(
            f"cannot import {module} ({error}); it comes with the '{extra}' extra{remedy}"
        ) from error
