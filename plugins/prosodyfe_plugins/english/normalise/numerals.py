"""Numbers whose reading depends on their context: counts, years, labels and identifiers."""

import re
from collections.abc import Iterator, Sequence

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.normalise import measures, numbers, quantities, spelling
from prosodyfe_plugins.english.normalise.context import TokenInContext
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM
from prosodyfe_plugins.english.tables import CURRENCY
from prosodyfe_plugins.english.words import Token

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


def digit_groups(words: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The index and reading of each token of a telephone or card number."""
    line = "".join(
        word.text + (" " if word.gap.strip() in ("", "(", ")") else " ,") for word in words
    )
    for found in _GROUPED_DIGITS.finditer(line):
        for index, group in enumerate(found[0].split(), line.count(" ", 0, found.start())):
            yield index, ("plus " if group.startswith("+") else "") + numbers.digits(group)


def number(c: TokenInContext) -> str | None:
    text, next_key = c.text, c.next.key
    if not re.search(r"\d", text):
        return None
    if m := re.fullmatch(r"(\d+)([¼-¾⅓-⅞])", text):
        return f"{numbers.decimal(m[1])} {quantities.and_fraction(spelling.read(m[2]))}"
    if re.search(rf"{CURRENCY}.*\d$", text) and measures.scale_of(next_key):
        return quantities.read(re.sub(CURRENCY, "", text))
    if re.match(rf"{MERIDIEM}([-–]\d|$)", next_key) and (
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
    first = c
    while first.previous.text.isdecimal() and c.index - first.index < 4:
        first = first.moved(-1)  # "The code is 123 456".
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
