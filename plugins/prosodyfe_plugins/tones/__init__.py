"""Lexical tone recognisers: a convolutional network, SVMs and a decision tree."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_tones() -> dict[str, str]:
    return {
        "best": f"{__name__}.cnn:ToneCnn",
        "focus-svm": f"{__name__}.svm:FocusSvm",
        "tree": f"{__name__}.tree:Tree",
    }
