"""Measurements beside their peers. Run one as `python -m benchmarks.NAME`."""

import os
from pathlib import Path


def data(name: str) -> Path:
    """A corpus under PROSODYFE_DATA."""
    if "PROSODYFE_DATA" not in os.environ:
        raise SystemExit("set PROSODYFE_DATA to the folder of corpora (see docs/benchmarks.md)")
    return Path(os.environ["PROSODYFE_DATA"]) / name
