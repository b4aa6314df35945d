"""One hook for each kind of stage.

Each returns factories by name. A factory given as "module:attribute" is imported on first use.
"""

from collections.abc import Callable, Mapping

import pluggy

hookspec = pluggy.HookspecMarker("prosodyfe")
hookimpl = pluggy.HookimplMarker("prosodyfe")

Factories = Mapping[str, Callable[..., object] | str] | None


@hookspec
def prosodyfe_language() -> Factories:
    """Languages, by code."""


@hookspec
def prosodyfe_focus() -> Factories:
    """Focus predictors."""


@hookspec
def prosodyfe_regressor() -> Factories:
    """F0 statistics regressors."""


@hookspec
def prosodyfe_generator() -> Factories:
    """Contour generators."""


@hookspec
def prosodyfe_aligner() -> Factories:
    """Aligners."""


@hookspec
def prosodyfe_tracker() -> Factories:
    """F0 trackers."""


@hookspec
def prosodyfe_renderer() -> Factories:
    """Renderers."""


@hookspec
def prosodyfe_engine() -> Factories:
    """Text-to-speech engines."""


@hookspec
def prosodyfe_detector() -> Factories:
    """Focus detectors, which hear the stressed word in a recording."""


@hookspec
def prosodyfe_tones() -> Factories:
    """Tone recognisers."""


@hookspec
def prosodyfe_reader() -> Factories:
    """Readers of books' file formats."""
