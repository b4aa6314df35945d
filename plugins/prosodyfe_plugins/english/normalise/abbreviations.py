"""Abbreviations, and capitals that may be either letters or a word."""

import re

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.g2p.dictionary import is_common_word
from prosodyfe_plugins.english.normalise import spelling
from prosodyfe_plugins.english.normalise.context import DETERMINERS, TokenInContext
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM


def address(c: TokenInContext) -> str | None:
    """A compass point or a kind of street, beside the street's name."""
    if c.text.lower() in tables.STREET_TYPES and not c.text.isupper():
        named = re.fullmatch(r"[A-Z][a-z]+|\d+(st|nd|rd|th)", c.previous.text)
        numbered = c.earlier.text.isdecimal() and c.previous.text.isalpha() and c.text != "sq"
        return tables.STREET_TYPES[c.text.lower()] if named or numbered else None
    leads = c.previous.text.isdecimal() and re.match(r"[A-Z][a-z]|\d+[a-z]", c.next.text)
    follows = c.before.key in tables.STREETS and len(c.text) == 2
    return tables.COMPASS.get(c.text) if leads or follows or c.previous.text[-1:] == "°" else None


def abbreviation(c: TokenInContext) -> str | None:
    text, possessive, _ = c.text.partition("'s")
    key, name_follows = text.lower(), c.next.text[:1].isupper()
    if key in tables.TITLE_OR_STREET:
        named = re.match(r"[A-Z]|\d+(st|nd|rd|th)$", c.previous.text)
        numbered = c.earlier.text.isdecimal() and c.previous.pos in ("NOUN", "PROPN", "ADJ")
        street = bool(named or numbered) and (not name_follows or c.next.text in tables.COMPASS)
        if text.istitle() or c.dotted or c.all_caps or street:
            return tables.TITLE_OR_STREET[key][street] + possessive
    if text == "v" and c.previous.text.istitle() and name_follows:
        return "versus"
    if text.upper() in tables.TIME_ZONES and re.search(
        rf"(\d|^){MERIDIEM}$|:\d\d$", c.previous.text
    ):
        return spelling.spell(text)
    if key in tables.BEFORE_NUMBER and c.dotted and c.next.text[:1].isdigit():
        return tables.BEFORE_NUMBER[key]
    title = text in ("Ms", "Rev", "Ft") and name_follows
    if key in tables.NEEDS_STOP and not (c.dotted or title):
        return None
    if (text, c.next.text) == ("VS", "Code"):
        return spelling.spell(text)
    if key in tables.TITLES and (text[0].isupper() or key not in tables.NEEDS_STOP):
        acronym = text.isupper() and not c.dotted and key not in ("mr", "mrs")
        return None if acronym else tables.TITLES[key] + possessive
    for table in tables.CONNECTIVES, tables.ABBREVIATIONS, tables.WHOLE_WORDS:
        if key in table:
            return table[key] + possessive
    return None


def letters(c: TokenInContext) -> str | None:
    """Letters that could also be a word."""
    if c.text == "a" and re.match(r"\.?\)|\. ", c.word.text[1:] + c.word.gap):
        return spelling.LETTER_A  # An item of a list.
    if c.text == "A":
        ends = c.word.text == "A." or not c.after.text or re.match("[,.;:?!)]", c.word.gap)
        if c.all_caps:
            return spelling.LETTER_A if ends else "a"
        title = c.previous.text.istitle() and c.next.text.istitle()  # "Once Upon A Time"
        inside = c.previous.text and not (title and c.word.pos == "DET")
        return spelling.LETTER_A if ends or inside or c.next.pos in ("AUX", "CCONJ") else None
    if c.text in tables.STATES and c.before.pos == "PROPN" and c.before.gap == ", ":
        return None if c.all_caps else spelling.spell(c.text)
    if c.text not in tables.AMBIGUOUS_INITIALISMS:
        return None
    if c.all_caps:
        return spelling.spell(c.text) if c.previous.key in ("a", "an", "the") else None
    determined = c.previous.key in DETERMINERS or c.previous.pos == "NUM"
    if c.text in tables.USUAL_INITIALISMS:
        name = determined or not _is_stressed_word(c)
    else:
        modifies = c.next.pos in ("NOUN", "PROPN", "NUM") and c.text not in ("OR", "ADD")
        paired = c.next.pos == "CCONJ" and c.later.text[:1].isupper() and c.text == "US"
        never_a_word = c.text in tables.words("AD AL DE ED ID LA MA PA") or c.after.text == "FM"
        name = determined or modifies or paired or never_a_word
    return spelling.spell(c.text) if name else None


def _is_stressed_word(c: TokenInContext) -> bool:
    """Whether capitals only stress "it", "led" or "sat"."""
    if c.text != "IT":
        return c.previous.key in tables.words("i you he she we they who has have had")
    if c.next.pos == "NOUN":
        return False
    others = (w for w in c.near if w.text not in tables.AMBIGUOUS_INITIALISMS | tables.ACRONYMS)
    shouted = (re.fullmatch("[A-Z]{3,}", w.text) and is_common_word(w.key) for w in others)
    return any(shouted) or (not c.next.text and c.previous.key in ("is", "was", "do", "that's"))
