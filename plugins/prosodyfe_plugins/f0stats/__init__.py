"""F0 statistics regressors: how each sentence is pitched against those around it."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_regressor() -> dict[str, str]:
    return {"ridge": f"{__name__}.regressors:Ridge", "none": f"{__name__}.regressors:Unchanged"}
