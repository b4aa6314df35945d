"""The rule-based text normaliser: expands non-standard words (Sproat et al. 2001) in context.

Each token is classified by its form, its neighbours and their POS tags, and then verbalised. A
rule gives its reading, or None if it does not apply. The rules were written with LJSpeech's
odd-numbered chapters in view.
"""

import warnings
from collections.abc import Sequence

from prosodyfe import ProsodyWarning
from prosodyfe_plugins.english.normalise import (
    abbreviations,
    dates,
    measures,
    numerals,
    roman,
    signs,
    spelling,
)
from prosodyfe_plugins.english.normalise.context import TokenInContext
from prosodyfe_plugins.english.words import Token, normalise_token

# The first that applies counts.
_RULES = (
    dates.date,
    roman.numeral,
    abbreviations.address,
    measures.unit,
    signs.sign,
    measures.ambiguous,
    abbreviations.abbreviation,
    numerals.number,
    abbreviations.letters,
)


def spoken_forms(words: Sequence[Token], day_first: bool = False) -> list[str]:
    """The normalised text of each token of a sentence."""
    said = [_verbalise(TokenInContext(words, index, day_first)) for index in range(len(words))]
    for index, digits in numerals.digit_groups(words):
        said[index] = digits
    return said


def _verbalise(c: TokenInContext) -> str:
    for rule in _RULES:
        if found := rule(c):
            break
    else:
        found = spelling.read(c.text, c.all_caps)
    if said := normalise_token(found).strip():
        return said
    warnings.warn(f"{c.text[:20]!r} has no reading in English", ProsodyWarning, stacklevel=2)
    return "uh"
