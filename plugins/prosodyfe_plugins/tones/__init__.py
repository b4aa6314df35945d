"""Tone recognisers: two after published papers, and a neural network."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_tones() -> dict[str, str]:
    return {
        "best": f"{__name__}.best:Best",
        "focus-svm": f"{__name__}.svm:FocusSvm",
        "tree": f"{__name__}.tree:Tree",
    }
