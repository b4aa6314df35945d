"""Number verbalisation, in American usage: no "and" after "hundred"."""

import re

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = (
    (10**12, "trillion"),
    (10**9, "billion"),
    (10**6, "million"),
    (1000, "thousand"),
    (100, "hundred"),
)
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_ROMAN = re.compile(r"(?=.)M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")
_NUMERALS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
MAX_DIGITS = 15  # Past the trillions, a number is read digit by digit.


def cardinal(number: int) -> str:
    if number < 20:
        return _ONES[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (f"-{_ONES[number % 10]}" if number % 10 else "")
    size, name = next(scale for scale in _SCALES if number >= scale[0])
    count, rest = divmod(number, size)
    return f"{cardinal(count)} {name}" + (f" {cardinal(rest)}" if rest else "")


def ordinal(words: str) -> str:
    """Turn "twenty-one" into "twenty-first"."""
    return re.sub(r"\w+$", lambda m: _ORDINALS.get(m[0], re.sub("y$", "ie", m[0]) + "th"), words)


def plural(words: str) -> str:
    """Turn "nineteen sixty" into "nineteen sixties"."""
    return re.sub("(?<=x)$", "e", re.sub("y$", "ie", words)) + "s"


def digits(text: str) -> str:
    return " ".join(_ONES[int(digit)] for digit in text if digit.isdecimal())


def pair(number: int) -> str:
    """The last two digits of a year or a time."""
    return f"oh {_ONES[number]}" if number < 10 else cardinal(number)


def year(number: int) -> str:
    century, rest = divmod(number, 100)
    if not 0 < century < 100 or (century % 10 == 0 and rest < 10):
        return cardinal(number)
    return f"{cardinal(century)} {pair(rest) if rest else 'hundred'}"


def decimal(text: str) -> str:
    """Read "1,234.5", ".5", "007" or "1.2.3"."""
    whole, *fractions = text.replace(",", "").split(".")
    counted = 0 < len(whole) <= MAX_DIGITS and (whole == "0" or whole[0] != "0")
    parts = [cardinal(int(whole)) if counted else digits(whole)]
    parts += map(digits if len(fractions) == 1 else decimal, fractions)
    return " point ".join(parts).strip()


def fraction(numerator: int, denominator: int) -> str:
    name = {2: "half", 4: "quarter"}.get(denominator) or ordinal(
        cardinal(denominator)
    ).removeprefix("one ")
    return (
        f"{cardinal(numerator)} {name if numerator == 1 else name.replace('half', 'halve') + 's'}"
    )


def roman(text: str) -> int | None:
    """The value of a well-formed numeral in capitals."""
    if not _ROMAN.fullmatch(text):
        return None
    values = [_NUMERALS[letter] for letter in text]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
