"""Dates: those that are one word, and the day beside a month's name."""

import re

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.normalise import numbers, quantities
from prosodyfe_plugins.english.normalise.context import TokenInContext
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM
from prosodyfe_plugins.english.tables import MONTHS

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_ORDINAL = r"(?i:st|nd|rd|th)"
_BEFORE_DATE = tables.words("on due until till dated since expires")
_NUMERIC = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d")
_NAME = "(?P<month>[A-Za-z]{3,9})"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAMED = (
    rf"(?P<day>{_DAY})-?{_NAME}(?:-?{_YEAR})?",
    rf"{_NAME}-(?P<day>{_DAY})(?:-{_YEAR})?",
    rf"(?P<year>\d{{4}})-{_NAME}-(?P<day>{_DAY})",
)


def month(text: str) -> str | None:
    """The month that a name or an abbreviation stands for, in any case."""
    name = tables.CALENDAR.get(text.rstrip(".").title())
    return name if name in MONTHS else None


def _day(digits: str) -> str:
    return numbers.ordinal(numbers.cardinal(int(digits)))


def _words(name: str | None, day: str | None, year: str | None, day_first: bool) -> str:
    parts = [name, day and _day(day)]
    if day_first and name and day:
        parts = [f"the {_day(day)} of", name]
    if year:
        parts.append(numbers.year(int(year)) if int(year) > 99 else numbers.pair(int(year)))
    return " ".join(filter(None, parts))


def numeric(text: str, order: str, day_first: bool) -> str | None:
    """Read fields in an `order` such as "dmy"; by default, in the dialect's own if that fits."""
    fields = re.split(r"[-/.]", text)
    if not all(re.fullmatch(r"\d\d?|\d{4}", field) for field in fields):
        return None
    if order:
        orders = [order]
    elif len(fields[0]) == 4:
        orders = ["ymd"[: len(fields)]]
    else:
        orders = ["dmy", "mdy"] if day_first or "." in text else ["mdy", "dmy"]
        orders = [letters[: len(fields)] for letters in orders]
    for letters in orders:
        if len(letters) == len(fields) and set(letters) <= set("ymd"):
            value = dict(zip(letters, fields, strict=True))
            if 1 <= int(value.get("m", 1)) <= 12 and 1 <= int(value.get("d", 1)) <= 31:
                name = MONTHS[int(value["m"]) - 1] if "m" in value else None
                return _words(name, value.get("d"), value.get("y"), day_first)
    return None


def read(text: str, day_first: bool) -> str | None:
    """Read a word that can only be a date, or give None."""
    if _NUMERIC.fullmatch(text):
        return numeric(text, "", day_first)
    if m := re.fullmatch(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d(?::\d\d)?)(Z|[-+]\d\d:\d\d)?", text):
        day, hour = read(m[1], day_first), quantities.time(m[2])
        zone = f" {quantities.zone('UTC' + m[3].strip('Z'))}" if m[3] else ""
        return day and hour and f"{day} at {hour}{zone}"
    m = re.fullmatch(r"(?:19|20)(\d\d)[-/](\d\d)", text)
    if m and m[2] <= m[1] != "99":  # No span of years, as "2010-11" is.
        return numeric(text, "ym", day_first)
    if re.fullmatch(r"\d\d/(19|20)\d\d", text):
        return numeric(text, "my", day_first)
    for pattern in _NAMED:
        if (m := re.fullmatch(pattern, text)) and (name := month(m["month"])):
            return _words(name, m["day"], m["year"], day_first or m.start("day") == 0)
    if len(ends := re.split("[-–]", text)) == 2 and all(map(_NUMERIC.fullmatch, ends)):
        first, last = (read(end, day_first) for end in ends)
        return first and last and f"{first} to {last}"
    return None


def date(c: TokenInContext) -> str | None:
    if _is_month(c) and (c.next.text[:1].isdigit() or c.previous.text[:1].isdigit()):
        return month(c.text)
    if c.text in tables.CALENDAR and not month(c.text) and _starts_date(c.moved(1)):
        return tables.CALENDAR[c.text]  # "Sat 5 Oct", "Mon, Jan 5".
    if not re.search(r"\d", c.text):
        return None
    alone = c.next.key not in ("of", *tables.UNITS) and c.next.pos != "NOUN"
    if alone and c.previous.key in _BEFORE_DATE and re.fullmatch(r"\d\d?/\d\d?", c.text):
        return numeric(c.text, "", c.day_first)
    return read(c.text, c.day_first) or _days_after_month(c) or _days_before_month(c)


def _starts_date(c: TokenInContext) -> bool:
    return bool(_days_before_month(c) or (_is_month(c) and c.next.text[:1].isdigit()))


def _is_month(c: TokenInContext) -> bool:
    """Without a capital, "may" and "march" need more evidence than a number beside them."""
    if not month(c.text):
        return False
    if c.text not in ("may", "march", "mar"):
        return True
    year = any(re.fullmatch(r"(1\d|20)\d\d", word.text) for word in (c.after, c.later))
    ordinal = re.fullmatch(_DAY + _ORDINAL, c.next.text)
    return bool(year or ordinal) or not _BEFORE_DATE.isdisjoint([c.before.key, c.earlier.key])


def _days_after_month(c: TokenInContext) -> str | None:
    """As in "May 5", "May 5-7" and "May 5, 6 and 7"."""
    if not re.fullmatch(rf"{_DAY}(?:[-–]{_DAY})?", c.text) or c.counts:
        return None
    if re.fullmatch(MERIDIEM, c.next.key) or c.next.key == "o'clock":
        return None
    back = 1
    while back < 6 and re.fullmatch(f"{_DAY}|and|or|to|through", c.at(-back).text):
        back += 1
    named = c.moved(-back)
    if not (_is_month(named) and named.word.runs_on) or _days_before_month(named.moved(-1)):
        return None
    return " to ".join(map(_day, re.split("[-–]", c.text)))


def _days_before_month(c: TokenInContext) -> str | None:
    """As in "5 May" and "5-7 May"."""
    m = re.fullmatch(rf"({_DAY}){_ORDINAL}?(?:[-–]({_DAY}){_ORDINAL}?)?", c.text)
    if not (m and c.next.text and _is_month(c.moved(1))) or c.previous.key in tables.NUMBERED:
        return None
    days = " to the ".join(map(_day, filter(None, m.groups())))
    return f"{days} of" if c.previous.key == "the" else f"the {days} of"
