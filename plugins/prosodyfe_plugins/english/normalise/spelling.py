"""Context-free normalisation of initialisms, acronyms, codes, URLs and other scripts."""

import re
import unicodedata

from anyascii import anyascii

from prosodyfe_plugins.english import symbols, tables
from prosodyfe_plugins.english.g2p.dictionary import is_common_word, lookup
from prosodyfe_plugins.english.normalise import numbers, quantities
from prosodyfe_plugins.english.words import ADDRESS, INITIALS

LETTER_A = "eigh"  # Engines read a lone "A" as the article.
_MARKS = symbols.NAMES | tables.pairs(
    ". dot, / slash, : colon, ? question mark, # hash, ~ tilde, _ underscore, * star"
)
_PIECES = re.compile(
    r"\d+(?:,\d{3})*(?:\.\d+)*(?:st|nd|rd|th)\b|\d+(?:,\d{3})*(?:\.\d+)*"
    r"|[A-Z]{2,}(?:'?s|'S)?(?![a-z])|[^\W\d_²³][^\W\d_²³A-Z]*(?:'[a-z]+)?|\S"
)
_PLURAL_INITIALISMS = tables.AMBIGUOUS_INITIALISMS - {"IT", "WHO"}
_JOINED_SIGN = re.compile(r"([-=]{1,2}>|[^\x00-\xb0\w–−″‰\u20a0-\u20bf฿৳]|[©®])")
_PRONOUNCEABLE = re.compile(
    r"(?:[bcfgps]l|[bcdfgpt]r|s[ckmnptw]|[cstw]h|qu|[^aeiou])?"
    r"(?:[aeiouy]{1,2}[^aeiouy]{1,2}(?=[aeiouy]))*[aeiouy]{1,2}"
    r"(?:[^aeiouy]|[lnrs][dkt]|[cst]h|ck|ng|mp|[^aeiouy]s)?"
)


def spell(letters: str) -> str:
    """ "F.B.I": espeak-ng and Piper read every letter of this form, and end no sentence at it."""
    return LETTER_A if letters.upper() == "A" else ".".join(letters.upper())


def is_address(text: str) -> bool:
    """Whether a word is a URL, an email address or a file's path."""
    return bool(re.match(ADDRESS, text, re.VERBOSE))


def is_initialism(word: str, all_caps: bool = False) -> bool:
    """Whether capitals are an initialism, and neither a word nor an acronym like "NASA"."""
    key = word.lower()
    if word in tables.INITIALISMS:
        return True
    if not re.fullmatch("(?!hmm$|mmm?$|shh$)[a-z]{2,}", key) or key in tables.SHORT_WORDS:
        return False
    if len(key) <= 3 and (is_common_word(key) or not all_caps):
        return not is_common_word(key)
    if readings := lookup(key):
        names = " ".join("EY" if letter == "a" else lookup(letter)[0] for letter in key)
        readings = readings if len(key) <= 3 else readings[:1]
        return re.sub(r"\d", "", names) in (re.sub(r"\d", "", r) for r in readings)
    return not re.search("[aeiouy]", key) or (len(key) <= 5 and not _PRONOUNCEABLE.fullmatch(key))


def read(text: str, all_caps: bool = False) -> str:
    """`all_caps` says that capitals are no sign of an initialism here."""
    if text.isalpha() and text.isascii() and (text[1:].islower() or len(text) == 1):
        silent = not re.search("[aeiouyAEIOUY]|^.$", text) and not lookup(text.lower())
        return spell(text) if silent and len(set(text)) > 2 else text
    if is_address(text):
        host, slash, path = re.sub("^https?://|/$", "", text).partition("/")
        return _pieces(host.replace("-", " dash ") + slash + path, all_caps)
    if words := symbols.name(text) or quantities.read(text):
        return words
    amount, _, period = text.rpartition("/")
    if amount and (per := quantities.per(period)):
        return (quantities.unit(amount, False) or read(amount, all_caps)) + per
    if len(parts := [part for part in _JOINED_SIGN.split(text) if part]) > 1:
        return " ".join(read(part, all_caps) for part in parts)
    if len(parts := [part for part in re.split("[-–_]", text) if part]) > 1:
        if len(parts) == 2 and all(part in tables.CALENDAR for part in parts):
            return " to ".join(tables.CALENDAR[part] for part in parts)
        said = [_part(part, all_caps) for part in parts]
        said = [LETTER_A if part == "A" and not all_caps else part for part in said]
        return ("-" if re.fullmatch(r"[A-Za-z'-]+", text) else " ").join(said)
    if (m := re.fullmatch(rf"({INITIALS.pattern})\.?('?s)?", text)) and _is_latin(text):
        return spell(anyascii(m[1].replace(".", ""))) + ("'s" if m[2] else "")
    if m := re.fullmatch(r"([A-Z]{2,})('?s|'S)?", text):
        if is_initialism(m[1], all_caps) or (text[-1] == "s" and m[1] in _PLURAL_INITIALISMS):
            return spell(m[1]) + ("'s" if m[2] else "")
        return text.lower()
    if re.fullmatch(r"[^\W\d_]+(?:'[^\W\d_]+)*", text) and _is_latin(text):
        if text.isupper() or not re.search("[a-z][A-Z]|[A-Z]{2}", text):
            text = unicodedata.normalize("NFKC", text)
            return re.sub("^i'", "I'", text.lower()) if text.isupper() else text
        if lookup(text.lower()) or re.match("Ma?c[A-Z][a-z]", text):
            return text
    return _pieces(text, all_caps)


def _part(text: str, all_caps: bool) -> str:
    """One part of a hyphenated word, such as "pre-2020" or "US-101"."""
    if re.fullmatch(r"(19|20)\d\d", text):
        return numbers.year(int(text))
    letters = text == "US" or text in tables.USUAL_INITIALISMS
    return spell(text) if letters and not all_caps else read(text, all_caps)


def _is_latin(text: str) -> bool:
    return all(c.isascii() or unicodedata.name(c, "").startswith("LATIN") for c in text)


def _pieces(text: str, all_caps: bool) -> str:
    """Read runs of digits, letters and marks in turn."""
    if re.fullmatch(r"#\d{5,}", text):
        return f"number {numbers.digits(text)}"
    if text[0] == "#" and text[1:]:
        return f"{'number' if text[1].isdigit() else 'hashtag'} {read(text[1:], all_caps)}"
    if m := re.fullmatch("([A-Z]{1,2})&([A-Z]{1,2})('?s)?", text):
        return f"{spell(m[1])} and {spell(m[2])}" + ("'s" if m[3] else "")
    if re.fullmatch("[A-G]#", text):
        return f"{spell(text[0])} sharp"
    said = []
    for piece in _PIECES.findall(text):
        if piece[0].isdecimal():
            said.append(_code(piece))
        elif re.fullmatch("[A-Z]{2}", piece) and re.search(rf"{piece}\d|\d{piece}", text):
            said.append(spell(piece))  # "CO2"
        elif name := _MARKS.get(piece) or symbols.name(piece):
            said.append(name)
        elif piece[0].isalnum():
            said.append(_letters(piece, all_caps, alone=piece == text))
    return " ".join(said)


def _code(digits: str) -> str:
    """Digits among letters, as in "B52", "RTX4090" and "v1.2.3"."""
    if re.fullmatch(r"[1-9]\d{3}", digits):
        return numbers.year(int(digits))
    if re.fullmatch(r"\d{5,}", digits):
        return numbers.digits(digits)
    return quantities.read(digits) or numbers.decimal(re.sub("[a-z]", "", digits))


def _letters(piece: str, all_caps: bool, alone: bool) -> str:
    if not _is_latin(piece):
        return _romanise(piece)
    if piece.lower() in tables.WHOLE_WORDS:
        return tables.WHOLE_WORDS[piece.lower()]
    if re.fullmatch("(?ai)[a-z]|[b-df-hj-np-tv-xz]{2,3}|io|ai|uk|eu", piece):
        return spell(piece)
    return piece if alone or not piece.isascii() else read(piece, all_caps)


def _romanise(text: str) -> str:
    """Another script, or a character such as "½", as near as English can say it."""
    name = unicodedata.name(text, "") if len(text) == 1 else ""
    if greek := re.match(r"GREEK \w+ LETTER (\w+)$", name):
        return greek[1].lower().replace("lamda", "lambda")
    plain = anyascii(text).strip()
    if re.search(r"\d", plain) and (words := quantities.read(plain)):
        return words
    said = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d", plain.replace("'", ""))
    return " ".join(numbers.digits(part) or part.lower() for part in said) or _named(text)


def _named(text: str) -> str:
    return " ".join(map(symbols.unicode_name, text))


def character(text: str) -> str:
    """Name a character, or each of a run of letters."""
    if text.isascii() and text.isalpha():
        return spell(text)
    if text.isalpha():
        return " ".join(spell(c) if c.isascii() else _letters(c, False, False) for c in text)
    return numbers.digits(text) or _MARKS.get(text) or _named(text).replace("hyphen minus", "dash")
