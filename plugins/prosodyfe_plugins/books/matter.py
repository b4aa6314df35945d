"""Front matter, back matter and notes, in books whose markup does not say where they are.

Each rule is cautious: reading a copyright page is a small fault, and losing a chapter a large one.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from prosodyfe_plugins.books import headings
from prosodyfe_plugins.books.blocks import Block, Contents, Matter, letters

GUTENBERG_START = re.compile(r"\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG|\*END\*? ?THE SMALL")
GUTENBERG_END = re.compile(
    r"\*{3} ?END OF (?:THE|THIS) PROJECT GUTENBERG|\AEnd of (?:the |this )?Project Gutenberg", re.I
)
_CREDIT = re.compile(r"Produced by|(?:This )?e-?(?:text|book) (?:was )?(?:prepared|produced)", re.I)
_TRANSCRIBER = re.compile(r"\[?Transcriber['’]?s['’]? Notes?\b", re.I)
CONTENTS = re.compile(r"(?:(?:table of )?contents|(?:list of )?illustrations|目录|目錄)[.:]?", re.I)
_SHORT_MATTER = re.compile(
    r"cover(?: page| image)?|(?:half[- ]?)?title(?: ?page)?|(?:un)?copyright(?: page| notice)?"
    r"|imprint|dedication|epigraph|colophon|credits|(?:also|books|other (?:books|titles)) by .*"
    r"|by the same author|praise for .*|about the publisher|newsletter|版权(?:信息|页)?|封面|扉页",
    re.I,
)
_LONG_MATTER = re.compile(
    r"acknowledge?ments?|about the (?:authors?|translator)|index|(?:select(?:ed)? )?bibliography"
    r"|transcriber['’]?s['’]? notes?",
    re.I,
)
_NOTES = re.compile(r"(?:foot|end)? ?notes|注释|註釋", re.I)
_COPYRIGHT = re.compile(r"©|\bISBN\b|all rights reserved|\bcopyright (?:\(c\) )?\d{4}", re.I)
# Chosen by hand.
_MAX_SHORT_MATTER_WORDS = 400
MAX_TITLE_PAGE_WORDS = 80
_MAX_LIST_ENTRY_WORDS = 30
_MIN_LIST_ENTRIES = 3


def mark(blocks: Iterable[Block], section: str, matter: Matter = "front") -> None:
    for block in blocks:
        block.matter, block.section = matter, section


def mark_notes(
    blocks: Sequence[Block],
    links: Iterable[tuple[tuple[str, str], int]],
    anchors: Mapping[tuple[str, str], int],
) -> None:
    """A paragraph that a note link points forward to is a note."""
    for target, source in links:
        at = anchors.get(target, 0) if target[1] else 0
        if source < at < len(blocks) and not blocks[at].level and not blocks[at].matter:
            mark([blocks[at]], "Notes", "notes")


def mark_gutenberg(blocks: Sequence[Block]) -> None:
    """Project Gutenberg's header, its licence, and its transcribers' remarks."""
    start = next((at + 1 for at, b in enumerate(blocks) if GUTENBERG_START.search(b.text)), 0)
    ends = (at for at in range(start, len(blocks)) if GUTENBERG_END.search(blocks[at].text))
    end = next(ends, len(blocks))
    if start > len(blocks) / 2 and end == len(blocks) and blocks[start - 1].text.startswith("*END"):
        start = 0  # The old small print may come last.
    if 0 < start < end and _CREDIT.match(blocks[start].text):
        start += 1
    mark(blocks[:start], "Project Gutenberg header")
    mark(blocks[end:], "Project Gutenberg licence")
    for block in blocks[start:end]:
        if _TRANSCRIBER.match(block.text) and block.words > 3:
            mark([block], "Notes", "notes")


def mark_contents(blocks: Sequence[Block]) -> None:
    """Lists of chapters: a run of links, or the short lines under the heading "Contents"."""
    for linked, group in groupby(blocks, _is_link):
        run = list(group)
        entries = sum(1 + sum(piece.starts_line for piece in block.pieces) for block in run)
        if linked and entries >= _MIN_LIST_ENTRIES:
            mark(run, "Contents")
    at = 0
    while at < len(blocks):
        end = at + 1
        if blocks[at].matter in ("", "body") and CONTENTS.fullmatch(blocks[at].text):
            end = _end_of_list(blocks, at)
            if end > at + 1:
                mark(blocks[at:end], "Contents")
        at = end


def _is_link(block: Block) -> bool:
    if block.level or block.matter or block.is_prose:
        return False
    linked = sum(len(piece.text.strip()) for piece in block.pieces if piece.is_link)
    return linked > 0.6 * len(block.text)


def _end_of_list(blocks: Sequence[Block], heading: int) -> int:
    """It ends where an entry comes again, or else at the heading over the first prose."""
    first, listed, last_heading = "", False, None
    for at in range(heading + 1, len(blocks)):
        block = blocks[at]
        if block.section == "Contents":
            listed = True
            continue
        numbered = headings.CHAPTER.match(block.text) or headings.PART.match(block.text)
        name = letters(numbered[0] if numbered else block.text[:60])
        other_file = block.document != blocks[heading].document
        if listed or other_file or name == first or (block.level and not block.is_item and first):
            return at
        lines = 1 + sum(piece.starts_line for piece in block.pieces)
        is_entry = block.is_item or bool(numbered) or (lines > 1 and block.text[0].isdigit())
        if not is_entry and (block.is_prose or block.words > _MAX_LIST_ENTRY_WORDS * lines):
            return last_heading or min(at, heading + 2)
        if headings.is_heading(block.text) or headings.NUMBER.fullmatch(block.text):
            last_heading = at
        first = first or name
    return last_heading or heading + 1


def names_matter(heading: str) -> bool:
    heading = heading.strip(" .:")
    return any(names.fullmatch(heading) for names in (_SHORT_MATTER, _LONG_MATTER, _NOTES))


def guess(title: str, blocks: Sequence[Block], contents: Contents) -> tuple[Matter, str]:
    """The matter that a section at either end of a book is, if any, and a name for it."""
    title = title.strip(" .:")
    words = sum(block.words for block in blocks)
    if _NOTES.fullmatch(title):
        return "notes", title
    if _LONG_MATTER.fullmatch(title):
        return "front", title
    if words > _MAX_SHORT_MATTER_WORDS or any(headings.is_heading(b.text) for b in blocks):
        return "", ""
    has_prose = any(block.is_prose for block in blocks)
    if _SHORT_MATTER.fullmatch(title) or (CONTENTS.fullmatch(title) and not has_prose):
        return "front", title
    noticed = sum(block.words for block in blocks if _COPYRIGHT.search(block.text))
    named = {letters(name) for name in (contents.title, *contents.authors) if name}
    own_title = bool(title) and letters(title) not in named
    if noticed and not own_title and (not has_prose or noticed > words / 10):
        return "front", "Copyright"
    if words <= MAX_TITLE_PAGE_WORDS and not has_prose:
        for block in blocks:
            if letters(block.text) in named or re.fullmatch(
                r"(?:by|By|BY)(?: [A-Z]\S*)*", block.text
            ):
                return "front", "Title page"
    return "", ""
