"""Pinyin and Jyutping: syllable inventories, parsers, and the nearest ARPAbet phones."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from prosodyfe import Syllable
from prosodyfe_plugins.chinese.grammar import pairs


def _table(text: str) -> dict[str, tuple[str, ...]]:
    return {key: tuple(phones.split()) for key, phones in pairs(text).items()}


# Set by hand. English voiced stops are the nearest to Chinese unaspirated ones.
_PINYIN_INITIALS = _table(
    "b B, p P, m M, f F, d D, t T, n N, l L, g G, k K, h HH, j JH, q T CH, x S Y, zh JH,"
    "ch T CH, sh SH, r R, z D Z, c T S, s S"
)
_PINYIN_FINALS = _table(
    "a AA, o AO, e AH, ai AY, ei EY, ao AW, ou OW, an AA N, en AH N, ang AA NG, eng AH NG,"
    "ong UH NG, er AA R, i IY, ia Y AA, io Y AO, ie Y EH, iao Y AW, iu Y OW, ian Y EH N, in IY N,"
    "iang Y AA NG, ing IY NG, iong Y UH NG, u UW, ua W AA, uo W AO, uai W AY, ui W EY,"
    "uan W AA N, un W AH N, uang W AA NG, ueng W AH NG, v Y UW, ve Y UW EH, van Y UW EH N,"
    "vn Y UW N"
)
# The finals that each group of initials takes in Standard Mandarin, give or take a few gaps.
_OPEN = "a e ai ei ao ou an en ang eng"
_ROUND = "ong u ua uo uai ui uan un uang"
_FRONT = "i ia ie iao iu ian in iang ing"
_PINYIN_PHONOTACTICS = {
    "b p m": f"{_OPEN} {_FRONT} o u",
    "f": "a o ei ou an en ang eng u iao",
    "d t": f"{_OPEN} {_ROUND} {_FRONT}",
    "n l": f"{_OPEN} {_ROUND} {_FRONT} o v ve",
    "g k h": f"{_OPEN} {_ROUND}",
    "zh ch sh r z c s": f"{_OPEN} {_ROUND} i",
    "j q x": f"{_FRONT} iong v ve van vn",
}
_PINYIN_ZERO_INITIAL = {
    **{final: final for final in f"{_OPEN} o er".split()},
    **{"y" + f[1:]: f for f in "ia io ie iao ian iang iong".split()},  # noqa: SIM905
    **{"w" + f[1:]: f for f in "ua uo uai uan uang ueng".split()},  # noqa: SIM905
    **{"yu" + f[1:]: f for f in ("v", "ve", "van", "vn")},
    "yi": "i",
    "yin": "in",
    "ying": "ing",
    "you": "iu",
    "wu": "u",
    "wei": "ui",
    "wen": "un",
}

_JYUTPING_INITIALS = _table(
    "b B, p P, m M, f F, d D, t T, n N, l L, g G, k K, ng NG, h HH, gw G W, kw K W, w W,"
    "z JH, c CH, s S, j Y"
)
_JYUTPING_FINALS = _table(
    "aa AA, aai AY, aau AW, aam AA M, aan AA N, aang AA NG, aap AA P, aat AA T, aak AA K, a AH,"
    "ai AY, au AW, am AH M, an AH N, ang AH NG, ap AH P, at AH T, ak AH K, e EH, ei EY, eu EH UW,"
    "em EH M, en EH N, eng EH NG, ep EH P, et EH T, ek EH K, i IY, iu IY UW, im IY M, in IY N,"
    "ing IH NG, ip IY P, it IY T, ik IH K, o AO, oi OY, ou OW, om AO M, on AO N, ong AO NG,"
    "op AO P, ot AO T, ok AO K, u UW, ui UW IY, um UW M, un UW N, ung UH NG, up UW P, ut UW T,"
    "uk UH K, oe ER, oeng ER NG, oet ER T, oek ER K, eoi OY, eon UH N, eot UH T, yu UW,"
    "yun UW N, yut UW T"
)
_SYLLABIC_NASALS = _table("m M, n N, ng NG, hm HH M, hng HH NG")
_TONE_MARKS = {"\u0304": "1", "\u0301": "2", "\u030c": "3", "\u0306": "3", "\u0300": "4"}


def _pinyin_phones(initial: str, final: str) -> tuple[str, ...]:
    rhyme = _PINYIN_FINALS[final]
    if final == "i" and initial in ("z", "c", "s"):
        rhyme = ("IH",)
    elif final == "i" and initial in ("zh", "ch", "sh", "r"):
        rhyme = ("ER",)
    elif final == "o" and initial in ("b", "p", "m", "f"):
        rhyme = _PINYIN_FINALS["uo"]
    elif not initial and final in ("i", "in", "ing", "u"):
        rhyme = ("W" if final == "u" else "Y", *rhyme)
    if initial == "x" and rhyme[0] == "Y":  # The initial's phones end in that glide already.
        rhyme = rhyme[1:]
    return _PINYIN_INITIALS.get(initial, ()) + rhyme


@cache
def pinyin_syllables() -> Mapping[str, tuple[str, ...]]:
    """The phones of each toneless syllable. The letter ü is v after n and l, and else u."""
    found = {text: _pinyin_phones("", final) for text, final in _PINYIN_ZERO_INITIAL.items()}
    for initials, finals in _PINYIN_PHONOTACTICS.items():
        for initial in initials.split():
            for final in finals.split():
                text = initial + (final if initial in "nl" else final.replace("v", "u"))
                found[text] = _pinyin_phones(initial, final)
    return found | _SYLLABIC_NASALS


@cache
def jyutping_syllables() -> Mapping[str, tuple[str, ...]]:
    return _SYLLABIC_NASALS | {
        initial + final: onset + rhyme
        for initial, onset in {"": (), **_JYUTPING_INITIALS}.items()
        for final, rhyme in _JYUTPING_FINALS.items()
    }


def syllable(reading: str, phones: Mapping[str, tuple[str, ...]]) -> Syllable:
    """From a reading such as "hao3". A final r that is not in `phones` is Mandarin erhua."""
    base = reading[:-1]
    found = phones.get(base) or (*(p for p in phones[base[:-1]] if p != "NG"), "R")
    if base not in phones and found[-2:] == ("N", "R"):
        found = (*found[:-2], "R")
    return Syllable(reading, found, tone=int(reading[-1]))


def parse_jyutping(word: str) -> list[str]:
    """The readings of "nei5hou2", or none if the word is not Jyutping."""
    readings = re.findall(r"[a-z]+[1-6]", word.lower())
    whole = "".join(readings) == word.lower().replace("'", "")
    return readings if whole and all(r[:-1] in jyutping_syllables() for r in readings) else []


def parse_pinyin(word: str) -> list[str]:
    """The readings of "ni3hao3" or "nǐhǎo", or none. A syllable with no tone is neutral."""
    word = unicodedata.normalize("NFD", word.lower().replace("ɑ", "a"))
    word = re.sub("u\u0308|u:", "v", word)
    word = re.sub("(?<=[jqxy])v", "u", re.sub("(?<=[nl])u(?=e)", "v", word))
    readings = []
    for part in re.findall(r"[^'\d]+\d?|\d", word):
        letters, tones = "", {}
        for char in part:
            if char in _TONE_MARKS or char in "012345":
                tones[len(letters) - 1] = _TONE_MARKS.get(char, char.replace("0", "5"))
            else:
                letters += char
        found = _syllabify_pinyin(letters, tones)
        if not found:
            return []
        readings += found
    return readings


def _syllabify_pinyin(letters: str, tones: Mapping[int, str]) -> list[str]:
    """The parse with fewest syllables, avoiding inner ones that open with a vowel (fǎn'gǎn)."""
    known = pinyin_syllables()
    best: dict[int, tuple[int, list[str]]] = {0: (0, [])}
    for end in range(1, len(letters) + 1):
        options = []
        for start in range(max(0, end - 7), end):
            text = letters[start:end]
            marks = [tones[i] for i in range(start, end) if i in tones]
            plain = text in known and (text not in _SYLLABIC_NASALS or text == letters)
            erhua = text.endswith("r") and text[:-1] in known and text[:-1] not in _SYLLABIC_NASALS
            if start in best and len(marks) < 2 and (plain or erhua):
                cost = best[start][0] + 2 + 3 * (start > 0 and text[0] in "aeo") + (not plain)
                options.append((cost, [*best[start][1], text + (marks[0] if marks else "5")]))
        if options:
            best[end] = min(options)
    return best.get(len(letters), (0, []))[1]
