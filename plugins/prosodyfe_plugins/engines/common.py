"""What an engine asks of the language, and how it reads audio bytes."""

import io

import soundfile

from prosodyfe import Audio, Language, ProsodyError, Sentence


def default_voice(language: Language, engine: str) -> str:
    if engine not in language.voices:
        raise ProsodyError(
            f"'{language.code}' has no default {engine} voice; name one with --voice"
        )
    return language.voices[engine]


def text_for(language: Language, sentence: Sentence, engine: str) -> str:
    own = getattr(language, "engine_text", None)
    return own(sentence, engine) if own else sentence.spoken


def decode(content: bytes, source: str) -> Audio:
    try:
        samples, rate_hz = soundfile.read(io.BytesIO(content), dtype="float32")
    except soundfile.SoundFileError as error:
        raise ProsodyError(f"{source} did not return audio: {content[:80]!r}") from error
    if not len(samples):
        raise ProsodyError(f"{source} returned empty audio")
    return Audio(samples, rate_hz)
