"""The English text front end: tokeniser, sentence splitter, text normaliser, G2P and parser."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_language() -> dict[str, str]:
    return {
        "en": "prosodyfe_plugins.english.language:English",
        "en-GB": "prosodyfe_plugins.english.language:BritishEnglish",
    }
