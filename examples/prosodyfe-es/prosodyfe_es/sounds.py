"""Syllables, stress and phones, which Spanish spelling gives by rule."""

import re
import unicodedata

from prosodyfe import Syllable

CONSONANT = r"ch|ll|rr|[qg]u(?=[eiéí])|[^aeiouáéíóúü]"
ONSET = rf"[pbfcg][lr]|[td]r|{CONSONANT}"
# An unaccented i or u shares a syllable with the vowel beside it; other vowels do not.
NUCLEUS = r"[iuü]?[aeoáéó][iu]?|[iuü]{1,2}|[íú]|y$"
SYLLABLE = re.compile(
    rf"(?:{CONSONANT})*(?:{NUCLEUS})(?:(?!(?:{ONSET})(?:{NUCLEUS}))(?:{CONSONANT}))*"
)
# The nearest ARPAbet phones, for the aligner. The first pattern that matches wins.
PHONES = {
    "ch": "CH", "ll": "Y", "rr?": "R", "qu?": "K", "gu(?=[eiéí])": "G", "c(?=[eiéí])|z": "S",
    "g(?=[eiéí])|j": "HH", "c": "K", "h": "", "ñ": "N Y", "v": "B", "x": "K S",
    "i(?=[aeouáéó])": "Y", "[uü](?=[aeioáéíó])": "W", "[aá]": "AA", "[eé]": "EH",
    "[ií]|y$": "IY", "[oó]": "OW", "[uúü]": "UW",
}  # fmt: skip
SOUND = re.compile("|".join(f"({pattern})" for pattern in PHONES) + "|[a-z]")


def syllables(word: str) -> list[Syllable]:
    letters = "".join(
        c if c in "áéíóúüñ" else unicodedata.normalize("NFD", c)[0] for c in word.lower()
    )
    parts = SYLLABLE.findall(letters) or [letters]
    written = [i for i, part in enumerate(parts) if re.search("[áéíóú]", part)]
    usual = max(0, len(parts) - (2 if letters[-1] in "aeiouns" else 1))
    stressed = written[0] if written else usual
    return [Syllable(part, phones(part), int(i == stressed)) for i, part in enumerate(parts)]


def phones(syllable: str) -> tuple[str, ...]:
    sounds = list(PHONES.values())
    found = (sounds[m.lastindex - 1] if m.lastindex else m[0] for m in SOUND.finditer(syllable))
    return tuple(" ".join(found).upper().split()) or ("AA",)
