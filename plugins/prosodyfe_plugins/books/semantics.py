"""What an element is, by its `epub:type` or ARIA role, or by the classes that converters use."""

import re
from typing import Any

from prosodyfe_plugins.books.blocks import Matter
from prosodyfe_plugins.books.markup import attribute

# These are the author's text, even inside front or back matter.
_BODY = {"bodymatter", "chapter", "prologue", "epilogue", "preface", "foreword", "introduction"}
_BODY |= {"afterword", "conclusion"}
_NOTES = {"footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes", "note"}
_NOTES |= {"annotation"}
MATTER_NAMES = {
    **dict.fromkeys(("toc", "toc-brief", "landmarks", "page-list", "pagelist"), "Contents"),
    **dict.fromkeys(("titlepage", "title-page", "halftitlepage", "seriespage"), "Title page"),
    **dict.fromkeys(("copyright-page", "imprint", "imprimatur"), "Copyright"),
    **dict.fromkeys(("acknowledgments", "acknowledgements"), "Acknowledgments"),
    **dict.fromkeys(("credits", "other-credits", "contributors"), "Credits"),
    **{name: name.title() for name in ("cover", "colophon", "index", "bibliography", "errata")},
    "loi": "Illustrations",
    "lot": "Tables",
}

_PAGE_CLASS = re.compile(r"(?:x-ebookmaker-)?page[-_]?(?:num(?:ber)?|no|break)")
_LINE_CLASS = re.compile(r"l(?:ine)?[-_]?(?:num(?:ber)?|no)")
_NOTE_CLASS = re.compile(r"(?:sd)?(?:foot|end|side)[-_]?notes?\d?|fnote")
_NOTE_LINK_CLASS = re.compile(r"fnanchor|fnref|(?:foot|end)?note[-_]?(?:ref|link|anchor|back)\w*")
_NUMBER = re.compile(r"[\[({]?(?:p(?:age|g)?\.? ?)?(?:\d{1,4}|[ivxlc]{1,8})[\])}]?", re.I)
_NOTE_SIGN = re.compile(r"[\[(]?(?:\d{1,4}|[*†‡§]{1,3}|[a-zA-Z]|[ivx]{1,5})[\])]?\.?")
_NOTE_TARGET = re.compile(r"#.{0,40}(?:note|fn|ftn|edn)", re.I)
_WORD_END = re.compile(r"(?:[^\W\d]{3}|[\u4e00-\u9fff.,;:!?”’\"。，！？])\Z")
_DROP_CAP_CLASS = re.compile(r"drop-?_?cap|initial|lettrine|first-?letter", re.I)
DROP_CAP = re.compile(r"[“‘\"']?[A-ZÀ-Þ]")
VERSE = re.compile(r"\b(?:poem|poetry|verse|stanza|linegroup|lg|song|hymn)\d*\b", re.I)
ORNAMENT = re.compile(
    r"\b(?:(?:scene|section|space|text)[-_ ]?break|transition|separator|ornament|dinkus|tb)\b", re.I
)


def types_of(element: Any) -> set[str]:
    roles = [role[4:] for role in element.get("role", "").split() if role.startswith("doc-")]
    return {*attribute(element, "epub", "type").split(), *roles}


def matter_of(types: set[str], classes: list[str], tag: str) -> tuple[Matter, str]:
    """The matter that an element starts, if any, and a name for it."""
    if types & _NOTES or (tag not in ("a", "sup") and any(map(_NOTE_CLASS.fullmatch, classes))):
        return "notes", "Notes"
    if names := sorted(types & MATTER_NAMES.keys()):
        return "front", MATTER_NAMES[names[0]]
    if tag == "nav":
        return "front", "Contents"
    if types & _BODY:
        return "body", ""
    if types & {"frontmatter", "backmatter"}:
        return "front", ""
    return "", ""


def aside_of(
    element: Any, tag: str, types: set[str], classes: list[str], before: str
) -> str | None:
    """The name of what an element is, if it is a mark beside the text, such as a page number."""
    if types & {"noteref", "annoref", "backlink", "referrer"}:
        return "note-links"
    if not (types or classes or tag in ("a", "sup")):
        return None
    # A class is weak evidence, and a page break's element may wrap real text.
    text = _short_text(element)
    if text and _NUMBER.fullmatch(text):
        if "pagebreak" in types or any(map(_PAGE_CLASS.fullmatch, classes)):
            return "page-numbers"
        if any(map(_LINE_CLASS.fullmatch, classes)):
            return "line-numbers"
    if text and _NOTE_SIGN.fullmatch(text):
        link = element if tag == "a" else element.find("{*}a") if tag == "sup" else None
        named = any(_NOTE_LINK_CLASS.fullmatch(c) or _NOTE_CLASS.fullmatch(c) for c in classes)
        # A raised number is a power only after a number or a symbol, as in 10², x² or km².
        raised = tag == "sup" and not text.isalpha() and _WORD_END.search(before)
        if named or raised or _is_note_link(element, link, text):
            return "note-links"
    return None


def _is_note_link(element: Any, link: Any, text: str) -> bool:
    href = "" if link is None else link.get("href", "")
    if "#" not in href:
        return False
    raised = link is not element or link.find("{*}sup") is not None
    return raised or text[0] in "[*†‡" or bool(_NOTE_TARGET.search(href))


def is_drop_cap(element: Any, style: dict[str, str]) -> bool:
    marked = style.get("float") == "left" or _DROP_CAP_CLASS.search(element.get("class", ""))
    return bool(marked and DROP_CAP.fullmatch(_short_text(element) or ""))


def is_blank(element: Any) -> bool:
    return _short_text(element) == "" and element.find(".//{*}img") is None


def _short_text(element: Any) -> str | None:
    """The text of an element, if it has few descendants."""
    for count, _ in enumerate(element.iter()):
        if count > 4:
            return None
    return " ".join("".join(element.itertext()).split())
