"""Acoustic focus detectors: which word of a recording is emphasised."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_detector() -> dict[str, str]:
    return {"network": f"{__name__}.detectors:MlpEnsemble", "cart": f"{__name__}.detectors:Cart"}
