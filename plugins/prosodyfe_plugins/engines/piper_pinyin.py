"""Writes a plan's syllables for a Piper voice of the `pinyin` type: an initial, a final, a tone.

Piper would choose the readings itself, with a large model that it downloads.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from prosodyfe import VOWELS, ProsodyError, Sentence, Syllable

_NO_INITIAL = "Ø"
_PINYIN = re.compile("([zcs]h|[b-df-hj-np-tw-z]|)(er|.+?)(r?)([1-5])")
# The voice has no syllable without a vowel, as in 嗯.
_NASALS = {"m": "mu", "n": "en", "ng": "en", "hm": "hen", "hng": "heng"}


def _table(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


# The voice knows no English either, so it is given the nearest pinyin. Set by hand.
_VOWELS = _table(
    "AA:a AE:ai AH:e AO:ao AW:ao AY:ai EH:ei ER:e EY:ei IH:i IY:i OW:ou OY:ui UH:u UW:u"
)
_INITIALS = _table("CH:ch DH:z HH:h JH:zh NG:n SH:sh TH:s V:w ZH:r")  # Or its own letter.
_BEFORE_I = _table("ch:q zh:j sh:x s:x z:j w:f r:l")
_ALONE = _table("L:er R:er N:en NG:en M:mu B:bu P:pu F:fu V:fu W:wu Y:yi D:de T:te G:ge K:ke HH:he")


def phonemes(sentence: Sentence) -> list[str]:
    found: list[str] = []
    for word, gap in zip(sentence.words, sentence.gaps, strict=True):
        for syllable in word.syllables:
            for pinyin in [syllable.text] if syllable.tone else _as_pinyin(syllable):
                found += _symbols(pinyin)
        # A space would be a pause. Brackets have no symbol.
        found += re.findall("[。.？?！!—…、，,：:；;]", re.sub("[()（）]", "，", gap))[-1:]
    return found


def ids(symbols: Sequence[str], id_map: Mapping[str, Sequence[int]]) -> list[int]:
    """Padded after each syllable and each mark, not after each symbol as in other voices."""
    padded = (s for symbol in symbols for s in (symbol, *([] if symbol.isalpha() else "_")))
    try:
        return [number for symbol in ("^", *padded, "$") for number in id_map[symbol]]
    except KeyError as error:
        raise ProsodyError(f"the Piper voice's phoneme_id_map lacks {error}") from error


def _symbols(pinyin: str) -> list[str]:
    parts = _PINYIN.fullmatch(_NASALS.get(pinyin[:-1], pinyin[:-1]) + pinyin[-1])
    if not parts:
        raise ProsodyError(f"a Piper voice of the pinyin type cannot say {pinyin}")
    initial, final, erhua, tone = parts.groups()
    return [initial or _NO_INITIAL, final, tone, *([_NO_INITIAL, "er", "5"] if erhua else [])]


def _as_pinyin(syllable: Syllable) -> Iterator[str]:
    """A consonant that has no vowel after it becomes a neutral syllable, as in a loanword."""
    phones = ["", *syllable.phones, ""]
    for before, phone, after in zip(phones, phones[1:], phones[2:], strict=False):
        if phone in VOWELS:
            initial = "" if before in VOWELS else _INITIALS.get(before, before.lower())
            if (final := _VOWELS[phone]) == "i":
                initial = _BEFORE_I.get(initial, initial) or "y"
            yield f"{initial}{final}{1 if syllable.stress else 5}"
        elif after not in VOWELS:
            yield _ALONE.get(phone, _INITIALS.get(phone, phone.lower()) + "i") + "5"
