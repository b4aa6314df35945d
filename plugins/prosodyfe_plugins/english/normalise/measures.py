"""Units that stand apart from their number, or that have more than one meaning."""

import re

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.normalise import quantities, spelling
from prosodyfe_plugins.english.normalise.context import DETERMINERS, TokenInContext
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM, NUMBER
from prosodyfe_plugins.english.tables import CURRENCY, inflect
from prosodyfe_plugins.english.words import is_rate

SCALES = tables.words("thousand million billion trillion")
_FRACTION = r"\d/\d\d?|[¼-¾⅓-⅞]"
_DIMENSIONS = tables.words("tall high wide long deep thick")
_LENGTH = _DIMENSIONS | tables.words(
    """above across ahead altitude apart away below cable depth distance elevation fell height
    jump jumped length measures race radius ran rope sprint swam width"""
)
_TIME = tables.words(
    """ago bake boil cook delay duration early elapsed eta lasted lasts late later remaining rest
    simmer take takes time timeout timer took wait waited"""
)
_BEFORE_SECONDS = tables.words("after every for within")
_PAYMENT = tables.words(
    "cost costs fine fined income lent owe owed owes paid pay price rent salary sum wages worth"
)


def unit(c: TokenInContext) -> str | None:
    """A word that completes the number before it."""
    amount, article = c.previous.text, c.earlier
    if c.previous.key in tables.UNIT_MODIFIERS or (c.previous.key in SCALES and c.text != "in"):
        amount, article = c.earlier.text, c.at(-3)
    if c.before.text == "/" and c.text in tables.UNITS and is_rate(c.earlier.text, c.text):
        return quantities.unit(c.text, True)  # "10 km / h"
    if re.search(r"\d°$", amount) and c.text in ("C", "F"):
        return "Celsius" if c.text == "C" else "Fahrenheit"
    if c.text == "x" and amount in tables.UNITS and c.next.text[:1].isdigit():
        return "by"
    if not re.search(r"[\d¼-¾⅓-⅞]$", amount):
        return None
    if c.word.key in tables.UNIT_MODIFIERS and c.next.key in tables.UNITS:
        return tables.UNIT_MODIFIERS[c.word.key]
    if symbol := re.search(CURRENCY, amount):
        name = inflect(tables.CURRENCIES[symbol[0]][0], c.modifies(article))
        return f"{scale} {name}" if (scale := scale_of(c.word.key)) else None
    if c.text == "x" and c.next.text[:1].isdigit() and c.later.text != "=":
        return "by"
    if m := re.fullmatch(rf"{MERIDIEM}(?:[-–](\d\d?(?::[0-5]\d)?))?", c.text):
        until = m[2] and quantities.time(m[2], meridiem_follows=True)  # "6 am-2 pm"
        if until or not m[2]:
            return f"{m[1].upper()}.M" + (f" to {until}" if until else "")
    if re.fullmatch(_FRACTION, c.text) and amount.isdecimal():
        return quantities.and_fraction(quantities.fraction(c.text) or spelling.read(c.text))
    # "4 in tall", but not "4 in high school".
    size = c.next.key in _DIMENSIONS and not (c.next.runs_on and c.later.pos == "NOUN")
    inches = (
        size
        or (c.dotted and not amount.isdecimal())
        or c.word.text == "in."
        or c.earlier.key == "ft"
    )
    initial = c.text in ("W", "V", "L") and c.next.text[:1].isupper()
    if initial or (c.text == "in" and not inches):
        return None
    part = re.fullmatch(_FRACTION, amount) and not c.earlier.text.isdecimal()
    one = (amount == "1" and c.previous.key not in SCALES) or bool(part) or c.modifies(article)
    return quantities.unit("min" if c.text == "m" and _is_time(c) else c.text, one)


def scale_of(word: str) -> str | None:
    return word if word in SCALES else tables.SCALES.get(word)


def ambiguous(c: TokenInContext) -> str | None:
    """A number with a letter or a mark that only its context can explain: "5m", "5l.", '6"'."""
    if re.fullmatch(NUMBER, c.text) and c.word.gap in ('" ', "' "):
        size = c.previous.key in DETERMINERS and c.after.pos in ("NOUN", "PROPN", "ADJ")
        pair = "x" in (c.before.text, c.after.text) or re.match("['\"]", c.before.gap + c.after.gap)
        if not (size or pair or c.after.key in _DIMENSIONS) or re.search("['\"]$", c.before.gap):
            return None
        return quantities.read(c.text + ("in" if '"' in c.word.gap else "ft"), size)
    m = re.fullmatch(rf"({NUMBER}(?:[-–]{NUMBER})?)([mlsdg])", c.text)
    if not m:
        return None
    amount, letter = quantities.read(m[1]), m[2]
    if name := _old_money(c, letter):
        return f"{amount} {inflect(name, m[1] == '1')}"
    one = c.modifies(c.previous)
    if letter == "m":
        if _is_time(c):
            return quantities.read(m[1] + "min", one)
        if c.next.tag == "NNS" and c.previous.key not in DETERMINERS:
            return f"{amount} million"
        # Where nothing tells, the letter is never wrong.
        length = one or c.is_near(_LENGTH) or not re.fullmatch(r"\d\d?", m[1])
        return None if length else f"{amount} M"
    decade = c.previous.key in (*DETERMINERS, "and", "early", "high", "late", "low", "mid", "upper")
    if (
        letter == "s"
        and len(m[1]) < 4
        and not decade
        and (c.is_near(_TIME) or c.previous.key in _BEFORE_SECONDS)
    ):
        return quantities.read(m[1] + "sec", one)
    model = (c.previous.key in ("a", "an") and not one) or re.match("[a-z]+[A-Z]", c.previous.text)
    network = letter == "g" and c.next.key in tables.words("coverage data network phone signal")
    return f"{amount} {letter.upper()}" if (letter == "s" and model) or network else None


def _is_time(c: TokenInContext) -> bool:
    """Whether "m" is minutes."""
    beside = " ".join(c.at(distance).text for distance in range(-3, 3))
    if re.search(r"\d ?h(rs?)? \d+ ?m\b|\d ?m \d+ ?s\b", beside):
        return True
    return c.is_near(_TIME) and not c.is_near(_LENGTH) and c.next.key != "of"


def _old_money(c: TokenInContext, letter: str) -> str | None:
    """Pounds, shillings and pence, as in "5l. 10s. 6d."."""
    name = {"l": "pound", "s": "shilling", "d": "penny|pence"}.get(letter)
    follows = re.fullmatch(
        {"s": r"£.*|[\d,]+l\.?", "d": r"£.*|\d\d?s\.?"}.get(letter, "-"), c.before.text
    )
    leads = re.fullmatch({"l": r"\d\d?s\.?", "s": r"\d\d?d\.?"}.get(letter, "-"), c.after.text)
    stop = c.word.text.endswith(".") and c.next.key != "of"
    priced = c.dotted and c.is_near(_PAYMENT) and not re.fullmatch(r"\d0s", c.text)
    rate = c.next.key in ("a", "per", "each")
    return name if follows or leads or priced or (stop and (letter != "s" or rate)) else None
