"""G2P and syllabification: CMUdict, then morphological decomposition, then letter-to-sound.

Syllables follow the maximal onset principle.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from anyascii import anyascii

from prosodyfe import VOWELS, Syllable
from prosodyfe_plugins.english.g2p import homographs, letter_to_sound
from prosodyfe_plugins.english.g2p.dictionary import lookup
from prosodyfe_plugins.english.g2p.homographs import Reading
from prosodyfe_plugins.english.tables import pairs, words

_ONSETS = frozenset(
    tuple(onset.split("-"))
    for onset in words(
        """P-L P-R P-Y B-L B-R B-Y T-R T-W D-R D-W K-L K-R K-W K-Y G-L G-R G-W G-Y F-L F-R F-Y V-Y
        TH-R TH-W SH-R HH-Y HH-W M-Y S-P S-T S-K S-M S-N S-L S-W S-F S-P-L S-P-R S-P-Y S-T-R S-K-L
        S-K-R S-K-W S-K-Y"""
    )
)
_VOICELESS = words("P T K F TH S SH CH")
_SIBILANTS = words("S Z SH ZH CH JH")
_ADDENDA = pairs("eigh EY1, miz M IH1 Z, résumé R EH1 Z AH0 M EY2, messers M EH1 S ER0 Z")

_PREFIXES = pairs(
    """un AH0 N, re R IY0, pre P R IY0, non N AA2 N, dis D IH0 S, mis M IH0 S, sub S AH2 B,
    over OW2 V ER0, under AH2 N D ER0, anti AE2 N T IY0, multi M AH2 L T IY0, inter IH2 N T ER0,
    super S UW2 P ER0, micro M AY2 K R OW0, semi S EH2 M IY0, hyper HH AY2 P ER0"""
)
# Stress-neutral suffixes.
_SUFFIXES = pairs(
    """'ll AH0 L, 've AH0 V, 're ER0, 'd D, n't AH0 N T, ing IH0 NG, ness N AH0 S, less L AH0 S,
    ment M AH0 N T, able AH0 B AH0 L, ful F AH0 L, ship SH IH2 P, est AH0 S T, eth AH0 TH,
    ish IH0 SH, ism IH2 Z AH0 M, ly L IY0, er ER0"""
)
_MIN_STEM = 4  # Set by hand: shorter stems and compound parts are mostly accidents.
_MAX_LETTERS = 30  # Set by hand: longer strings are no words, and are read in pieces.


@lru_cache(maxsize=8192)
def syllables(spoken: str, tag: str = "", reading: Reading | None = None) -> tuple[Syllable, ...]:
    """Each space-separated word gets one primary stress. `reading` is that of a homograph in it."""
    found: list[Syllable] = []
    for word in spoken.split():
        parts = [_as_read(part, reading) or _phones(part) for part in _parts(word)]
        if "." in word.rstrip("."):
            parts = [["EY1"] if part == ["AH1"] else part for part in parts]
        # "ICE-cream" and "well-KNOWN", "F.B.I" and "twenty-ONE".
        main = 0 if tag in ("NN", "NNS") and len(parts) == 2 and "-" in word else len(parts) - 1
        for i, part in enumerate(parts):
            found += _syllabify(part if i == main else [p.replace("1", "2") for p in part])
    return tuple(found)


def is_known(spoken: str) -> bool:
    """Whether all of it comes from the dictionary, whole or in parts, with no guess."""
    words = [_plain(part).removesuffix("'s") for part in _parts(spoken)]
    return all(w in _ADDENDA or _from_lexicon(w) or _decompose(w[:_MAX_LETTERS]) for w in words)


def _parts(spoken: str) -> list[str]:
    return [part for part in re.findall(r"[\w']+", spoken) if part.strip("'_")]


def _plain(word: str) -> str:
    return re.sub("[^a-z']", "", anyascii(word).lower())


def _as_read(word: str, reading: Reading | None) -> list[str]:
    """The phones of a homograph, with any plural or possessive ending."""
    if not (reading and (m := re.fullmatch(f"{reading.word}(e?s|'s)?'?", word.lower()))):
        return []
    return _inflect(reading.phones.split(), "s") if m[1] else reading.phones.split()


def _phones(word: str) -> list[str]:
    word = word.lower()
    plain = _plain(word)
    if word in _ADDENDA:
        return _ADDENDA[word].split()
    if not lookup(plain) and unicodedata.normalize("NFD", word).endswith("e\u0301"):
        plain = plain[:-1] + "ay"
    pieces = re.findall(f".{{1,{_MAX_LETTERS}}}", plain)
    phones = [p for piece in pieces for p in _from_lexicon(piece) or pronounce_oov(piece)]
    vowels = [i for i, phone in enumerate(phones) if phone[:2] in VOWELS]
    if not vowels:  # "hmm", "shh"
        return phones or ["AH1"]
    main = max(vowels, key=lambda i: ("021".index(phones[i][2]), i))
    return [p[:2] + "1" if i == main else p.replace("1", "2") for i, p in enumerate(phones)]


def _from_lexicon(word: str) -> list[str]:
    if usual := homographs.readings(word):
        return _as_read(word, usual[0])
    found = lookup(word) or (lookup(word + "'") if word.endswith("in") else ())
    if len(found) > 1 and (stem := re.sub("(ed|ing)$", "", word)) != word:
        # "Recorded" is stressed as the verb is.
        for verb in homographs.readings(stem) + homographs.readings(stem + "e"):
            if verb.verb:
                return min(found, key=lambda r: _stressed(r) != _stressed(verb.phones)).split()
    return found[0].split() if found else []


def _stressed(phones: str) -> int:
    return re.sub(r"\D", "", phones).find("1")


def pronounce_oov(word: str) -> list[str]:
    """Phones for a lower-case word that the dictionary lacks."""
    if word.endswith("'s"):
        return _inflect(_from_lexicon(word[:-2]) or pronounce_oov(word[:-2] or "s"), "s")
    return _decompose(word) or letter_to_sound.predict(word)


def _decompose(word: str, depth: int = 2) -> list[str]:
    """Morphological decomposition into known stems, affixes and compound parts."""

    def stem(*spellings: str) -> list[str]:
        long = [s for s in spellings if len(s) >= _MIN_STEM]
        known = next(filter(None, (_from_lexicon(s) for s in long)), [])
        return known or (_decompose(long[0], depth - 1) if long and depth > 1 else [])

    for ending in ("s", "es", "ed", *_SUFFIXES):
        base = word.removesuffix(ending)
        if base == word or (ending == "s" and base.endswith("s")):
            continue
        spellings = [base, re.sub("i$", "y", base)]
        if ending == "es" and not base.endswith(("s", "x", "z", "ch", "sh", "i")):
            continue
        if ending[0] in "aei":
            spellings = [base + "e", *spellings, re.sub(r"(.)\1$", r"\1", base)]
        if phones := stem(*(spellings[1:] if ending == "es" else spellings)):
            return _inflect(phones, ending)
    for prefix, sound in _PREFIXES.items():
        rest = word.removeprefix(prefix)
        if rest != word and len(rest) > _MIN_STEM and (phones := stem(rest)):
            return sound.split() + phones
    for cut in range(_MIN_STEM, len(word) - _MIN_STEM + 1):
        if (first := _from_lexicon(word[:cut])) and (second := _from_lexicon(word[cut:])):
            return first + [phone.replace("1", "2") for phone in second]
    return []


def _inflect(phones: list[str], ending: str) -> list[str]:
    last = phones[-1] if phones else ""
    if ending in ("s", "es"):
        added = "IH0 Z" if last in _SIBILANTS else "S" if last in _VOICELESS else "Z"
    elif ending == "ed":
        added = "IH0 D" if last in ("T", "D") else "T" if last in _VOICELESS else "D"
    else:
        added = _SUFFIXES[ending].removeprefix(f"{last} ")
    return phones + added.split()


def _syllabify(phones: list[str]) -> list[Syllable]:
    """Maximal onset: give each vowel the longest onset that a word could start with."""
    bare = tuple(phone[:2] for phone in phones)
    vowels = [i for i, phone in enumerate(bare) if phone in VOWELS]
    edges = [0]
    for previous, vowel in pairwise(vowels):
        onsets = (i for i in range(previous + 1, vowel) if bare[i:vowel] in _ONSETS)
        single = vowel - 1 > previous and bare[vowel - 1] != "NG"
        edges.append(next(onsets, vowel - 1 if single else vowel))
    stresses = [int(phones[i][2]) for i in vowels] or [1]
    return [
        Syllable(" ".join(bare[start:stop]), bare[start:stop], stress)
        for (start, stop), stress in zip(pairwise([*edges, len(bare)]), stresses, strict=True)
    ]
