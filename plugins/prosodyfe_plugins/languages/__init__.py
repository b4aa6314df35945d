"""Every language that espeak-ng speaks, and a focus predictor that needs no parser."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_language() -> dict[str, str]:
    return {"*": f"{__name__}.table:LANGUAGES"}


@hookimpl
def prosodyfe_focus() -> dict[str, str]:
    return {"contrast": f"{__name__}.focus:ContrastFocus"}
