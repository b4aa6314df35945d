"""A lexicon from a dict, a JSON file, or W3C's Pronunciation Lexicon Specification (PLS) 1.0."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from xml.etree.ElementTree import Element, TreeBuilder

from prosodyfe._util import safe_xml
from prosodyfe.core.errors import ProsodyError, ProsodyWarning
from prosodyfe.files import read_text
from prosodyfe.lexicon.matching import Entry, Lexicon
from prosodyfe.lexicon.pronunciation import ALPHABETS

Source = Mapping[str, str | Mapping[str, str]] | str | PathLike[str]

_EXAMPLE = '{"Nguyen": "win", "Siobhan": {"ipa": "ʃɪˈvɔn"}}'


def load(source: Source, *, ignore_case: bool = False) -> Lexicon:
    """An entry with an empty value is not filled in yet, and is skipped."""
    if isinstance(source, Mapping):
        entries: Iterable[Entry] = _from_mapping(source, "the lexicon")
    elif isinstance(source, str | PathLike):
        entries = _from_file(source)
    else:
        raise ProsodyError(f"lexicon must be a dict or a path, not a {type(source).__name__}")
    filled = (entry for entry in entries if entry.value.strip())
    return Lexicon(replace(e, written=e.written.lower()) if ignore_case else e for e in filled)


def from_book(documents: Iterable[str]) -> list[Entry]:
    """The reader of a book cannot mend its lexicons, so a bad one is only a warning."""
    entries: list[Entry] = []
    for document in documents:
        try:
            entries += _from_pls(document, "the book's lexicon")
        except ProsodyError as error:
            warnings.warn(f"{error}; it is not used", ProsodyWarning, stacklevel=2)
    return [entry for entry in entries if entry.value.strip()]


def _from_file(path: str | PathLike[str]) -> Iterable[Entry]:
    text, source = read_text(path), f"the lexicon {path}"
    if text.lstrip().startswith("<"):
        return _from_pls(text, source)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ProsodyError(f"{source} is neither JSON nor PLS: {error}") from error
    if not isinstance(content, dict):
        raise ProsodyError(f"{source} must be like {_EXAMPLE}")
    return _from_mapping(content, source)


def _from_mapping(content: Mapping[str, object], source: str) -> Iterator[Entry]:
    for written, given in content.items():
        alphabet, value = None, "" if given is None else given
        if isinstance(value, Mapping) and len(value) == 1:
            ((alphabet, value),) = value.items()
        if not (isinstance(written, str) and isinstance(value, str)):
            raise ProsodyError(f"{source}, entry {written!r:.60}: it must be like {_EXAMPLE}")
        yield Entry(written.strip(), value, ALPHABETS.get(alphabet or "", alphabet), source)


def _from_pls(text: str, source: str) -> list[Entry]:
    builder = TreeBuilder()

    def start(name: str, attributes: dict[str, str]) -> None:
        builder.start(name.rpartition(":")[2], attributes)

    safe_xml.parse(
        text, source, start, lambda name: builder.end(name.rpartition(":")[2]), builder.data
    )
    root = builder.close()
    if root.tag != "lexicon":
        raise ProsodyError(f"{source} is not PLS: its root is <{root.tag:.40}>, not <lexicon>")
    lexemes = root.findall("lexeme")
    if by_role := [lexeme.findtext("grapheme") for lexeme in lexemes if lexeme.get("role")]:
        note = f"{source}: entries with a role are not used, such as {by_role[0]!r:.60}"
        warnings.warn(note, ProsodyWarning, stacklevel=2)
    return [
        e for lexeme in lexemes if not lexeme.get("role") for e in _entries(lexeme, root, source)
    ]


def _entries(lexeme: Element, root: Element, source: str) -> Iterator[Entry]:
    options = [child for child in lexeme if child.tag in ("phoneme", "alias")]
    if not options:
        return
    chosen = next((child for child in options if child.get("prefer") == "true"), options[0])
    name = chosen.get("alphabet", root.get("alphabet", "ipa")).lower()
    alphabet = "alias" if chosen.tag == "alias" else ALPHABETS.get(name, name)
    for written in [(child.text or "").strip() for child in lexeme.findall("grapheme")] or [""]:
        yield Entry(written, chosen.text or "", alphabet, source, root.get("xml:lang", ""))
