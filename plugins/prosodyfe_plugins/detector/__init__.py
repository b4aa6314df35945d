"""Focus detectors: which word a recording stresses."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_detector() -> dict[str, str]:
    return {"cart": f"{__name__}.detectors:Cart"}
