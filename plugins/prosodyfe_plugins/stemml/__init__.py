"""F0 contours by Stem-ML: soft templates, and articulatory effort against error.

The model is Kochanski and Shih's (2003), fitted as by Lee, Kochanski, Shih and Li (2002).
"""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_generator() -> dict[str, str]:
    return {"stemml": "prosodyfe_plugins.stemml.generator:StemMl"}
