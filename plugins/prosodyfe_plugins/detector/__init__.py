"""Focus detectors: which word a recording stresses."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_detector() -> dict[str, str]:
    return {"network": f"{__name__}.detectors:Network", "cart": f"{__name__}.detectors:Cart"}
