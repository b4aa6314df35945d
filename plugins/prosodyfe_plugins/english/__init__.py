"""English: sentences, words, spoken forms, pronunciations and grammar."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_language() -> dict[str, str]:
    return {"en": "prosodyfe_plugins.english.language:English"}
