"""A language that is written on the protocol alone, and which drops signs."""

import re
import unicodedata

from prosodyfe import FocusStyle, Intonation, ProsodyError, Sentence, Syllable, Template, Word

# Each letter's nearest ARPAbet phone, for the aligner.
SOUNDS = "AA B K D EH F G HH IY Y K L M N OW P K R S T UW V W S IY Z"
PHONES = dict(zip("abcdefghijklmnopqrstuvwxyz", SOUNDS.split(), strict=True))
DIGITS = ("nul", "unu", "du", "tri", "kvar", "kvin", "ses", "sep", "ok", "nau")


class Plain:
    code = "plain"
    focus_style = FocusStyle()  # For a stress language. A tone language needs its own.
    intonation = Intonation(
        templates={"accent": Template((0.5, 3.0, 1.5)), "weak": Template((0.0, -0.5))},
        boundaries={"statement": Template((-1.0, -4.0)), "yes_no_question": Template((0.0, 6.0))},
    )

    def __init__(self) -> None:
        self.defaults = {"engine": "espeak"}
        self.voices = {"espeak": "eo"}  # See `espeak-ng --voices`.

    def split(self, text: str) -> list[int]:
        return [0, *(stop.end() for stop in re.finditer(r"[.?!]\s+(?=\S)", text))]

    def analyse(self, text: str) -> Sentence:
        words = []
        for match in re.finditer(r"[^\W_]+", text):
            spoken = re.sub(r"\d", lambda digit: f" {DIGITS[int(digit[0])]} ", match[0])
            spoken = " ".join(spoken.split())
            pos = "NOUN" if len(spoken) > 3 else "X"  # Only content words take an accent.
            words.append(Word(match[0], match.start(), spoken, syllables(spoken), pos))
        return Sentence(text, tuple(words), "yes_no_question" if "?" in text else "statement")


def syllables(word: str) -> tuple[Syllable, ...]:
    """One for each run of vowels, with the stress on the last but one."""
    letters = "".join(c for c in unicodedata.normalize("NFD", word.lower()) if c in PHONES)
    if not letters:
        raise ProsodyError(f"cannot read {word!r}: it has no Latin letter")
    parts = re.findall(r"[^aeiouy]*[aeiouy]+(?:[^aeiouy]+$)?", letters) or [letters]
    stressed = max(0, len(parts) - 2)
    return tuple(
        Syllable(part, tuple(PHONES[letter] for letter in part), int(i == stressed))
        for i, part in enumerate(parts)
    )
