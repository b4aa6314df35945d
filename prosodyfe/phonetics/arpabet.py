"""ARPAbet, as in CMUdict, to syllables, and syllables to General American IPA."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from prosodyfe.core.sentence import VOWELS, Syllable
from prosodyfe.phonetics.ipa import from_ipa, segments

_IPA = dict(
    pair.split(":")
    for pair in (  # noqa: SIM905
        "AA:ɑ AE:æ AH:ʌ AO:ɔ AW:aʊ AY:aɪ EH:ɛ ER:ɝ EY:eɪ IH:ɪ IY:i OW:oʊ OY:ɔɪ UH:ʊ UW:u "
        "B:b CH:tʃ D:d DH:ð F:f G:ɡ HH:h JH:dʒ K:k L:l M:m N:n NG:ŋ P:p R:ɹ S:s SH:ʃ T:t TH:θ "
        "V:v W:w Y:j Z:z ZH:ʒ"
    ).split()
)
_UNSTRESSED = _IPA | {"AH": "ə", "ER": "ɚ"}
_MARKS = ("", "ˈ", "ˌ")
# The larger set of TIMIT and of some speech services.
_EXTENDED = {"AX": "AH0", "AXR": "ER0", "IX": "IH0", "UX": "UW", "DX": "T", "H": "HH"}


def to_ipa(syllables: Iterable[Syllable]) -> str:
    """One word's phones and stresses. A stress mark comes before its syllable.

    >>> phonetics.to_ipa(phonetics.from_arpabet("R IH0 K AO1 R D"))
    'ɹɪˈkɔɹd'
    """
    ipa = ""
    for syllable in syllables:
        table = _IPA if syllable.stress else _UNSTRESSED
        text = _MARKS[syllable.stress] + "".join(table[phone] for phone in syllable.phones)
        # A break keeps two sounds from being read as a diphthong or an affricate.
        fuses = len(segments(ipa[-2:] + text)) < len(segments(ipa[-2:])) + len(segments(text))
        ipa += "." + text if fuses else text
    return ipa


def possessive(ipa: str) -> str:
    """The pronunciation with English "'s" after it.

    >>> phonetics.possessive("dʒɪf"), phonetics.possessive("nɑtʃ")
    ('dʒɪfs', 'nɑtʃɪz')
    """
    last = from_ipa(ipa)[-1].phones[-1]
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return ipa + "ɪz"
    return ipa + ("s" if last in ("P", "T", "K", "F", "TH") else "z")


def from_arpabet(arpabet: str) -> tuple[Syllable, ...]:
    """One word's syllables. With no stress digits, the first is stressed.

    A phone that is not ARPAbet raises `ValueError`.

    >>> [(s.text, s.phones, s.stress) for s in phonetics.from_arpabet("SH IH0 V AO1 N")]
    [('ʃɪ', ('SH', 'IH'), 0), ('vɔn', ('V', 'AO', 'N'), 1)]
    """
    phones, stresses = [], []
    for written in arpabet.split():
        name = _EXTENDED.get(written.upper().rstrip("012"), written.upper())
        phone, digit = re.sub("[012]$", "", name), name[-1]
        if phone not in _IPA or (digit.isdigit() and phone not in VOWELS):
            raise ValueError(f"{written!r:.40} is not a phone of ARPAbet")
        phones.append(phone)
        if phone in VOWELS:
            stresses.append(int(digit) if digit.isdigit() else 0)
    if not re.search(r"\d", arpabet):
        stresses[:1] = [1]
    # The marks keep two phones from being read as one diphthong or affricate.
    marked = "".join(
        "ˈ" * (phone in VOWELS) + "." * (before + _IPA[phone] in ("Tʃ", "Dʒ")) + _IPA[phone]
        for before, phone in pairwise(["", *phones])
    )
    found, start = [], 0
    for syllable, stress in zip(from_ipa(marked), stresses or [1], strict=False):
        stop, text = start, ""
        while text != syllable.text:
            text, stop = text + _IPA[phones[stop]], stop + 1
        syllable = Syllable("", tuple(phones[start:stop]), stress)
        found.append(replace(syllable, text=to_ipa([syllable]).lstrip("ˈˌ")))
        start = stop
    return tuple(found)
