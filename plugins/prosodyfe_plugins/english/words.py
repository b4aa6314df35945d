"""A rule-based tokeniser, and the Unicode normalisation that comes before it."""

import re
import unicodedata
from dataclasses import dataclass

from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.g2p.dictionary import is_common_word
from prosodyfe_plugins.english.tables import MONEY

_COMBINING = "\u0301"  # Stands for every character that belongs to the letter before it.
_CONFUSABLES = {
    **dict.fromkeys("’‘ʼ´`′", "'"),
    **dict.fromkeys("‐‑", "-"),
    "‒": "–",
    "⁄": "/",
    **dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)),
    "µ": "μ",
    "\u200b": " ",
    "。": ".",
}
# Signs that stand for several letters, which folding one for one cannot expand.
_SIGNS = tables.pairs(
    "℃ °C, ℉ °F, ㎎ mg, ㎏ kg, ㎜ mm, ㎝ cm, ㎞ km, ㎡ m², ㎥ m³, ㎖ ml, № number"
)
_EXPANDED = str.maketrans({**_SIGNS, "→": "to", _COMBINING: ""})
_REGROUPED = str.maketrans(" .,", ",,.")
_RUN = rf"[^\W_](?>(?:[^\W_]|{_COMBINING})*)"
# Thousands set off as in much of Europe, where nothing else could be meant: 1 500 000, 1.000,50.
_GROUPED = r"[1-9]\d{0,2} (?: (?:[ ]\d{3}){0,3} [ ]000 | (?:\.\d{3}){1,4} (?:\.000|,\d\d?) )"
_AMOUNT = re.compile(f"{MONEY}?{_GROUPED}", re.VERBOSE)
_WORD = re.compile(
    rf"""
    (?P<emoticon> (?<!\S) (?: [:;]-?[DPpO] | xD | <3 (?!\s[a-z]) ) (?!\w|[.,]\d) )
    | (?:https?://|www\.) [^\s<>"“”—]{{0,2000}} [\w/]
    | \w[\w.+-]{{0,63}} @ [\w-]+ (?:\.[\w-]+)+
    | (?i: w/o | c/o | n/a | (?<!\S) &c ) (?![\w/']) | w/(?=\s)
    | (?<![\w.,-]) (?<!\d[ ]) {MONEY}? {_GROUPED} (?![\w%]|[ .,]\d)
    | (?: (?<![\w.)-]) [-−+±~] (?={MONEY}?\.?\d) )?        # A sign,
      (?: (?:US|[AC])?{MONEY} (?=\.?\d) | (?<!\w) [\#@] )?  # a prefix,
      (?: (?<![\w.]) \. (?=\d) )? {_RUN}
      (?> (?: (?: [-'&] | _+                                 # what joins two runs,
            | \. (?=[a-z\d]|NET\b) | (?<=\b[A-Z]) \. (?=[A-Z]\b|[A-Z]s\b) | (?<=\bPh|\bLL) \. (?=D)
            | (?<=\d) (?: , (?=\d{{3}}(?!\d)) | [:/*×^+=] (?=\d) | ° )
            | (?<=\b[A-Z]\.[A-Z]) \. (?: - | ' (?=s\b) )
          ) {_RUN} )* )
      (?: (?<=\d) (?: [%‰°¢+] | {MONEY} ) (?!\d) | (?<=\b[A-Z]) (?:\+\+?|\#) (?!\w)
        | \(s\) | (?<=401) \(k\) )?
    | (?<![-=<>!]) (?: [-=]> | [<>=!]= ) (?=\s?[\w(]) | (?<=\d\s) / (?=\s[\d.]+\s=)
    | ° [CF] \b | (?<![=+&]) [&+=] (?![=+&]) | [×÷±−≤≥≠≈%@§©°∞√{"".join(_SIGNS)}] | {MONEY}
    | (?<=[\w)]\s) (?: [<>→] (?=\s) | (?<=\d\s) [*^] (?=\s\d) ) | (?<![\w<]) [<>] (?=\d)
    | (?: (?<=\d\s) | (?<=[\d\s][apAP][mM]\s) ) [-–] (?=\s{MONEY}?\d)
    """,
    re.VERBOSE,
)
_NOUNS = tables.words("apt art chap mar sat sun wed")  # Abbreviations only with a capital.
_LABELS = tables.NUMBERED | tables.words("day item option step tip week")
INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")


@dataclass(frozen=True)
class Token:
    """A written word, with one spelling for each kind of apostrophe, hyphen and accent."""

    text: str = ""
    gap: str = ""  # What follows it, up to the next word.
    pos: str = ""
    tag: str = ""

    @property
    def key(self) -> str:
        return self.text.lower().rstrip(".")

    @property
    def runs_on(self) -> bool:
        """Whether the next word follows with no punctuation."""
        return self.gap.isspace()


def fold_characters(text: str) -> str:
    """Fold full-width forms, confusables and foreign digits one for one, so offsets hold."""
    return text if text.isascii() else "".join(map(_fold_character, text))


def _fold_character(character: str) -> str:
    if character in _CONFUSABLES:
        return _CONFUSABLES[character]
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":
        return _COMBINING
    if category == "Nd":
        return str(int(character))
    wide = unicodedata.decomposition(character).startswith("<wide>")
    return unicodedata.normalize("NFKC", character)[0] if wide else character


def normalise_token(text: str) -> str:
    """Compose accents, spell signs out, and drop soft hyphens and the like."""
    text = (
        fold_characters(unicodedata.normalize("NFC", text)).translate(_EXPANDED).replace("(s)", "s")
    )
    return text.translate(_REGROUPED) if _AMOUNT.fullmatch(text) else text


def is_abbreviation(word: str, before: str, after: str) -> bool:
    """Whether a full stop belongs to `word`. Only the first character of `after` matters."""
    key = word.lower()
    if key in tables.CONNECTIVES or key in tables.ABBREVIATIONS or key in tables.TITLE_OR_STREET:
        return True
    if (key in tables.TITLES and (word != key or key not in tables.NEEDS_STOP)) or (
        key in tables.BEFORE_NUMBER and word not in _NOUNS and after[:1].isdigit()
    ):
        return True
    if (before, word) == ("et", "al"):
        return True
    if word == "I":
        return before.istitle() and before not in tables.SENTENCE_STARTERS
    if INITIALS.fullmatch(word.rpartition("-")[2].lstrip("0123456789:")):
        return True
    if len(word) == 1 and word.isupper():
        return True
    if not (after[:1].islower() or after[:1].isdigit() or after[:1] == ","):
        return key == "v"
    if (word in tables.UNITS and before[-1:].isdigit()) or re.fullmatch(r"\d\d?[sd]", word):
        return True
    known = is_common_word(key) or key in tables.SHORT_WORDS or key in tables.WHOLE_WORDS
    return word.isalpha() and len(word) <= 4 and not known


def find_words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word. An abbreviation keeps its stop, unless that is the last."""
    plain = fold_characters(text)
    found = [match for match in _WORD.finditer(plain) if not match["emoticon"]]
    spans: list[tuple[int, int]] = []
    for i, match in enumerate(found):
        start, end = match.span()
        following = found[i + 1].start() if i + 1 < len(found) else len(plain)
        gap = plain[end:following]
        if match[0] in ("-", "–") and i > 1 and found[i - 2][0].lower() in _LABELS:
            continue  # "Step 1 - 5 tips" is no range.
        if gap.startswith(".") and not gap.startswith(".."):
            after = gap[1:].strip()[:1] or plain[following : following + 1]
            stops = following < len(plain) or re.search("[.?!,;:]", gap[1:])
            before = found[i - 1][0] if i else ""
            if INITIALS.fullmatch(match[0]) or (stops and is_abbreviation(match[0], before, after)):
                end += 1
        if spans and _joins(plain[slice(*spans[-1])], plain[spans[-1][1] : start], match[0]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _joins(left: str, gap: str, right: str) -> bool:
    """Whether two runs make one word, as in "x=1", "$5/month", "9am–5pm" and "Mon–Fri"."""
    if gap == "/":
        unit = left.rpartition("/")[2].lstrip("0123456789.,-–")
        if left[-1].isdigit() or unit in tables.UNITS:
            return right in tables.UNITS or right in tables.PERIODS
        return right in tables.PERIODS and left.endswith("s")  # "times/day", but not "day/night".
    if gap in ("-", "–", "~"):
        numbers = all(re.match(rf"[-~]?{MONEY}?\d", side) for side in (left, right))
        return numbers or (left in tables.CALENDAR and right in tables.CALENDAR)
    return not gap and left[-1] != "."
