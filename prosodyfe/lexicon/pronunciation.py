"""A pronunciation as a user writes it: a respelling, or phones in one of four alphabets."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from prosodyfe import phonetics
from prosodyfe.core.sentence import VOWELS, Syllable, is_wide
from prosodyfe.core.validate_text import PHONES

# By the names that SSML and PLS documents use for them.
ALPHABETS = {
    name: alphabet
    for alphabet, others in {
        "ipa": (),
        "arpabet": ("x-arpabet", "cmu-arpabet", "x-cmu", "cmu"),
        "pinyin": ("x-pinyin", "x-amazon-pinyin", "py"),
        "jyutping": ("x-jyutping", "x-amazon-jyutping"),
    }.items()
    for name in (alphabet, *others)
}

_IPA = re.compile(r"^/.+/$|^\[.+\]$|[\u0250-\u02b8ˈˌːᵊᵻŋ]|[a-z]θ|θ[a-z]")
_ARPABET = re.compile(rf"[A-Z012{{}}|\s]*\b(?:{'|'.join(VOWELS)})\d\b[A-Z\d{{}}|\s]*")
_TONED = re.compile(r"(?:[a-zA-Zü:]++[1-6][\s'-]*+)+")
# Kokoro writes an English diphthong, and the flap, as a capital.
_KOKORO = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "Q": "əʊ", "W": "aʊ", "Y": "ɔɪ", "T": "ɾ", "ᵊ": "ə"}
    | dict.fromkeys(",;!?…—", " ")
)

# A language's reading of a text's romanisation: None if the alphabet is not its own.
ReadAs = Callable[[str, str, str | None], tuple[Syllable, ...] | None]


class ForeignAlphabetError(ValueError):
    """A romanisation that the language does not read."""


@dataclass(frozen=True)
class Pronunciation:
    """Other words to say, or else syllables. Those from IPA or ARPAbet have `ipa` too."""

    spoken: str | None = None
    syllables: tuple[Syllable, ...] = ()
    ipa: str = ""
    normalised: bool = False  # `spoken` is to be said just as it is.


def pronunciation(written: str, value: str, alphabet: str | None, read_as: ReadAs) -> Pronunciation:
    """`alphabet` may also be "alias", or None to tell it by the value. Raises `ValueError`."""
    value = " ".join(value.split())
    alphabet = alphabet or guess_alphabet(value)
    if alphabet not in (None, "alias", *ALPHABETS):
        known = ", ".join(dict.fromkeys(ALPHABETS.values()))
        raise ValueError(f"the alphabet {alphabet!r:.40} is not one of {known}")
    if alphabet == "ipa":
        return _from_ipa(value)
    if alphabet == "arpabet":
        words = filter(str.strip, re.split("[{}|]", value))
        return _from_ipa(" ".join(phonetics.to_ipa(phonetics.from_arpabet(w)) for w in words))
    if alphabet != "alias":
        if syllables := read_as(written, value.replace("-", " "), alphabet):
            return Pronunciation(syllables=syllables)
        if alphabet or (any(map(is_wide, written)) and _TONED.fullmatch(value)):
            raise ForeignAlphabetError(
                f"the language cannot read {value!r:.60} as {alphabet or 'syllables'}"
            )
    if not any(map(str.isalnum, value)):
        raise ValueError(f"{value!r:.60} has no words to say")
    return Pronunciation(value)


def guess_alphabet(value: str) -> str | None:
    """None if it is a respelling, or something that only a language can tell from one."""
    if _IPA.search(value):
        return "ipa"
    phones = set(re.findall(r"[^\s{}|]+", value))
    unstressed = len(phones) > 1 and phones <= PHONES and phones & VOWELS
    return "arpabet" if unstressed or _ARPABET.fullmatch(value) else None


def _from_ipa(value: str) -> Pronunciation:
    words = []
    for word in value.translate(_KOKORO).split():
        segments = phonetics.segments(word)
        if not any(segment.letters for segment in segments):
            continue
        text = "".join(segment.text for segment in segments).strip(". ")
        # Dictionaries leave the stress of a single syllable unmarked, but a voice needs it.
        unmarked = not re.search(r"[ˈˌ\d]", text) and " " not in value
        words.append("ˈ" + text if unmarked else text)
    if not words:
        raise ValueError(f"{value!r:.60} has no sounds")
    ipa = " ".join(words)
    return Pronunciation(syllables=phonetics.from_ipa(ipa), ipa=ipa)
