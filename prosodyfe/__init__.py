"""Focus-aware, context-aware prosody for any text-to-speech voice or recording."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prosodyfe._public import *  # noqa: F403
else:
    # Loaded on first use, so that `prosodyfe --help` does not wait for NumPy.
    def __getattr__(name: str) -> object:
        import importlib.util

        if name.isidentifier() and importlib.util.find_spec(f"prosodyfe.{name}"):
            return importlib.import_module(f"prosodyfe.{name}")
        public = importlib.import_module("prosodyfe._public")
        if name not in (*public.__all__, "__all__"):
            raise AttributeError(f"module 'prosodyfe' has no attribute {name!r}")
        return globals().setdefault(name, getattr(public, name))

    def __dir__() -> list[str]:
        return __getattr__("__all__")
