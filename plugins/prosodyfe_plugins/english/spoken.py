"""What is said for each written word, given its neighbours."""

import re
import unicodedata
from collections.abc import Sequence

from prosodyfe_plugins.english import numbers, quantities, spelling, tables
from prosodyfe_plugins.english.quantities import MERIDIEM, MONEY
from prosodyfe_plugins.english.words import Token, tidy

_SCALES = tables.words("thousand million billion trillion")
_BEFORE_YEAR = tables.words(
    "in of by since until till from before after during year the early late"
)
_DETERMINERS = tables.words("a an the my our your his her their its")
_MONTHS = {name.lower() for name in tables.MONTHS} | {name[:3].lower() for name in tables.MONTHS}
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_SHOUT_WORDS = 3  # So many words of capitals in a row are shouting; chosen.


class _Place:
    """One word in its sentence. Each rule gives its reading, or None if it does not apply."""

    def __init__(self, words: Sequence[Token], index: int) -> None:
        self.earlier, self.before, self.word, self.after, self.later = (
            words[i] if 0 <= i < len(words) else Token() for i in range(index - 2, index + 3)
        )
        self.text = self.word.text.rstrip(".")
        self.dotted = self.word.text.endswith(".") or self.word.gap.startswith(".")
        self.listed = [w.text for w in words[max(0, index - 6) : index + 1]]
        # The neighbours that no punctuation parts from it.
        self.previous = self.before if self.before.runs_on else Token()
        self.next = self.after if self.word.runs_on else Token()
        near = [
            w.text for w in words[max(0, index - 2) : index + 3] if re.search("[A-Za-z]", w.text)
        ]
        capitals = len(near) >= _SHOUT_WORDS and all(map(str.isupper, near))
        self.shouting = capitals and not all(map(spelling.is_spelt, near))

    def say(self) -> str:
        rules = self.roman, self.measure, self.abbreviation, self.number, self.letters
        found = next(filter(None, (rule() for rule in rules)), None)
        return tidy(found or spelling.read(self.text, self.shouting)) or "uh"

    def _modifies(self, article: Token) -> bool:
        """As "$5" does in "a $5 bill"."""
        return article.key in ("a", "an") and self.next.pos in ("NOUN", "ADJ")

    def roman(self) -> str | None:
        text, possessive, _ = unicodedata.normalize("NFKC", self.text).partition("'s")
        cue = self.previous.key
        value = numbers.roman(text.upper() if cue in tables.NUMBERED and text != "i" else text)
        if value is None or text in tables.words("C D L M c d l m x mix di mi cm mm ml MIX CD DC"):
            return None
        ordinal = cue in tables.MONARCHS and self.previous.text[0].isupper()
        if text == "I":
            ruler = self.earlier.key in ("king", "queen", "pope", "emperor", "world")
            titled = self.previous.text.istitle() and not ordinal and self.earlier.pos != "DET"
            named = self.previous.text[:1].isupper() and self.next.pos in ("", "ADP", "CCONJ")
            subject = ordinal and self.earlier.pos in ("", "CCONJ") and self.next.tag == "VBD"
            if not (ruler or titled or named or subject or cue == "chapter"):
                return None
        said = numbers.cardinal(value)
        if ordinal:
            return f"the {numbers.ordinal(said)}{possessive}"
        alone = text != "I" and not (self.before.text or self.after.text)
        sequel = text == "IV" and self.previous.pos == "PROPN"
        if cue in tables.NUMBERED or alone or sequel or re.fullmatch("(?!IV$|XXX$)[IVX]{2,}", text):
            return said + possessive
        return numbers.year(value) if len(text) > 4 else None

    def measure(self) -> str | None:
        """A word that completes the number before it."""
        amount = self.previous.text
        if not re.search(r"[\d¼-¾]$", amount):
            return None
        if self.word.key in _SCALES and (symbol := re.search(MONEY, amount)):
            name = quantities.counted(tables.CURRENCIES[symbol[0]][0], self._modifies(self.earlier))
            return f"{self.word.key} {name}"
        if self.text == "x" and self.next.text[:1].isdigit():
            return "by"
        if meridiem := re.fullmatch(MERIDIEM, self.text):
            return f"{meridiem[1].upper()}.M"
        if re.fullmatch(r"\d/\d\d?|[¼-¾⅓-⅞]", self.text) and amount.isdecimal():
            return "and " + re.sub("^one(?= [^e])", "a", spelling.read(self.text))
        ambiguous = self.text in ("s", "h", "W", "V", "L") or self.text == "in"
        if ambiguous and not (self.text == "in" and self.word.text.endswith(".")):
            return None
        return quantities.unit(self.text, amount == "1" or self._modifies(self.earlier))

    def abbreviation(self) -> str | None:
        text, possessive, _ = self.text.partition("'s")
        key, name_follows = text.lower(), self.next.text[:1].isupper()
        if key in tables.SAINTS and (text.istitle() or self.dotted or self.shouting):
            named = re.match(r"[A-Z]|\d+(st|nd|rd|th)$", self.previous.text)
            street = bool(named) and not name_follows
            return tables.SAINTS[key][street] + possessive
        if key == "v" and self.previous.text.istitle() and name_follows and text == "v":
            return "versus"
        numbered = self.next.text[:1].isdigit()
        dated = key in _MONTHS and text.istitle() and (numbered or self.previous.text[:1].isdigit())
        if key in tables.BEFORE_NUMBER and (dated or (self.dotted and numbered)):
            return tables.BEFORE_NUMBER[key]
        title = text in ("Ms", "Rev", "Ft") and name_follows
        if key in tables.NEEDS_STOP and not (self.dotted or dated or title):
            return None
        if key in tables.TITLES and (text[0].isupper() or key not in tables.NEEDS_STOP):
            acronym = text.isupper() and not self.dotted and key not in ("mr", "mrs")
            return None if acronym else tables.TITLES[key] + possessive
        for table in tables.LINKS, tables.ABBREVIATIONS, tables.WHOLE_WORDS:
            if key in table:
                return table[key] + possessive
        return None

    def number(self) -> str | None:
        text, next_key = self.text, self.next.key
        if not re.search(r"\d", text):
            return None
        if m := re.fullmatch(r"(\d+)([¼-¾⅓-⅞])", text):
            return f"{numbers.decimal(m[1])} and " + re.sub(
                "^one(?= [^e])", "a", spelling.read(m[2])
            )
        if re.search(MONEY, text) and next_key in _SCALES:
            return quantities.read(re.sub(f"(US)?{MONEY}", "", text))
        if re.fullmatch(MERIDIEM, next_key) and (time := quantities.time(text, True)):
            return time
        old_money = "£" in self.before.text or re.fullmatch(r"\d\d?[sd]\.?", self.after.text)
        if (m := re.fullmatch(r"(\d\d?)([sd])", text)) and (old_money or m[2] == "d"):
            name = quantities.counted("shilling" if m[2] == "s" else "penny|pence", m[1] == "1")
            if old_money or (self.before.key.endswith("s") and self.before.key[0].isdigit()):
                return f"{numbers.decimal(m[1])} {name}"
        if re.fullmatch(r"\.\d\d", text) and next_key in tables.GUNS:
            return numbers.decimal(text[1:])
        if days := self._days():
            return days
        if text.isdecimal() and (said := self._whole_number()):
            return said
        return quantities.read(text, self._modifies(self.previous))

    def _days(self) -> str | None:
        """As in "May 5", "May 5-7" and "May 5, 6 and 7"."""
        if not re.fullmatch(rf"{_DAY}(?:[-–]{_DAY})?", self.text) or self._counts():
            return None
        m = re.search(
            rf"([A-Z]\w+)\.?(?: (?:{_DAY}|and|or|to|through))* \S+$", " ".join(self.listed)
        )
        first = m and self.before.key == m[1].lower()
        if not (m and _is_month(Token(m[1]))) or (first and not self.previous.text):
            return None
        if re.fullmatch(MERIDIEM, self.next.key) or self.next.key == "o'clock":
            return None
        return " to ".join(
            numbers.ordinal(numbers.cardinal(int(d))) for d in re.split("[-–]", self.text)
        )

    def _counts(self) -> bool:
        """Whether a plural or a unit follows."""
        modifier = self.next.tag in ("JJ", "VBG", "VBN") and self.next.runs_on
        noun = self.later if modifier else self.next
        return noun.tag == "NNS" or self.next.text in tables.UNITS.keys() - {"in", "s"}

    def _whole_number(self) -> str | None:
        text, cue = self.text, self.previous.key
        if cue in ("call", "dial", "zip") and len(text) in (3, 5) and self.next.tag != "NNS":
            return numbers.digits(text)
        if len(text) == 3 and re.fullmatch(r"\d{3}-\d{4}", self.after.text):
            return numbers.digits(text)  # An area code.
        if len(text) > 4:
            zip_code = len(text) == 5 and re.fullmatch("[A-Z]{2}", self.previous.text)
            return numbers.digits(text) if zip_code else None
        value, counts = int(text), self._counts()
        if 1 <= value <= 31 and _is_month(self.next) and cue not in tables.NUMBERED:
            day = numbers.ordinal(numbers.cardinal(value))
            return f"{day} of" if cue == "the" else f"the {day} of"
        address = self.next.text.istitle() and self.later.key in tables.STREETS
        if value > 100 and not counts and (address or cue in tables.LABELS):
            return numbers.year(value)  # In pairs: "room one oh one".
        if 1000 <= value < 2100 and (not counts or (cue in _BEFORE_YEAR and value % 100)):
            return numbers.year(value)
        return None

    def letters(self) -> str | None:
        """Capitals that are letters here, though they could be a word."""
        if self.text == "A":
            ends = (
                self.word.text == "A."
                or not self.after.text
                or re.match("[,.;:?!)]", self.word.gap)
            )
            if self.shouting:
                return spelling.LETTER_A if ends else "a"
            title = self.previous.text.istitle() and self.next.text.istitle()  # "Once Upon A Time"
            inside = self.previous.text and not (title and self.word.pos == "DET")
            return (
                spelling.LETTER_A if ends or inside or self.next.pos in ("AUX", "CCONJ") else None
            )
        if self.text not in tables.SPELT_AS_NAME:
            return None
        after_article = self.previous.key in ("a", "an", "the")
        if self.shouting:
            return spelling.spell(self.text) if after_article else None
        modifies = self.next.pos in ("NOUN", "PROPN", "NUM") and self.text != "OR"
        never_a_word = self.text in ("AD", "AL", "DE", "ID", "LA", "MA", "PA")
        name = after_article or self.previous.key in _DETERMINERS or modifies or never_a_word
        return spelling.spell(self.text) if name else None


def _is_month(word: Token) -> bool:
    return (word.key in _MONTHS or word.key == "sept") and word.text[0].isupper()


def spoken_forms(words: Sequence[Token]) -> list[str]:
    return [_Place(words, index).say() for index in range(len(words))]
