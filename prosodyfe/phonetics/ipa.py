"""Reads the IPA of any language: letters to segments, and segments to syllables."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from prosodyfe.core.sentence import Syllable
from prosodyfe.phonetics import symbols
from prosodyfe.phonetics.symbols import AFFRICATES, DIPHTHONGS, LETTERS

TIE, _SYLLABIC, _NON_SYLLABIC = "\u0361", "\u0329\u030d", "\u032f\u0311"
_STRESSES = {"ˈ": 1, "ˌ": 2}

_LETTER = f"[{''.join(LETTERS)}]"
_DIACRITICS = "[\u0300-\u0360ʰ-ʸʼːˑ˞ˠ-ˤ˭ⁿᵐᵑᵝᶣᶿᵈᵗ]*"
_TOKEN = re.compile(
    rf"(?P<mark>[ˈˌ. ]|\d{{1,3}})"
    rf"|(?P<segment>{_DIACRITICS}{_LETTER}{_DIACRITICS}(?:{TIE}{_LETTER}{_DIACRITICS})*)"
    rf"|(?P<stray>.)"
)
# What is one segment even with no tie: an affricate; a closing or a centring diphthong.
_UNTIED = re.compile(
    rf"(?:{'|'.join(AFFRICATES)})\W*\w?"
    r"|(?:[aɑæɐeɛəʌoɔøœ]\u0303?|aː)[ɪiʊuʏy]\u0303?|ɔø|[ɪʊeɛ]ə"
)
_ESPEAK_LANGUAGE = re.compile(r"\(\W*[a-z][^()]*\)")
_ESPEAK_ASCII = str.maketrans("ABCDEHIJLNOQRSTUVWXYZ@&?*", "ɑβçðɛħɪɟɫŋɔɣʀʃθʊʌœχøʒəæʔɾ", "'")


class Segment(NamedTuple):
    """A consonant or a vowel, with its diacritics. A diphthong or an affricate is one."""

    text: str
    phones: tuple[str, ...] = ()  # The nearest in ARPAbet, which has none for a glottal stop.
    syllabic: bool = False

    @property
    def letters(self) -> str:
        return "".join(symbol for symbol in self.text if symbol in LETTERS)


def segments(ipa: str) -> list[Segment]:
    """Each stress mark, tone number, syllable break and space is listed too, with no letters.

    >>> [segment.text for segment in phonetics.segments("tʃˈaɪnə")]
    ['tʃ', 'ˈ', 'aɪ', 'n', 'ə']
    """
    plain = unicodedata.normalize("NFD", " ".join(ipa.split())).replace("c\u0327", "ç")
    texts: list[str] = []
    for token in _TOKEN.finditer(plain.translate(symbols.VARIANTS)):
        if token["stray"]:
            raise ValueError(f"{token[0]!r} is not a symbol of the IPA, or is out of place")
        if token["segment"] and texts and _joins(texts[-1], token[0]):
            texts[-1] += token[0]
        else:
            texts.append(token[0])
    return [_segment(text) for text in texts]


def _joins(before: str, text: str) -> bool:
    if before[0] in symbols.VOWELS and text[0] in symbols.VOWELS:
        is_glide = any(mark in text for mark in _NON_SYLLABIC)
        if is_glide or before == text:  # A doubled vowel is a long one.
            return True
    return TIE not in text and bool(_UNTIED.fullmatch(before + text)) and before not in AFFRICATES


@lru_cache(maxsize=1024)
def _segment(text: str) -> Segment:
    letters = Segment(text).letters
    phones = AFFRICATES.get(letters) or tuple(p for letter in letters for p in LETTERS[letter])
    phones = tuple(phone for phone, _ in groupby(phones))
    if len(phones) > 1 and (phones[0], phones[1]) in DIPHTHONGS:
        phones = (DIPHTHONGS[phones[0], phones[1]], *phones[2:])
    if any(letter in symbols.VOWELS for letter in letters):
        if len(letters) == 1 and any(mark in text for mark in _NON_SYLLABIC):
            return Segment(text, ("W" if phones[0] in ("UW", "UH", "OW") else "Y",))
        return Segment(text, (*phones, "R") if "˞" in text else phones, True)
    if any(mark in text for mark in _SYLLABIC):
        return Segment(text, ("ER",) if phones == ("R",) else ("AH", *phones), True)
    return Segment(text, phones)


@lru_cache(maxsize=8192)
def from_ipa(ipa: str) -> tuple[Syllable, ...]:
    """The syllables of one or more words. A symbol that is not IPA raises `ValueError`.

    A stress mark may come before its syllable or before its vowel. A syllable's `text` is its
    IPA without the stress and the tone. Tone letters become Chao's numbers: ˧˥ is 35.

    >>> [(s.text, s.phones, s.stress) for s in phonetics.from_ipa("ʃɪvˈɔːn")]
    [('ʃɪ', ('SH', 'IH'), 0), ('vɔːn', ('V', 'AO', 'N'), 1)]
    """
    words = groupby(segments(ipa), lambda segment: segment.text == " ")
    return tuple(syllable for _, word in words for syllable in _syllables(list(word)))


def _syllables(word: Sequence[Segment]) -> Iterator[Syllable]:
    nuclei = [at for at, segment in enumerate(word) if segment.syllabic]
    edges = [0, *(_onset(word, before, at) for before, at in pairwise(nuclei)), len(word)]
    for start, stop in pairwise(edges):
        part = word[start:stop]
        if text := "".join(segment.text for segment in part if segment.letters):
            stress = next((_STRESSES[s.text] for s in part if s.text in _STRESSES), 0)
            tone = next((int(s.text) for s in part if s.text.isdigit()), 0)
            yield Syllable(
                text, _phones(part, after_vowel=start - 1 in nuclei), stress, tone or None
            )


def _onset(word: Sequence[Segment], before: int, nucleus: int) -> int:
    """Where a syllable starts: at a break that is written, or else by the maximal onset."""
    between = range(before + 1, nucleus)
    for at in between:
        follows_coda = word[at].text.isdigit() and at > before + 1
        if word[at].text == "." or follows_coda:
            return at + 1
        if word[at].text in _STRESSES and at < nucleus - 1:
            return at
    start = nucleus - (word[nucleus - 1].text in _STRESSES)
    if start - 1 not in between or word[start - 1].letters in ("", "ŋ"):
        return start
    start -= 1
    while start - 1 in between and _is_cluster(word[start - 1].letters, word[start].letters):
        start -= 1
    return start


def _is_cluster(first: str, second: str) -> bool:
    """Whether most languages that have both consonants would start a syllable with them."""
    if not first or first[0] == second[0]:
        return False
    if first in ("ts", "dz", "pf") or first + second in ("tl", "dl"):
        return False
    obstruent = first[0] in symbols.STOPS or first in "fvθβðɣ"
    if second in symbols.GLIDES:
        return obstruent or first in "mhsʃ"
    return obstruent and second in symbols.LIQUIDS


def _phones(syllable: Sequence[Segment], after_vowel: bool) -> tuple[str, ...]:
    sounds = [segment for segment in syllable if segment.letters]
    phones: list[str] = []
    for at, sound in enumerate(sounds):
        if sound.text == "ɾ" and at == 0 and after_vowel:
            phones.append("D")  # A tap between vowels is the flap of "ladder".
        elif sound.letters in "rɹ" and at and sounds[at - 1].letters in "əɜɝɚ":
            phones[-1] = "ER"
        else:
            phones += sound.phones
    if phones[-2:] == ["AH", "R"] and "˞" in sounds[-1].text:
        phones[-2:] = ["ER"]
    return tuple(phones) or ("HH",)


def clean_espeak(ipa: str, *, tonal: bool = False) -> str:
    """The output of `espeak-ng --ipa` as IPA.

    It marks changes of language, leaks its own ASCII names for some sounds, and in a tone language
    writes tone 3 as "ɜ".

    >>> phonetics.clean_espeak("(en)Sˈɒp(de)"), phonetics.clean_espeak("bˈoɜn", tonal=True)
    ('ʃˈɒp', 'bˈo3n')
    """
    ipa = unicodedata.normalize("NFD", _ESPEAK_LANGUAGE.sub("", ipa)).replace("c\u0327", "ç")
    ipa = ipa.replace("??", "ʊɐ\u032f")  # The vowel of German "durch".
    ipa = " ".join(ipa.translate(_ESPEAK_ASCII).translate(symbols.VARIANTS).split())
    if tonal:
        ipa = re.sub(f"(?<=[^ˈˌ ])(?<![{''.join(symbols.STOPS)}])ɜ|(?<=ɡ)ɜ", "3", ipa)
    # Its full stop and its hyphen are parts of its names for sounds, and never syllable breaks.
    return "".join(
        token[0] for token in _TOKEN.finditer(ipa.replace(".", "")) if not token["stray"]
    )
