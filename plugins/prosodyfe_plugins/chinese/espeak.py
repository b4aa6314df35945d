"""Text for espeak-ng's pinyin and Jyutping voices.

They get our syllables, because espeak-ng's own readings ignore the words around a character.
"""

import re

from prosodyfe import VOWELS, Sentence, Syllable
from prosodyfe_plugins.chinese.grammar import pairs

_PUNCTUATION = str.maketrans("。、…—，？！；：．", ".,,,,?!;:.")
# espeak-ng's names for English phonemes, where they are not ARPAbet's in lower case.
_ENGLISH = pairs(
    """AA A:, AE a, AH V, AO O:, AW aU, AY aI, EH E, ER 3:, EY eI, IH I, IY i:, OW oU, OY OI, UH U,
    UW u:, CH tS, DH D, HH h, JH dZ, NG N, SH S, TH T, Y j, ZH Z"""
)
# Spelt as such, a syllable that is only a nasal loses its length and tone.
_SYLLABIC_NASALS = {"m": "m-", "ng": "N-"}


def text(sentence: Sentence) -> str:
    parts = []
    for word, gap in zip(sentence.words, sentence.gaps, strict=True):
        if word.ipa:  # The engine fills in its phonemes.
            spoken = word.spoken
        elif word.syllables[0].tone:
            spoken = " ".join(_chinese(syllable, sentence.lang) for syllable in word.syllables)
        else:  # These voices would read English letters as Chinese syllables.
            spoken = f"[[_^_en {'|'.join(map(_english, word.syllables))} _^_{sentence.lang}]]"
        parts.append(spoken + _punctuation(gap))
    return " ".join(parts)


def piper_text(sentence: Sentence) -> str:
    """For the espeak-ng in Piper, whose `cmn` voice reads pinyin and English, but no erhua."""
    parts = []
    for word, gap in zip(sentence.words, sentence.gaps, strict=True):
        pinyin = " ".join(syllable.text for syllable in word.syllables)
        pinyin = re.sub(r"(?<!\be)r(\d)", r"\1 er5", pinyin)
        is_chinese = word.syllables[0].tone and not word.ipa
        parts.append((pinyin if is_chinese else word.spoken) + _punctuation(gap))
    return " ".join(parts)


def _punctuation(gap: str) -> str:
    return "".join(re.findall("[,.?!;:]", gap.translate(_PUNCTUATION))[:1])


def _chinese(syllable: Syllable, lang: str) -> str:
    nasal = _SYLLABIC_NASALS.get(syllable.text[:-1]) if lang == "yue" else None
    return f"[[{nasal}{syllable.tone}]]" if nasal else syllable.text


def _english(syllable: Syllable) -> str:
    phonemes = []
    for phone in syllable.phones:
        stress = "'" if syllable.stress == 1 and phone in VOWELS else ""
        phonemes.append(stress + _ENGLISH.get(phone, phone.lower()))
    return "|".join(phonemes)
