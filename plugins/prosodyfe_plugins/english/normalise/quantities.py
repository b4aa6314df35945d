"""Verbalises the numeric semiotic classes: money, times, dates, fractions, ranges, measures."""

import re

from prosodyfe_plugins.english.normalise import numbers
from prosodyfe_plugins.english.tables import (
    CURRENCIES,
    MONEY,
    MONTHS,
    PERIODS,
    SCALES,
    SYMBOLS,
    UNITS,
    pairs,
)

NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
MERIDIEM = r"(?i:([ap])\.?m\.?)"
_SCALE = f"(?ai:{'|'.join(SCALES)})?"
_SIGNS = {"-": "minus", "−": "minus", "+": "plus", "±": "plus or minus", "~": "about"}
_IDIOMS = pairs("401k four oh one K, 401(k) four oh one K, 100s hundreds, 1000s thousands")
_DENOMINATORS = (*range(2, 11), 16, 32, 64, 100, 1000)  # "12/25" and "9/11" are no fractions.
_DIGIT_STRING = re.compile(  # Telephone numbers and ZIP codes.
    r"(\d-)?(\d{3}[-.])?\d{3}-\d{4}(?<!00)|\d{3}([-.]\d{2,4}){2}(?<=\d{4})|\d{5}-\d{4}"
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def inflect(name: str, one: bool) -> str:
    """Inflect "meter" or "foot|feet"."""
    singular, _, plural = name.partition("|")
    return singular if one else plural or singular + "s"


def unit(text: str, one: bool) -> str | None:
    """Read "kg" or "km/h"."""
    name, *periods = text.split("/")
    known = name in UNITS and all(map(per, periods))
    return inflect(UNITS[name], one) + "".join(map(per, periods)) if known else None


def per(period: str) -> str:
    """Read what follows a slash, if it makes a rate."""
    name = UNITS.get(period) or (period if period in PERIODS else "")
    return f" per {inflect(name, True)}" if name else ""


def money(symbol: str, amount: str, scale: str = "", singular: bool = False) -> str:
    major, minor = CURRENCIES[symbol]
    whole, _, cents = amount.partition(".")
    if scale or not minor or len(cents) > 2:
        return " ".join([numbers.decimal(amount), *scale.split(), inflect(major, singular)])
    count, parts = int(cents.ljust(2, "0")), []
    if whole.strip("0") or not count:
        parts.append(f"{numbers.decimal(whole or '0')} {inflect(major, singular or whole == '1')}")
    if count:
        parts.append(f"{numbers.cardinal(count)} {inflect(minor, singular or count == 1)}")
    return " and ".join(parts)


def time(text: str, meridiem_follows: bool = False) -> str | None:
    match = re.fullmatch(rf"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?(?::([0-5]\d))? ?{MERIDIEM}?", text)
    if not match or not (match[4] or ":" in text or meridiem_follows):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if not (hour or minute or second):
        return "midnight" if text.startswith("00") else None
    parts = [numbers.cardinal(hour)]
    if minute:
        parts.append(numbers.pair(minute))
    elif not (match[4] or meridiem_follows):
        parts.append("o'clock" if 0 < hour <= 12 else "hundred")
    if second:
        parts.append(f"and {numbers.cardinal(second)} {inflect('second', second == 1)}")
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


def and_fraction(words: str) -> str:
    """Turn "one half" into "and a half"."""
    return "and " + re.sub("^one(?= [^e])", "a", words)


def _year_or_count(text: str) -> str:
    return numbers.year(int(text)) if re.fullmatch(r"(1\d|20)\d\d", text) else numbers.decimal(text)


def read(text: str, singular: bool = False) -> str | None:
    """Read a word by its form alone, or give None. `singular` is for "a $5 bill"."""
    if text in _IDIOMS:
        return _IDIOMS[text]
    if text[0] in _SIGNS and re.match(rf"{MONEY}?\.?\d", text[1:]):
        return (rest := read(text[1:], singular)) and f"{_SIGNS[text[0]]} {rest}"
    if re.fullmatch(NUMBER, text):
        identifier = re.fullmatch(r"\d{7,}(?<!000)", text)
        return numbers.digits(text) if identifier else numbers.decimal(text)
    if m := re.fullmatch(rf"(?:US|[AC])?({MONEY})({NUMBER})({_SCALE})", text):
        return money(m[1], m[2], SCALES.get(m[3].lower(), ""), singular)
    if m := re.fullmatch(rf"({NUMBER})({MONEY})", text):
        return money(m[2], m[1], singular=singular)
    if m := re.fullmatch(rf"({NUMBER})(?i:st|nd|rd|th)(s?)", text):
        return numbers.ordinal(numbers.decimal(m[1])) + m[2]
    if m := re.fullmatch(r"(\d0|\d{3}0|[1-9]00|\d{1,4}(?='))'?[sS]", text):
        return numbers.plural(_year_or_count(m[1]))
    m = re.fullmatch(rf"({NUMBER})(-?)([^\d.]+)", text)
    if m and (name := unit(m[3], singular or m[1] == "1" or bool(m[2]))):
        return f"{numbers.decimal(m[1])} {name}"
    if _DIGIT_STRING.fullmatch(text):
        return numbers.digits(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d\d(\d\d)?|\d\d?([-.])\d\d?\2\d{4}", text):
        return date(text)
    if m := re.fullmatch(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d(?::\d\d)?)(Z?)", text):
        day, hour = date(m[1]), time(m[2])
        return day and hour and f"{day} at {hour}" + (" U.T.C" if m[3] else "")
    return time(text) or _range(text, singular) or _compound(text)


def _range(text: str, singular: bool) -> str | None:
    """As in "5-10kg", "$5M-$10M", "9am-5pm" and "1914-18". What both ends have is said once."""
    m = re.fullmatch(rf"({MONEY}?)(\d[^-–~]*?)%?[-–~]{MONEY}?(\d[^-–~]*)", text)
    if not m:
        return None
    symbol, low, high = m.groups()
    if re.fullmatch(r"(1\d|20)\d\d", low) and re.fullmatch(r"\d{1,4}", high) and not symbol:
        return f"{_year_or_count(low)} to {_year_or_count(high.lstrip('0') or '0')}"
    if low.isdecimal() and re.fullmatch(r"[1-7]/[2348]", high):  # "2-1/2 cups".
        part = numbers.fraction(int(high[0]), int(high[2]))
        return f"{numbers.decimal(low)} {and_fraction(part)}"
    if re.fullmatch(r"\d+:\d", low):  # A chapter and its verses.
        first = " ".join(map(numbers.decimal, low.split(":")))
    else:
        first = time(low, meridiem_follows=bool(re.search(f"{MERIDIEM}$", high))) or ""
    first = first or read(low if low[-1].isdigit() else symbol + low) or ""
    last = read(symbol + high, singular)
    return f"{first} to {last}" if first and last else None


def _compound(text: str) -> str | None:
    """Numbers, and what stands between or after them."""
    if m := re.fullmatch(r"([1-9]\d{0,2})/([1-9]\d{0,3})", text):
        numerator, denominator = int(m[1]), int(m[2])
        if numerator < denominator and denominator in _DENOMINATORS:
            return numbers.fraction(numerator, denominator)
        if numerator > max(denominator, 90) and numerator + denominator != 100:  # Blood pressure.
            return f"{numbers.cardinal(numerator)} over {numbers.cardinal(denominator)}"
    m = re.fullmatch(r"(?:(\d\d?)h)?(?:(\d\d?)m(?:in)?)?(?:(\d\d?)s)?", text)
    if m and m.groups().count(None) < 2:
        parts = zip(m.groups(), ("hour", "minute", "second"), strict=True)
        counts = [(int(count), name) for count, name in parts if count]
        return " ".join(f"{numbers.cardinal(n)} {inflect(name, n == 1)}" for n, name in counts)
    if m := re.fullmatch(r"(\d)'(\d\d?)", text):
        return f"{numbers.decimal(m[1])} foot {numbers.decimal(m[2])}"
    if m := re.fullmatch(rf"({NUMBER}):({NUMBER})", text):
        return f"{numbers.decimal(m[1])} to {numbers.decimal(m[2])}"
    # A whole number with B is as often a flat or a seat, and "seventy B" is understood.
    if m := re.fullmatch(rf"({NUMBER})([kKM]|(?<=\.\d)B|(?<=\.\d\d)B|bn|x|\+)", text):
        suffix = {"x": "times", "+": "plus", "K": "K", "k": "K"}.get(m[2]) or SCALES[m[2].lower()]
        return f"{numbers.decimal(m[1])} {suffix}"
    if m := re.fullmatch(rf"({NUMBER})e(-?\d\d?)", text):
        return f"{numbers.decimal(m[1])} times ten to the power of {read(m[2])}"
    text = re.sub(
        r"(?<=\d)(?![²³]$)[⁰¹²³⁴-⁹]+$", lambda m: "^" + m[0].translate(_SUPERSCRIPTS), text
    )
    if re.fullmatch(rf"{NUMBER}(?:[*×x^+=]{NUMBER})+", text):
        signs, number = SYMBOLS | {"x": "by"}, _year_or_count if "x" in text else numbers.decimal
        return " ".join(signs.get(p) or number(p) for p in re.split("([*×x^+=])", text))
    return None
