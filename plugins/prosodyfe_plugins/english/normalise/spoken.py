"""The rule-based text normaliser: expands non-standard words (Sproat et al. 2001) in context.

Each token is classified by its form, its neighbours and their POS tags, and then verbalised. The
rules were written with LJSpeech's odd-numbered chapters in view.
"""

import re
import unicodedata
from collections.abc import Sequence

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.normalise import numbers, quantities, spelling
from prosodyfe_plugins.english.normalise.quantities import MERIDIEM, NUMBER
from prosodyfe_plugins.english.tables import MONEY
from prosodyfe_plugins.english.words import Token, normalise_token

_SCALES = tables.words("thousand million billion trillion")
_BEFORE_YEAR = tables.words(
    "in of by since until till from before after during year the early late"
)
_DETERMINERS = tables.words("a an the my our your his her their its")
_BEFORE_DATE = tables.words("on due until till dated")
_DIMENSIONS = tables.words("tall high wide long deep thick")
_FRACTION = r"\d/\d\d?|[¼-¾⅓-⅞]"
# A telephone number in groups: "+44 20 7946 0958", "(555) 123-4567".
_TELEPHONE = re.compile(
    r"(?<![^ ,])(?:(?:\+\d{1,3}|0\d{2,4})(?: \d[\d-]{0,8}){2,5}|\d{3} \d{3}[ -]\d{4})(?!\S)"
)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MIN_ALL_CAPS_WORDS = 3  # Set by hand: fewer in a row may well be acronyms.


class _TokenInContext:
    """One word in its sentence. Each rule gives its reading, or None if it does not apply."""

    def __init__(self, words: Sequence[Token], index: int) -> None:
        self.earlier, self.before, self.word, self.after, self.later = (
            words[i] if 0 <= i < len(words) else Token() for i in range(index - 2, index + 3)
        )
        self.text = self.word.text.rstrip(".")
        if self.before.key in tables.HEDGES:  # "About ~5" says "about" once.
            self.text = self.text.lstrip("~≈") or self.text
        self.dotted = self.word.text.endswith(".") or self.word.gap.startswith(".")
        self.listed = [w.text for w in words[max(0, index - 6) : index + 1]]
        # The neighbours that no punctuation parts from it.
        self.previous = self.before if self.before.runs_on else Token()
        self.next = self.after if self.word.runs_on else Token()
        near = [
            w.text for w in words[max(0, index - 2) : index + 3] if re.search("[A-Za-z]", w.text)
        ]
        capitals = len(near) >= _MIN_ALL_CAPS_WORDS and all(map(str.isupper, near))
        self.all_caps = capitals and not all(map(spelling.is_initialism, near))

    def verbalise(self) -> str:
        rules = self.sign, self.roman, self.address, self.measure, self.abbreviation
        for rule in (*rules, self.number, self.letters):
            if found := rule():
                break
        else:
            found = spelling.read(self.text, self.all_caps)
        return normalise_token(found) or "uh"

    def _modifies(self, article: Token) -> bool:
        """As "$5" does in "a $5 bill"."""
        if article.key in ("a", "an"):
            return self.next.pos in ("NOUN", "PROPN", "ADJ", "VERB")
        return article.key in _DETERMINERS and self.next.tag == "NN"

    def sign(self) -> str | None:
        if self.text in ("-", "–"):
            return "minus" if self.later.text == "=" else "to"
        return "divided by" if self.text == "/" else None

    def address(self) -> str | None:
        """A compass point beside a street's name."""
        named = re.match(r"[A-Z][a-z]|\d+[a-z]", self.next.text)
        leads = named and self.previous.text.isdecimal()
        follows = self.before.key in tables.STREETS and len(self.text) == 2
        return tables.COMPASS.get(self.text) if leads or follows else None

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
        if self.previous.key in tables.UNIT_MODIFIERS:
            amount = self.earlier.text
        if not re.search(r"[\d¼-¾⅓-⅞]$", amount):
            return None
        if self.word.key in tables.UNIT_MODIFIERS and self.next.key in tables.UNITS:
            return tables.UNIT_MODIFIERS[self.word.key]
        if self.word.key in _SCALES and (symbol := re.search(MONEY, amount)):
            name = quantities.inflect(tables.CURRENCIES[symbol[0]][0], self._modifies(self.earlier))
            return f"{self.word.key} {name}"
        if self.text == "x" and self.next.text[:1].isdigit():
            return "by"
        if meridiem := re.fullmatch(MERIDIEM, self.text):
            return f"{meridiem[1].upper()}.M"
        if re.fullmatch(_FRACTION, self.text) and amount.isdecimal():
            return quantities.and_fraction(spelling.read(self.text))
        # "4 in tall", but not "4 in high school".
        size = self.next.key in _DIMENSIONS and not (self.next.runs_on and self.later.pos == "NOUN")
        inches = size or self.word.text == "in." or self.earlier.key == "ft"
        initial = self.text in ("W", "V", "L") and self.next.text[:1].isupper()
        if initial or (self.text == "in" and not inches):
            return None
        part = re.fullmatch(_FRACTION, amount) and not self.earlier.text.isdecimal()
        unit = self.word.key if self.text in ("Tbsp", "Tsp") else self.text
        return quantities.unit(unit, amount == "1" or bool(part) or self._modifies(self.earlier))

    def abbreviation(self) -> str | None:
        text, possessive, _ = self.text.partition("'s")
        key, name_follows = text.lower(), self.next.text[:1].isupper()
        if key in tables.TITLE_OR_STREET and (text.istitle() or self.dotted or self.all_caps):
            named = re.match(r"[A-Z]|\d+(st|nd|rd|th)$", self.previous.text)
            street = bool(named) and (not name_follows or self.next.text in tables.COMPASS)
            return tables.TITLE_OR_STREET[key][street] + possessive
        if key == "v" and self.previous.text.istitle() and name_follows and text == "v":
            return "versus"
        numbered = self.next.text[:1].isdigit()
        dated = _is_month(self.word) and (numbered or self.previous.text[:1].isdigit())
        if key in tables.BEFORE_NUMBER and (dated or (self.dotted and numbered)):
            return tables.BEFORE_NUMBER[key]
        title = text in ("Ms", "Rev", "Ft") and name_follows
        if key in tables.NEEDS_STOP and not (self.dotted or dated or title):
            return None
        if (text, self.next.text) == ("VS", "Code"):
            return spelling.spell(text)
        if key in tables.TITLES and (text[0].isupper() or key not in tables.NEEDS_STOP):
            acronym = text.isupper() and not self.dotted and key not in ("mr", "mrs")
            return None if acronym else tables.TITLES[key] + possessive
        for table in tables.CONNECTIVES, tables.ABBREVIATIONS, tables.WHOLE_WORDS:
            if key in table:
                return table[key] + possessive
        return None

    def number(self) -> str | None:
        text, next_key = self.text, self.next.key
        if not re.search(r"\d", text):
            return None
        if m := re.fullmatch(r"(\d+)([¼-¾⅓-⅞])", text):
            return f"{numbers.decimal(m[1])} {quantities.and_fraction(spelling.read(m[2]))}"
        if re.search(MONEY, text) and next_key in _SCALES:
            return quantities.read(re.sub(f"(US)?{MONEY}", "", text))
        if re.fullmatch(MERIDIEM, next_key) and (
            time := quantities.time(text, True) or quantities.read(text)
        ):
            return time.replace(" o'clock", "")
        size = self.word.gap == '" ' and self.after.pos in ("NOUN", "PROPN", "ADJ")
        if size and self.previous.key in _DETERMINERS and re.fullmatch(NUMBER, text):
            return f"{numbers.decimal(text)} inch"
        if "/" in text and (said := self._date_or_rating()):
            return said
        old_money = "£" in self.before.text or re.fullmatch(r"\d\d?[sd]\.?", self.after.text)
        if (m := re.fullmatch(r"(\d\d?)([sd])", text)) and (old_money or m[2] == "d"):
            name = quantities.inflect("shilling" if m[2] == "s" else "penny|pence", m[1] == "1")
            if old_money or (self.before.key.endswith("s") and self.before.key[0].isdigit()):
                return f"{numbers.decimal(m[1])} {name}"
        if re.fullmatch(r"\.\d\d", text) and next_key in tables.GUNS:
            return numbers.decimal(text[1:])
        if days := self._days():
            return days
        if (m := re.fullmatch(rf"({_DAY})(?:st|nd|rd|th)?", text)) and _is_month(self.next):
            day = numbers.ordinal(numbers.cardinal(int(m[1]))) + " of"
            if self.previous.key not in tables.NUMBERED:
                return day if self.previous.key == "the" else f"the {day}"
        if text.isdecimal() and (said := self._whole_number()):
            return said
        return quantities.read(text, self._modifies(self.previous))

    def _date_or_rating(self) -> str | None:
        """A date, as in "on 3/4", or a rating, as in "9/10"."""
        alone = self.next.key not in ("of", *tables.UNITS) and self.next.pos != "NOUN"
        if alone and self.previous.key in _BEFORE_DATE:
            return quantities.date(self.text, "md") or quantities.date(self.text, "dm")
        m = re.fullmatch(r"(?!1/)(\d{1,3}(?:\.\d)?)/(5|10|100)", self.text)
        if (alone or self.next.key == "stars") and m and float(m[1]) <= int(m[2]):
            return f"{numbers.decimal(m[1])} out of {numbers.decimal(m[2])}"
        return None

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
        if text == "000" and re.fullmatch(r"[1-9]\d{0,2}", cue) and self.next.text != text:
            return "thousand"  # "10 000".
        named = self.earlier.key if self.before.key == "is" else self.before.key
        if named in tables.CODES and len(text) > 2 and self.next.tag != "NNS":
            return numbers.digits(text)
        if len(text) > 4:
            zip_code = len(text) == 5 and re.fullmatch("[A-Z]{2}", self.previous.text)
            return numbers.digits(text) if zip_code else None
        value, counts = int(text), self._counts()
        address = self.next.text.istitle() and self.later.key in tables.STREETS
        address |= self.next.key.upper() in tables.COMPASS and self.later.text.istitle()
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
            if self.all_caps:
                return spelling.LETTER_A if ends else "a"
            title = self.previous.text.istitle() and self.next.text.istitle()  # "Once Upon A Time"
            inside = self.previous.text and not (title and self.word.pos == "DET")
            return (
                spelling.LETTER_A if ends or inside or self.next.pos in ("AUX", "CCONJ") else None
            )
        if self.text not in tables.AMBIGUOUS_INITIALISMS:
            return None
        after_article = self.previous.key in ("a", "an", "the")
        if self.all_caps:
            return spelling.spell(self.text) if after_article else None
        modifies = self.next.pos in ("NOUN", "PROPN", "NUM") and self.text != "OR"
        never_a_word = self.text in ("AD", "AL", "DE", "ID", "LA", "MA", "PA")
        name = after_article or self.previous.key in _DETERMINERS or modifies or never_a_word
        return spelling.spell(self.text) if name else None


def _is_month(word: Token) -> bool:
    return tables.CALENDAR.get(word.key.title()) in tables.MONTHS and word.text[0].isupper()


def spoken_forms(words: Sequence[Token]) -> list[str]:
    """The normalised text of each token of a sentence."""
    said = [_TokenInContext(words, index).verbalise() for index in range(len(words))]
    line = "".join(
        word.text + (" " if word.gap.strip() in ("", "(", ")") else " ,") for word in words
    )
    for found in _TELEPHONE.finditer(line):
        for index, group in enumerate(found[0].split(), line.count(" ", 0, found.start())):
            sign = "plus " if group.startswith("+") else ""
            said[index] = sign + numbers.digits(group)
    return said
