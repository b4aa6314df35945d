"""Fitting any stage that has a `train` method to a user's own data."""

import contextlib
import inspect
import sys
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

from prosodyfe.errors import ProsodyError
from prosodyfe.files import StrPath
from prosodyfe.frontend import Frontend
from prosodyfe.models import Model
from prosodyfe.plot import check_suffix
from prosodyfe.sound import Example
from prosodyfe.training.examples import after, from_labels, from_recordings, from_text
from prosodyfe.training.labels import Labelled, read_labels
from prosodyfe.training.mace import Agreement, mace
from prosodyfe.training.sources import read_examples

__all__ = [
    "KINDS",
    "Agreement",
    "Labelled",
    "after",
    "from_labels",
    "from_recordings",
    "from_text",
    "mace",
    "read_examples",
    "read_labels",
    "train",
]

KINDS = ("focus", "regressor", "generator", "detector", "tones")


def train(
    kind: str,
    data: StrPath | Iterable[StrPath | Example],
    *,
    frontend: Frontend | None = None,
    trained_on: str | None = None,
    plot: StrPath | None = None,
    progress: bool = False,
) -> Model:
    """Fit the front end's stage of a `kind`, to paths that `read_examples` reads or to examples.

    `trained_on` is the note that the model keeps of its data. `plot` draws the fit, if the stage
    has `plot(examples, model, path)`. `progress` reports on standard error, as may a stage
    whose `train` takes a `progress` flag.
    """
    if kind not in KINDS:
        raise ProsodyError(f"cannot train '{kind}' (choose from: {', '.join(KINDS)})")
    frontend = frontend or Frontend()
    trainer = _trainer(kind, frontend)
    if plot is not None and not hasattr(trainer.stage(kind), "plot"):
        raise ProsodyError(f"the {kind} '{trainer.stages.choice(kind)}' cannot plot its fit")
    if plot is not None:
        check_suffix(plot)  # Now, and not when the fit would be lost.
    given = [data] if isinstance(data, str | PathLike) else list(data)
    paths = [source for source in given if not isinstance(source, Example)]
    examples = [source for source in given if isinstance(source, Example)]
    examples += read_examples(paths, frontend, audio=kind != "focus", progress=progress)
    if not examples:
        raise ProsodyError("the data has no sentence to train on")
    if progress:
        print(f"fitting the {kind} to {len(examples):,} sentences", file=sys.stderr)
    with trainer.stages.using(kind) as stage:
        reports = "progress" in inspect.signature(stage.train).parameters
        model = stage.train(examples, progress=progress) if reports else stage.train(examples)
        if not isinstance(model, Model) or model.kind != kind:
            raise ValueError(f"train must return a {kind} Model")
        if plot is not None:
            stage.plot(examples=examples, model=model, path=plot)
    return replace(model, trained_on=trained_on or model.trained_on)


def _trainer(kind: str, frontend: Frontend) -> Frontend:
    """The front end itself, unless its language's default has no model and another stage has."""
    if hasattr(frontend.stage(kind), "train"):
        return frontend
    registry, able = frontend.stages.registry, []
    for name in registry.names(kind):
        with contextlib.suppress(ProsodyError):  # A broken plugin stops no other.
            able += [name] * hasattr(registry.find(kind, name).load(), "train")
    if kind in frontend.settings or len(able) != 1:
        choices = f"choose from: {', '.join(able)}" if able else "none that is installed can"
        raise ProsodyError(
            f"the {kind} '{frontend.stages.choice(kind)}' cannot be trained ({choices})"
        )
    settings = dict(frontend.settings)
    settings[kind] = able[0]
    return Frontend(**settings)
