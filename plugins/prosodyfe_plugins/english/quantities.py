"""Reads what is written with digits: money, times, dates, fractions, ranges and measures."""

import re

from prosodyfe_plugins.english import numbers
from prosodyfe_plugins.english.tables import CURRENCIES, MONTHS, SCALES, SYMBOLS, UNITS

NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
MONEY = "[" + "".join(CURRENCIES) + "]"
MERIDIEM = r"(?i:([ap])\.?m\.?)"
_SCALE = f"(?ai:{'|'.join(SCALES)})?"
_SIGNS = {"-": "minus", "−": "minus", "+": "plus", "±": "plus or minus", "~": "about"}
_IDIOMS = {"24/7": "twenty-four seven", "9/11": "nine eleven", "401k": "four oh one K"}


def counted(name: str, one: bool) -> str:
    """Inflect "meter" or "foot|feet"."""
    singular, _, plural = name.partition("|")
    return singular if one else plural or singular + "s"


def unit(text: str, one: bool) -> str | None:
    """Read "kg" or "km/h"."""
    name, _, period = text.partition("/")
    return counted(UNITS[name], one) + _per(period) if name in UNITS else None


def _per(period: str) -> str:
    return f" per {counted(UNITS.get(period, period), True)}" if period else ""


def money(symbol: str, amount: str, scale: str = "", singular: bool = False) -> str:
    major, minor = CURRENCIES[symbol]
    whole, _, cents = amount.partition(".")
    if scale or not minor or len(cents) > 2:
        return " ".join([numbers.decimal(amount), *scale.split(), counted(major, singular)])
    count, parts = int(cents.ljust(2, "0")), []
    if whole.strip("0") or not count:
        parts.append(f"{numbers.decimal(whole or '0')} {counted(major, singular or whole == '1')}")
    if count:
        parts.append(f"{numbers.cardinal(count)} {counted(minor, singular or count == 1)}")
    return " and ".join(parts)


def time(text: str, meridiem_follows: bool = False) -> str | None:
    match = re.fullmatch(rf"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?(?::([0-5]\d))? ?{MERIDIEM}?", text)
    if not match or not (match[4] or ":" in text or meridiem_follows):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    parts = [numbers.cardinal(hour)]
    if minute:
        parts.append(numbers.pair(minute))
    elif not (match[4] or meridiem_follows):
        parts.append("o'clock" if 0 < hour <= 12 else "hundred")
    if second:
        parts.append(f"and {numbers.cardinal(second)} {counted('second', second == 1)}")
    return " ".join([*parts, f"{match[4].upper()}.M"] if match[4] else parts)


def date(text: str, order: str = "") -> str | None:
    """Read numeric fields in an `order` such as "dmy"; by default, the American one that fits."""
    fields = re.split(r"[-/.]", text)
    if not all(re.fullmatch(r"\d\d?|\d{4}", field) for field in fields):
        return None
    if not order and len(fields) == 3:
        day_first = int(fields[0]) > 12 or "." in text
        order = "ymd" if len(fields[0]) == 4 else "dmy" if day_first else "mdy"
    if len(order) != len(fields) or not set(order) <= set("ymd"):
        return None
    value = dict(zip(order, map(int, fields), strict=True))
    if not (1 <= value.get("m", 1) <= 12 and 1 <= value.get("d", 1) <= 31):
        return None
    parts = [MONTHS[value["m"] - 1]] if "m" in value else []
    if "d" in value:
        parts.append(numbers.ordinal(numbers.cardinal(value["d"])))
    if "y" in value:
        parts.append(numbers.year(value["y"]) if value["y"] > 99 else numbers.pair(value["y"]))
    return " ".join(parts)


def _year_or_count(text: str) -> str:
    return numbers.year(int(text)) if re.fullmatch(r"(1\d|20)\d\d", text) else numbers.decimal(text)


def read(text: str, singular: bool = False) -> str | None:
    """Read a word by its form alone, or give None. `singular` is for "a $5 bill"."""
    if text in _IDIOMS:
        return _IDIOMS[text]
    if text[0] in _SIGNS and text[1:] and (rest := read(text[1:], singular)):
        return f"{_SIGNS[text[0]]} {rest}"
    if re.fullmatch(NUMBER, text):
        identifier = re.fullmatch(r"\d{7,}(?<!000)", text)
        return numbers.digits(text) if identifier else numbers.decimal(text)
    if m := re.fullmatch(rf"(?:US|[AC])?({MONEY})({NUMBER})({_SCALE})(?:/([a-z]+))?", text):
        return money(m[1], m[2], SCALES.get(m[3].lower(), ""), singular) + _per(m[4])
    if m := re.fullmatch(rf"({NUMBER})({MONEY})", text):
        return money(m[2], m[1], singular=singular)
    if m := re.fullmatch(rf"({NUMBER})(?i:st|nd|rd|th)(s?)", text):
        return numbers.ordinal(numbers.decimal(m[1])) + m[2]
    if m := re.fullmatch(r"(\d0|\d{3}0|[1-9]00|\d{1,4}(?='))'?[sS]", text):
        return numbers.plural(_year_or_count(m[1]))
    m = re.fullmatch(rf"({NUMBER})(-?)([^\d.]+)", text)
    if m and (name := unit(m[3], singular or m[1] == "1" or bool(m[2]))):
        return f"{numbers.decimal(m[1])} {name}"
    if re.fullmatch(r"(\d-)?(\d{3}[-.])?\d{3}-\d{4}(?<!00)|\d{3}([-.]\d{2,4}){2}(?<=\d{4})", text):
        return numbers.digits(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d\d(\d\d)?|\d\d?([-.])\d\d?\2\d{4}", text):
        return date(text)
    return time(text) or _compound(text, singular)


def _compound(text: str, singular: bool) -> str | None:
    """Two or more numbers, and what stands between them."""
    if m := re.fullmatch(r"([1-9]\d?)/([1-9]\d?|1000?)", text):
        top, bottom = int(m[1]), int(m[2])
        if top < bottom:
            return numbers.fraction(top, bottom)
    if m := re.fullmatch(r"(\d)'(\d\d?)", text):
        return f"{numbers.decimal(m[1])} foot {numbers.decimal(m[2])}"
    if m := re.fullmatch(
        rf"({MONEY}?)({NUMBER}|\d\d?:\d\d)%?[-–:]{MONEY}?(\d[^-–:]*(?::\d\d[^-–:]*)?)", text
    ):
        if re.fullmatch(r"(1\d|20)\d\d", m[2]) and re.fullmatch(r"\d{1,4}", m[3]) and not m[1]:
            return f"{_year_or_count(m[2])} to {_year_or_count(m[3].lstrip('0') or '0')}"
        if (first := read(m[2])) and (last := read(m[1] + m[3], singular)):
            return f"{first} to {last}"
    if m := re.fullmatch(rf"({NUMBER})([kKMB]|bn|x|\+)", text):
        suffix = {"x": "times", "+": "plus", "K": "K", "k": "K"}.get(m[2]) or SCALES[m[2].lower()]
        return f"{numbers.decimal(m[1])} {suffix}"
    if re.fullmatch(rf"{NUMBER}(?:[*×x^+=]{NUMBER})+", text):
        signs = SYMBOLS | {"x": "by"}
        return " ".join(signs.get(p) or numbers.decimal(p) for p in re.split("([*×x^+=])", text))
    return None
