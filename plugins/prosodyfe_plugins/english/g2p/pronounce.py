"""G2P and syllabification: CMUdict, then morphological decomposition, then letter-to-sound.

Homographs are disambiguated by POS tag. Syllables follow the maximal onset principle.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from anyascii import anyascii

from prosodyfe import VOWELS, Syllable
from prosodyfe_plugins.english.g2p import letter_to_sound
from prosodyfe_plugins.english.g2p.dictionary import lookup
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

# Homographs: the sound as a verb, and otherwise.
_HOMOGRAPHS = pairs(
    """live L IH1 V|L AY1 V, lives L IH1 V Z|L AY1 V Z, wind W AY1 N D|W IH1 N D,
    winds W AY1 N D Z|W IH1 N D Z, tear T EH1 R|T IH1 R, tears T EH1 R Z|T IH1 R Z,
    close K L OW1 Z|K L OW1 S, use Y UW1 Z|Y UW1 S, uses Y UW1 Z IH0 Z|Y UW1 S IH0 Z,
    house HH AW1 Z|HH AW1 S, abuse AH0 B Y UW1 Z|AH0 B Y UW1 S, dove D OW1 V|D AH1 V,
    excuse IH0 K S K Y UW1 Z|IH0 K S K Y UW1 S, sow S OW1|S AW1, bow B AW1|B OW1,
    learned L ER1 N D|L ER1 N IH0 D, lead L IY1 D|L IY1 D, does D AH1 Z|D AH1 Z,
    minute M IH1 N AH0 T|M IH1 N AH0 T, mouth M AW1 DH|M AW1 TH"""
)
# Stressed late as verbs, and early otherwise.
_STRESS_HOMOGRAPHS = words(
    """addict ally attribute combat combine compact compound compress conduct conflict conscript
    console construct consort content contest contract contrast converse convert convict decrease
    defect desert digest discharge discount escort excerpt exploit export extract impact implant
    import imprint incline increase insert insult object offset overflow overlap perfect permit
    pervert present proceed produce progress project protest rebel rebound recall record refill
    refund refuse reject relay remake reprint rewrite segment subject survey suspect torment
    transfer transplant transport update upgrade uplift"""
)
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
def syllables(spoken: str, tag: str = "") -> tuple[Syllable, ...]:
    """Each space-separated word gets one primary stress. `tag` tells homographs apart."""
    found: list[Syllable] = []
    for word in spoken.split():
        parts = [_phones(part, tag) for part in re.findall(r"[\w']+", word) if part.strip("'_")]
        if "." in word.rstrip("."):
            parts = [["EY1"] if part == ["AH1"] else part for part in parts]
        # "ICE-cream" and "well-KNOWN", "F.B.I" and "twenty-ONE".
        main = 0 if tag in ("NN", "NNS") and len(parts) == 2 and "-" in word else len(parts) - 1
        for i, part in enumerate(parts):
            found += _syllabify(part if i == main else [p.replace("1", "2") for p in part])
    return tuple(found)


def _phones(word: str, tag: str) -> list[str]:
    word = word.lower()
    plain = re.sub("[^a-z']", "", anyascii(word).lower())
    if word in _ADDENDA:
        return _ADDENDA[word].split()
    if not lookup(plain) and unicodedata.normalize("NFD", word).endswith("e\u0301"):
        plain = plain[:-1] + "ay"
    pieces = re.findall(f".{{1,{_MAX_LETTERS}}}", plain)
    phones = [p for piece in pieces for p in _from_lexicon(piece, tag) or pronounce_oov(piece, tag)]
    vowels = [i for i, phone in enumerate(phones) if phone[:2] in VOWELS]
    if not vowels:  # "hmm", "shh"
        return phones or ["AH1"]
    main = max(vowels, key=lambda i: ("021".index(phones[i][2]), i))
    return [p[:2] + "1" if i == main else p.replace("1", "2") for i, p in enumerate(phones)]


def _from_lexicon(word: str, tag: str) -> list[str]:
    verb = tag.startswith("VB")
    if word == "read":
        return ["R", "EH1" if tag in ("VBD", "VBN", "JJ") else "IY1", "D"]
    if word == "wound" and tag in ("VBD", "VBN"):
        return ["W", "AW1", "N", "D"]
    if word in _HOMOGRAPHS:
        as_verb, otherwise = _HOMOGRAPHS[word].split("|")
        return (as_verb if verb else otherwise).split()
    found = lookup(word) or (lookup(word + "'") if word.endswith("in") else ())
    readings = [reading.split() for reading in found]
    if len(readings) > 1 and tag:
        if not _STRESS_HOMOGRAPHS.isdisjoint(
            {word, *(re.sub("(s|ed|ing)$", e, word) for e in ("", "e"))}
        ):
            late = verb or word.endswith(("ed", "ing")) or (word, tag) == ("content", "JJ")
            readings.sort(key=lambda r: re.sub(r"\D", "", "".join(r)).find("1"), reverse=late)
        elif word.endswith(("ate", "ates")):  # "separate", "estimate"
            readings.sort(key=lambda r: any(p.startswith("EY") for p in r[-3:]) != verb)
    return readings[0] if readings else []


def pronounce_oov(word: str, tag: str = "") -> list[str]:
    """Phones for a lower-case word that the dictionary lacks."""
    if word.endswith("'s"):
        return _inflect(_from_lexicon(word[:-2], tag) or pronounce_oov(word[:-2] or "s"), "s")
    return _decompose(word, tag) or letter_to_sound.predict(word)


def _decompose(word: str, tag: str, depth: int = 2) -> list[str]:
    """Morphological decomposition into known stems, affixes and compound parts."""

    def stem(*spellings: str) -> list[str]:
        long = [s for s in spellings if len(s) >= _MIN_STEM]
        known = next(filter(None, (_from_lexicon(s, tag) for s in long)), [])
        return known or (_decompose(long[0], tag, depth - 1) if long and depth > 1 else [])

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
        if (first := _from_lexicon(word[:cut], "")) and (second := _from_lexicon(word[cut:], tag)):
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
