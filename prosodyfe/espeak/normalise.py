"""Text normalisation, where espeak-ng would drop or spell out part of a word.

Numbers stay as digits, for espeak-ng to inflect. The names of units, currencies and months are
those of the Unicode CLDR, through Babel.
"""

import contextlib
import datetime
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal

import regex
from babel import Locale, UnknownLocaleError, dates, numbers, units

UNITS = {
    "%": "concentr-percent", "‰": "concentr-permille", "°C": "temperature-celsius",
    "°F": "temperature-fahrenheit", "km": "length-kilometer", "m": "length-meter",
    "cm": "length-centimeter", "mm": "length-millimeter", "m²": "area-square-meter",
    "km²": "area-square-kilometer", "m³": "volume-cubic-meter", "kg": "mass-kilogram",
    "g": "mass-gram", "mg": "mass-milligram", "l": "volume-liter", "ml": "volume-milliliter",
    "km/h": "speed-kilometer-per-hour", "min": "duration-minute", "kW": "power-kilowatt",
    "kWh": "energy-kilowatt-hour", "MB": "digital-megabyte", "GB": "digital-gigabyte",
}  # fmt: skip
# "$", "£" and "¥" name no one currency, so they are left to espeak-ng.
CURRENCIES = {
    "€": "EUR", "₽": "RUB", "₹": "INR", "₩": "KRW", "₪": "ILS", "₫": "VND", "₺": "TRY",
    "₴": "UAH", "฿": "THB", "₦": "NGN", "₱": "PHP", "₸": "KZT", "₾": "GEL", "֏": "AMD",
}  # fmt: skip
MINUS = "−"

_PLAIN_LETTER = r"[[\p{L}\p{M}]--\p{Variation_Selector}]"
_LETTER = rf"(?:{_PLAIN_LETTER}|(?<={_PLAIN_LETTER})[\u200c\u200d])"
_ORNAMENT = r"[\p{Sk}\p{Block=Box_Drawing}|\U0001f000-\U0001faff]"  # Emoji are not read out.
_SIGN = rf"(?:[[\p{{S}}--{_ORNAMENT}]%‰٪&@#§/\\^](?!\ufe0f)|(?<=\d ?)\*(?= ?\d))"
_INNER = "'’ʼ·‐‑׳״՛՜՞"  # Punctuation within a word.
_LEADING_MINUS = r"(?<![\w%)])[-–−](?=\p{Sc}?\d)"
_PART = rf"(?:{_LETTER}|\p{{N}}|{_SIGN}|{_LEADING_MINUS})"
_JOINER = rf"[{_INNER}-]|(?<=\d)[.,:–٫٬](?=\d)|(?<=\w)\.(?=\p{{Ll}})"
_PIECE = regex.compile(
    rf"(?V1)(?:{_LETTER}|\d)(?:(?:[{_INNER},:]|(?<!\d)-|-(?!\d)|\.)?(?:{_LETTER}|\d))*\.?|\S"
)
_CODE = r"\d{20,}"  # Too long for a quantity, so it is read digit by digit.
_DATES = {
    "ymd": regex.compile(r"(\d{4})-(\d\d)-(\d\d)"),
    "dmy": regex.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})"),
}


def locale_of(tag: str) -> Locale:
    """The nearest that the CLDR has. Its root writes units and currencies as symbols."""
    for name in tag, tag.partition("-")[0]:
        with contextlib.suppress(ValueError, UnknownLocaleError):
            return Locale.parse(name, sep="-")
    return Locale("root")


class Normaliser:
    """Finds the words of a sentence, and what to give espeak-ng for each."""

    def __init__(
        self,
        locale: Locale,
        symbols: Mapping[str, str],
        abbreviations: Mapping[str, str],
        ordinal: str,
    ) -> None:
        self._locale, self._symbols, self._ordinal = locale, symbols, ordinal
        self._abbreviations = {_key(written): said for written, said in abbreviations.items()}
        # A unit's own abbreviation too, such as "км", unless it is one letter.
        short = {
            self._unit("1", unit, "short").strip("1 .\xa0\u202f"): unit for unit in UNITS.values()
        }
        self._units = {name: unit for name, unit in short.items() if len(name) > 1} | UNITS

        group = numbers.get_group_symbol(locale)
        groups = rf"[\xa0\u202f{' ' if group.isspace() else regex.escape(group)}]"
        self._grouped = regex.compile(rf"(?<![\d.,])[1-9]\d{{0,2}}(?:{groups}\d{{3}})+(?!\d)")
        number = rf"(?:{self._grouped.pattern}|\d+)(?:[.,]\d+)?"
        # "5m" and "5g" have too many meanings, so a unit of one letter needs its space.
        names = [n for n in self._units if len(n) > 1 or not n.isalpha()]
        unit = r"\s?(?P<unit>\L<names>|\p{Sc}(?!\d)|(?<=\s)[mgl])(?![\w'’/])"
        self._quantity = regex.compile(
            rf"(?P<minus>{_LEADING_MINUS})?(?<![\w.,:])"
            rf"(?:(?P<number>{number}){unit}"
            rf"|(?P<unit>[\p{{Sc}}%])\s?(?P<minus>[-–−])?(?P<number>{number})(?!\w))",
            names=names,
        )
        written = "|".join(
            regex.escape(name, literal_spaces=True).replace(r"\.", r"\.\s?").removesuffix(r"\s?")
            for name in sorted(abbreviations, key=len, reverse=True)
        )
        self._word = regex.compile(
            rf"(?V1)(?<!\w)(?i:{written or '(?!)'})(?!\w)"
            + r"|(?:\p{Lu}\.){2,}|\p{Lu}\.(?= \p{Lu})"  # Initials.
            + (r"|\d{1,3}\.(?=\s\w)" if ordinal == "{}." else "")
            + rf"|(?:{self._quantity.pattern}|{self._grouped.pattern}|{_PART}"
            rf"|(?<={_PART})(?:{_JOINER})(?={_PART}))+|(?<=\d )[-–](?= \d[^=]*=)",
            names=names,
        )

    def words(self, text: str) -> Iterator[tuple[int, str, str]]:
        """Each word's offset, its text, and its spoken form with spaces around each sign."""
        after_ordinal = False
        for match in self._word.finditer(text):
            spoken = self._spoken(match[0], is_equation="=" in text)
            # Before a capital, espeak-ng takes an ordinal's dot for a full stop.
            yield match.start(), match[0], spoken.lower() if after_ordinal else spoken
            after_ordinal = bool(regex.fullmatch(r"\d+\.", match[0]))

    def _spoken(self, word: str, is_equation: bool) -> str:
        if _key(word) in self._abbreviations:
            return self._abbreviations[_key(word)]
        if regex.fullmatch(r"(?:\p{Lu}\.)+", word):
            return word.replace(".", " ")
        word = regex.sub(r"^(\d\d?)h(\d\d)$", r"\1:\2", _with_ascii_digits(word))
        for order, pattern in _DATES.items():
            if pattern.fullmatch(word) and (date := self._date(word, order)):
                return date
        word = self._quantity.sub(self._amount, word)
        word = self._grouped.sub(lambda match: regex.sub(r"\D", "", match[0]), word)
        word = regex.sub(_CODE, lambda match: " ".join(match[0]), word)
        word = regex.sub(_LEADING_MINUS, MINUS, word)
        if is_equation:
            word = regex.sub(r"(?<!\p{L}\p{L})-|^–$", MINUS, word)
        if "." in self._symbols:
            word = regex.sub(r"(?<=\d)\.(?=\d)", " . ", word)
        pieces = (piece for piece in _PIECE.findall(word) if piece not in "-'’")
        return " ".join(self._symbols.get(piece, piece) for piece in pieces)

    def _amount(self, match: regex.Match[str]) -> str:
        number = self._grouped.sub(lambda found: regex.sub(r"\D", "", found[0]), match["number"])
        sign = match["unit"]
        if sign in self._units:
            said = self._unit(number, self._units[sign], "long")
        elif sign in CURRENCIES:
            name = numbers.get_currency_name(CURRENCIES[sign], _count(number), self._locale)
            said = f"{number} {name}"
        else:
            said = f"{number} {sign}"
        return f" {MINUS if match['minus'] else ''} {said} "

    def _unit(self, number: str, unit: str, length: str) -> str:
        """The number stays as it is written, and chooses the unit's plural form."""
        said = units.format_unit(_count(number), unit, length, "'\0'0", self._locale)  # type: ignore[arg-type]
        if unit in said:  # The CLDR has no name for it.
            return f"{number} {next(sign for sign in UNITS if UNITS[sign] == unit)}"
        return regex.sub(r"\0\d+", number, said)

    def _date(self, text: str, order: str) -> str | None:
        fields = regex.findall(r"\d{1,4}", text)
        if sorted(order) != list("dmy") or len(fields) != 3 or self._locale.language == "root":
            return None
        parts = dict(zip(order, map(int, fields), strict=True))
        try:
            date = datetime.date(parts["y"], parts["m"], parts["d"])
        except ValueError:
            return None
        # Some languages end it with the abbreviation of "year", which espeak-ng would spell.
        said = dates.format_date(date, "long", self._locale)
        return regex.sub(r"(?<=\d{4})\s?(?:\p{L}\.|\.)$", "", said).lower()

    def say_as(self, text: str, interpret_as: str, format: str | None) -> str | None:
        text = _with_ascii_digits(text)
        if interpret_as in ("characters", "spell-out"):
            return " ".join(regex.findall(r"(?!\s)\X", text.upper()))
        if not regex.search(r"\d", text):
            return None
        if interpret_as in ("digits", "telephone"):
            return ", ".join(" ".join(group) for group in regex.findall(r"\+?\w+", text))
        if interpret_as == "ordinal" and self._ordinal and text.rstrip(".").isdecimal():
            return self._ordinal.format(text.rstrip("."))
        if interpret_as == "date":
            return self._date(text, format or ("ymd" if regex.match(r"\d{4}", text) else "dmy"))
        if interpret_as in ("cardinal", "number", "fraction", "time", "currency", "unit"):
            return text  # Plain text is read so already.
        return None


def _key(abbreviation: str) -> str:
    return "".join(abbreviation.lower().split())


def _count(number: str) -> Decimal:
    # The last digits choose a plural form, and Babel fails on more than Decimal's precision.
    whole, _, fraction = number.replace(",", ".").partition(".")
    return Decimal(f"{whole if len(whole) < 10 else '1' + whole[-9:]}.{fraction[:9]}")


def _with_ascii_digits(text: str) -> str:
    text = text.replace("٫", ".").replace("٬", ",").replace("٪", "%")
    return regex.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0], 0)), text)
