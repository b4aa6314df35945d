"""Sentence-level F0 statistics, predicted in context by ridge regression (Hovy et al. 2013)."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_regressor() -> dict[str, str]:
    return {"ridge": f"{__name__}.regressors:Ridge", "none": f"{__name__}.regressors:Unchanged"}
