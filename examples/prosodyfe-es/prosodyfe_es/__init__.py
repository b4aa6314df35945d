from prosodyfe import hookimpl


@hookimpl
def prosodyfe_language() -> dict[str, str]:
    return {"es": "prosodyfe_es.language:Spanish"}
