"""Contours after Stem-ML (Kochanski and Shih): soft templates, and effort against error."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_generator() -> dict[str, str]:
    return {"stemml": "prosodyfe_plugins.stemml.generator:StemMl"}
