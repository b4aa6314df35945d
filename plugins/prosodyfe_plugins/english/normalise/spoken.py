"""The rule-based text normaliser: expands non-standard words (Sproat et al. 2001) in context.

Each token is classified by its form, its neighbours and their POS tags, and then verbalised. A
rule gives its reading, or None if it does not apply. The rules were written with LJSpeech's
odd-numbered chapters in view.
"""

import re
import unicodedata
import warnings
from collections.abc import Sequence

from prosodyfe import ProsodyWarning
from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.g2p.dictionary import is_common_word
from prosodyfe_plugins.english.normalise import (
    dates,
    measures,
    numbers,
    quantities,
    signs,
    spelling,
)
from prosodyfe_plugins.english.normalise.context import DETERMINERS, TokenInContext
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM
from prosodyfe_plugins.english.tables import CURRENCY
from prosodyfe_plugins.english.words import Token, normalise_token

_BEFORE_YEAR = tables.words(
    "in of by since until till from before after during year the early late"
)
# These may stand between "order" or "ending" and its digits.
_BEFORE_IDENTIFIER = tables.words("is was in with number no code id")
# A telephone or card number in groups: "+44 20 7946 0958", "(555) 123-4567".
_GROUPED_DIGITS = re.compile(
    r"(?<![^ ,])(?:(?:\+\d{1,3}|0\d{2,4})(?: \d[\d-]{0,8}){2,5}|\d{3} \d{3}[ -]\d{4}"
    r"|(?!19|20)\d{4}(?: \d{4}){3})(?!\S)"
)


def spoken_forms(words: Sequence[Token], day_first: bool = False) -> list[str]:
    """The normalised text of each token of a sentence."""
    said = [_verbalise(TokenInContext(words, index, day_first)) for index in range(len(words))]
    line = "".join(
        word.text + (" " if word.gap.strip() in ("", "(", ")") else " ,") for word in words
    )
    for found in _GROUPED_DIGITS.finditer(line):
        for index, group in enumerate(found[0].split(), line.count(" ", 0, found.start())):
            sign = "plus " if group.startswith("+") else ""
            said[index] = sign + numbers.digits(group)
    return said


def _verbalise(c: TokenInContext) -> str:
    rules = dates.date, _roman, _address, measures.unit, signs.sign, measures.ambiguous
    for rule in (*rules, _abbreviation, _number, _letters):
        if found := rule(c):
            break
    else:
        found = spelling.read(c.text, c.all_caps)
    if said := normalise_token(found).strip():
        return said
    warnings.warn(f"{c.text[:20]!r} has no reading in English", ProsodyWarning, stacklevel=2)
    return "uh"


def _address(c: TokenInContext) -> str | None:
    """A compass point or a kind of street, beside the street's name."""
    if c.text.lower() in tables.STREET_TYPES and not c.text.isupper():
        named = re.fullmatch(r"[A-Z][a-z]+|\d+(st|nd|rd|th)", c.previous.text)
        numbered = c.earlier.text.isdecimal() and c.previous.text.isalpha() and c.text != "sq"
        return tables.STREET_TYPES[c.text.lower()] if named or numbered else None
    leads = c.previous.text.isdecimal() and re.match(r"[A-Z][a-z]|\d+[a-z]", c.next.text)
    follows = c.before.key in tables.STREETS and len(c.text) == 2
    return tables.COMPASS.get(c.text) if leads or follows or c.previous.text[-1:] == "°" else None


def _roman(c: TokenInContext) -> str | None:
    text, possessive, _ = unicodedata.normalize("NFKC", c.text).partition("'s")
    cue, name = c.previous.key, c.previous.text
    value = numbers.roman(text.upper() if cue in tables.NUMBERED and text != "i" else text)
    if value is None or text in tables.words("C D L M c d l m x mix di mi cm mm ml MIX CD DC"):
        return None
    crowned = c.earlier.key in tables.RULERS and c.earlier.runs_on
    latin = cue.endswith("us") and len(text) > 1 and cue != "nexus"  # "Sixtus IV"
    heir = c.earlier.key in tables.MONARCHS and c.earlier.runs_on and text in ("II", "III", "IV")
    ordinal = (
        name[:1].isupper() and value < 40 and (cue in tables.MONARCHS or crowned or latin or heir)
    )
    if text == "I":
        titled = name.istitle() and not ordinal and c.earlier.pos != "DET"
        named = name[:1].isupper() and c.next.pos in ("", "ADP", "CCONJ")
        subject = ordinal and c.earlier.pos in ("", "CCONJ") and c.next.tag == "VBD"
        if not (
            crowned or titled or named or subject or c.earlier.key == "world" or cue == "chapter"
        ):
            return None
    said = numbers.cardinal(value)
    if ordinal:
        return f"the {numbers.ordinal(said)}{possessive}"
    # A heading, but not the size "XL" or the answer "X".
    alone = len(c.words) == 1 and re.fullmatch("(?!I$|XL$)[IVXL]+|[IVXLC]{3,}", text)
    heading = alone and (len(text) > 1 or c.dotted)
    sequel = text == "IV" and name.istitle() and (c.previous.pos == "PROPN" or not c.next.text)
    certain = heading or sequel or not c.text.isascii()  # Unicode has its own numerals.
    if cue in tables.NUMBERED or certain or re.fullmatch("(?!IV$|XXX$)[IVX]{2,}", text):
        return said + possessive
    return numbers.year(value) if len(text) > 4 else None


def _abbreviation(c: TokenInContext) -> str | None:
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


def _number(c: TokenInContext) -> str | None:
    text, next_key = c.text, c.next.key
    if not re.search(r"\d", text):
        return None
    if m := re.fullmatch(r"(\d+)([¼-¾⅓-⅞])", text):
        return f"{numbers.decimal(m[1])} {quantities.and_fraction(spelling.read(m[2]))}"
    if re.search(rf"{CURRENCY}.*\d$", text) and measures.scale_of(next_key):
        return quantities.read(re.sub(CURRENCY, "", text))
    if re.fullmatch(MERIDIEM, next_key) and (
        time := quantities.time(text, True) or quantities.read(text)
    ):
        return time.replace(" o'clock", "")
    clock = c.previous.key in ("at", "until") or c.next.text in tables.TIME_ZONES
    if clock and (time := quantities.time(text)):
        return time
    if "/" in text and (said := _rating_or_fraction(c)):
        return said
    if re.fullmatch(r"\.\d\d", text) and next_key in tables.GUNS:
        return numbers.decimal(text[1:])
    if text.isdecimal() and (said := _whole_number(c)):
        return said
    return quantities.read(text, c.modifies(c.previous))


def _rating_or_fraction(c: TokenInContext) -> str | None:
    if c.next.key == "of" or (c.next.key in tables.UNITS and c.next.key != "in"):
        return quantities.fraction(c.text) if c.text != "24/7" else None
    m = re.fullmatch(r"(?!1/)(\d{1,3}(?:\.\d)?)/(5|10|100)", c.text)
    if (c.next.pos != "NOUN" or c.next.key == "stars") and m and float(m[1]) <= int(m[2]):
        return f"{numbers.decimal(m[1])} out of {numbers.decimal(m[2])}"
    return None


def _whole_number(c: TokenInContext) -> str | None:
    text, cue = c.text, c.previous.key
    if text == "000" and re.fullmatch(r"[1-9]\d{0,2}", cue) and c.next.text != text:
        return "thousand"  # "10 000".
    first = c.moved(-1) if c.previous.text.isdecimal() else c  # "The code is 123 456".
    named = first.earlier.key if first.before.key == "is" else first.before.key
    if (named in tables.CODES and len(text) > 2 and c.next.tag != "NNS") or _is_identifier(c):
        return numbers.digits(text)
    if len(text) > 4:
        zip_code = len(text) == 5 and re.fullmatch("[A-Z]{2}", c.before.text)
        return numbers.digits(text) if zip_code and c.before.text not in tables.UNITS else None
    value = int(text)
    address = c.next.text.istitle() and not tables.STREETS.isdisjoint([c.later.key, c.at(3).key])
    address |= c.next.key.upper() in tables.COMPASS and bool(re.match(r"[A-Z\d]", c.later.text))
    if value > 100 and not c.counts and (address or cue in tables.LABELS):
        return numbers.year(value)  # In pairs: "room one oh one".
    if 1000 <= value < 2100 and (not c.counts or (cue in _BEFORE_YEAR and value % 100)):
        return numbers.year(value)
    return None


def _is_identifier(c: TokenInContext) -> bool:
    """As in "your order number is 583920" and "the card ending in 4417"."""
    if len(c.text) < 4 or c.counts or c.text.endswith("000"):
        return False
    back = 1
    while back < 4 and c.at(-back).key in _BEFORE_IDENTIFIER - tables.IDENTIFIERS:
        back += 1
    between = {c.at(-distance).key for distance in range(1, back)}
    if c.at(-back).key in ("ending", "ends"):  # But a war ends in a year.
        return not re.match("19|20", c.text) or c.is_near(tables.words("account card number phone"))
    labelled = c.at(-back).key in tables.IDENTIFIERS and not between & {"in", "with"}
    return labelled or ("number" in between and len(c.text) > 4)


def _letters(c: TokenInContext) -> str | None:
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
