"""What an engine asks of the language, and how it reads audio bytes."""

import io
import re

import soundfile

from prosodyfe import Audio, Language, ProsodyError, Sentence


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
    own = getattr(language, "engine_text", None)
    return own(sentence, engine) if own else sentence.spoken


def decode(content: bytes, source: str) -> Audio:
    # A server that streams may give the length as 0, which libsndfile would believe.
    content = re.sub(rb"(?s)\A(RIFF.{8,200}?data)\0{4}", b"\\1\xff\xff\xff\xff", content)
    try:
        samples, rate_hz = soundfile.read(io.BytesIO(content), dtype="float32")
    except soundfile.SoundFileError as error:
        raise ProsodyError(f"{source} did not return audio: {content[:80]!r}") from error
    if not len(samples):
        raise ProsodyError(f"{source} returned empty audio")
    return Audio(samples, rate_hz)
