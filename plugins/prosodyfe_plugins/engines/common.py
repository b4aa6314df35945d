"""What an engine asks of the language and of its options."""

from prosodyfe import EngineTextWriter, Language, ProsodyError, Sentence


def default_voice(language: Language, engine: str) -> str:
    if engine not in language.voices:
        raise ProsodyError(
            f"'{language.code}' has no default {engine} voice; name one with --voice"
        )
    return language.voices[engine]


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ProsodyError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


def text_for(language: Language, sentence: Sentence, engine: str) -> str:
    if isinstance(language, EngineTextWriter):
        return language.engine_text(sentence, engine)
    return sentence.spoken
