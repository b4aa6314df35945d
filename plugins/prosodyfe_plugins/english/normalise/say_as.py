"""Text normalisation where SSML's say-as names the semiotic class."""

import re

from prosodyfe_plugins.english.normalise import dates, numbers, quantities, spelling
from prosodyfe_plugins.english.normalise.quantities import NUMBER


def say_as(text: str, interpret_as: str, format: str | None, day_first: bool) -> str | None:
    """The words for SSML's say-as, or None if the text is not of that kind."""
    text = text.strip()
    number = re.fullmatch(rf"([-+]?)({NUMBER})(?:st|nd|rd|th)?", text)
    roman = numbers.roman(text)
    match interpret_as:
        case "characters" | "spell-out" | "verbatim" | "letters":
            pieces = re.findall(r"[A-Za-z]+|\S", text)
            return " ".join(map(spelling.character, pieces)) or None
        case "digits" | "telephone" if re.search(r"\d", text):
            groups = re.findall(r"\d+|[^\W\d_]+|^\+", text)
            said = (numbers.digits(group) or spelling.character(group) for group in groups)
            return (
                (", " if interpret_as == "telephone" else " ").join(said).replace("plus,", "plus")
            )
        case "cardinal" | "number" | "ordinal" if number or roman:
            words = numbers.decimal(number[2] if number else str(roman))
            sign = {"-": "minus ", "+": "plus "}.get(text[0], "")
            return sign + (numbers.ordinal(words) if interpret_as == "ordinal" else words)
        case "date":
            alone = "y" if re.fullmatch(r"\d{4}", text) else ""
            order = re.sub(r"(.)\1*\W?", r"\1", format or alone).lower()
            return dates.numeric(_parted(text, order), order, day_first) or dates.read(
                text, day_first
            )
        case "time":
            return quantities.time(text)
        case "fraction" if m := re.fullmatch(r"(-?)(?:(\d+)[-+ ])?(\d+/\d+)", text):
            part = quantities.fraction(m[3])
            if part and m[2]:
                part = f"{numbers.decimal(m[2])} {quantities.and_fraction(part)}"
            return part and "minus " * bool(m[1]) + part
        case "currency" | "fraction" | "unit" if text:
            return quantities.read(text.replace(" ", ""))
    return None


def _parted(date: str, order: str) -> str:
    """Part the fields of "20250607"."""
    order = order or "ymd"
    year_digits = len(date) - 2 * len(order.replace("y", ""))
    fields = (rf"(\d{{{year_digits if field == 'y' else 2}}})" for field in order)
    m = re.fullmatch("".join(fields), date)
    return "-".join(m.groups()) if m else date
