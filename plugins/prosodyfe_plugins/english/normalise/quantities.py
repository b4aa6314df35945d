"""Verbalises the numeric semiotic classes: money, times, fractions, ranges, measures."""

import re

from prosodyfe_plugins.english.normalise import numbers
from prosodyfe_plugins.english.tables import (
    COMPASS,
    CURRENCIES,
    CURRENCY,
    MONEY,
    PERIODS,
    SCALES,
    UNITS,
    inflect,
    pairs,
)

NUMBER = r"(?:\d+(?:(?:,\d\d){0,3},\d{3})*(?:\.\d+)?|\.\d+)"  # India groups digits in twos.
MERIDIEM = r"(?i:([ap])\.?m\.?)"
_SCALE = f"(?ai:{'|'.join(SCALES)})?"
_SIGNS = dict.fromkeys("-–−", "minus") | {"+": "plus", "±": "plus or minus", "~": "about"}
IDIOMS = pairs(
    """401k four oh one K, 401(k) four oh one K, 100s hundreds, 1000s thousands, 9/11 nine eleven,
    24/7 twenty-four seven, 50/50 fifty fifty, 20/20 twenty twenty"""
)
_DENOMINATORS = (*range(2, 11), 16, 32, 64, 100, 1000)  # "12/25" may be a date.
_DIGIT_STRING = re.compile(  # Telephone numbers, ZIP codes, card numbers and ISBNs.
    r"(\d-)?(\d{3}[-.])?\d{3}-\d{4}(?<!00)|\d{3}([-.]\d{2,4}){2}(?<=\d{4})|\d{5}-\d{4}"
    r"|(?=[\d-]{12})\d+(-\d+){2,}"
)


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
    singular |= amount == "1" and not scale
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


def zone(text: str) -> str | None:
    """Read "GMT-5" or "UTC+05:30"."""
    m = re.fullmatch(r"(GMT|UTC)(?:([-–−+])(\d\d?)(?::?00|:?(\d\d))?)?", text)
    if not m:
        return None
    offset = (
        [_SIGNS[m[2]], *(numbers.cardinal(int(n)) for n in m.groups()[2:] if n)] if m[2] else []
    )
    return " ".join([".".join(m[1]), *offset])


def duration(text: str) -> str | None:
    """Read "1:02:05", "1h30m" or "5m01s"."""
    m = re.fullmatch(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d+)?)", text) or re.fullmatch(
        r"(?:(\d\d?)h)?(?:(\d\d?)m(?:in)?)?(?:(\d\d?)s)?", text
    )
    if not m or m.groups().count(None) > 1:
        return None
    counts = zip(m.groups(), ("hour", "minute", "second"), strict=True)
    parts = [
        f"{numbers.decimal(count.lstrip('0'))} {inflect(name, float(count) == 1)}"
        for count, name in counts
        if count and float(count)
    ]
    if ":" in text and len(parts) > 1:
        parts.insert(-1, "and")
    return " ".join(parts) or "zero seconds"


def fraction(text: str) -> str | None:
    """Read "7/3" or "2/3rds" as a fraction, whatever else it might be."""
    m = re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})(?i:st|nd|rd|th)?s?", text)
    if m and m[2] == "1":
        return f"{numbers.cardinal(int(m[1]))} over one"
    return m and numbers.fraction(int(m[1]), int(m[2]))


def and_fraction(words: str) -> str:
    """Turn "one half" into "and a half"."""
    return "and " + re.sub("^one(?= [^e])", "a", words)


def _year_or_count(text: str) -> str:
    return numbers.year(int(text)) if re.fullmatch(r"(1\d|20)\d\d", text) else numbers.decimal(text)


def read(text: str, singular: bool = False) -> str | None:
    """Read a word by its form alone, or give None. `singular` is for "a $5 bill"."""
    if text in IDIOMS:
        return IDIOMS[text]
    text = re.sub(f"^({CURRENCY})([-–−])", r"\2\1", text)
    if text[0] in _SIGNS and re.match(rf"{CURRENCY}?\.?\d", text[1:]):
        return (rest := read(text[1:], singular)) and f"{_SIGNS[text[0]]} {rest}"
    if re.search(r"\d[kKMB]?\+$", text):
        return (rest := read(text[:-1], singular)) and f"{rest} plus"
    if re.fullmatch(NUMBER, text):
        identifier = re.fullmatch(r"\d{7,}(?<!000)", text)
        return numbers.digits(text) if identifier else numbers.decimal(text)
    if m := re.fullmatch(rf"({CURRENCY})({NUMBER})({_SCALE})", text):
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
    return duration(text) or time(text) or _range(text, singular) or _slash(text) or _compound(text)


def _range(text: str, singular: bool) -> str | None:
    """As in "5-10kg", "$5M-$10M", "9am-5pm" and "1914-18". What both ends have is said once."""
    text = re.sub(r"(?<!\d)[¼-¾]", lambda m: {"¼": "1/4", "½": "1/2", "¾": "3/4"}[m[0]], text)
    m = re.fullmatch(rf"({CURRENCY}?)(\d[^-–~]*?)[-–~]({CURRENCY}?)([-−]?\d[^-–~]*)", text)
    if not m:
        return None
    symbol, low, second_symbol, high = m.groups()
    low = low.removesuffix("%") if high.endswith("%") else low
    if symbol and all(re.fullmatch(r"[\d,]+\.00", amount) for amount in (low, high)):
        low = low.removesuffix(".00")
    if re.fullmatch(r"(1\d|20)\d\d", low) and re.fullmatch(r"\d{1,4}", high) and not symbol:
        return f"{_year_or_count(low)} to {_year_or_count(high.lstrip('0') or '0')}"
    if low.isdecimal() and re.fullmatch(r"[1-7]/[2348]", high):  # "2-1/2 cups".
        part = numbers.fraction(int(high[0]), int(high[2]))
        return f"{numbers.decimal(low)} {and_fraction(part)}"
    if re.fullmatch(r"\d+:\d", low):  # A chapter and its verses.
        first = " ".join(map(numbers.decimal, low.split(":")))
    else:
        first = time(low, meridiem_follows=bool(re.search(f"{MERIDIEM}$", high))) or ""
    shared = second_symbol in ("", symbol) and re.fullmatch(r"[\d,]+(\.\d)?", low)
    first = first or read(low if shared else symbol + low) or ""
    last = read((second_symbol or symbol) + high, singular)
    return f"{first} to {last}" if first and last else None


def _slash(text: str) -> str | None:
    """Two numbers that may be a fraction, a date, two years or a blood pressure."""
    m = re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})((?i:st|nd|rd|th)s?)?", text)
    if not m:
        return None
    first, second = int(m[1]), int(m[2])
    if re.fullmatch(r"(1\d|20)\d\d", m[1]) and m[2] in (str(first + 1), str(first + 1)[2:]):
        return f"{numbers.year(first)} to {_year_or_count(m[2])}"
    if m[3] or (m[1][0] != "0" and first != second and first < 90 and second in _DENOMINATORS):
        return fraction(text)
    if first <= 31 and second <= 31:
        return f"{numbers.decimal(m[1])} slash {numbers.cardinal(second)}"
    return (
        fraction(text)
        if first < 10
        else f"{numbers.cardinal(first)} over {numbers.cardinal(second)}"
    )


def _compound(text: str) -> str | None:
    """Numbers, and what stands between or after them."""
    if m := re.fullmatch(rf"""(\d+°)(\d\d?)'?(?:({NUMBER})["″]?)?([NSEW]?)""", text):
        parts = [read(m[1]), read(f"{m[2]}min"), m[3] and read(f"{m[3]}sec"), COMPASS.get(m[4])]
        return " ".join(filter(None, parts))
    if m := re.fullmatch(rf"({NUMBER})°([NSEW])", text):
        return f"{read(m[1] + '°')} {COMPASS[m[2]]}"
    if re.fullmatch(r"\d{1,3}(\.\d{1,3}){3}", text):  # An IP address.
        return " dot ".join(map(numbers.decimal, text.split(".")))
    if m := re.fullmatch(r"(\d)'(\d\d?)″?", text):
        return f"{numbers.decimal(m[1])} foot {numbers.decimal(m[2])}"
    m = re.fullmatch(r"([2-9]\d):([0-5]\d)", text)
    if m and int(m[1]) + int(m[2]) != 100:  # Minutes and seconds, and no ratio.
        return f"{numbers.decimal(m[1])} {numbers.pair(int(m[2])) if int(m[2]) else 'minutes'}"
    if m := re.fullmatch(rf"({NUMBER}):({NUMBER})", text):
        return f"{numbers.decimal(m[1])} to {numbers.decimal(m[2])}"
    # A whole number with B is as often a flat or a seat, and "seventy B" is understood.
    if m := re.fullmatch(rf"({NUMBER})([kKM]|(?<=\.\d)B|(?<=\.\d\d)B|bn|x)", text):
        suffix = {"x": "times", "K": "K", "k": "K"}.get(m[2]) or SCALES[m[2].lower()]
        return f"{numbers.decimal(m[1])} {suffix}"
    if m := re.fullmatch(rf"({NUMBER})e(-?\d\d?)", text):
        return f"{numbers.decimal(m[1])} times ten to the power of {read(m[2])}"
    if m := re.fullmatch(rf"((?:{NUMBER}[x×])+)({NUMBER}([a-z]*))", text):
        last = read(m[2]) if m[3] else _year_or_count(m[2])
        sizes = map(_year_or_count, re.findall(NUMBER, m[1]))
        return last and (" by " if "x" in text or m[3] else " times ").join([*sizes, last])
    return None
