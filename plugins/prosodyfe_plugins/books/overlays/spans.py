"""Finding each clip's sentence in the documents, and putting a span around it.

No element is split or moved out of its parent. So a sentence that starts inside an element and
ends outside it, as one that runs over lines of verse does, gets several spans.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

from lxml import etree

from prosodyfe import Clip, ProsodyError
from prosodyfe_plugins.books.blocks import Block, Piece, cut, letters
from prosodyfe_plugins.books.markup import XHTML, tag_of
from prosodyfe_plugins.books.xhtml import BLOCKS

_LEAF = "prosodyfe-leaf"  # An element that holds a stretch of text until the spans are made.
_NOT_INLINE = BLOCKS | {"html", "td", "th", "thead", "tbody", "tfoot"}


@dataclass(frozen=True, order=True)
class Position:
    """A place in the narration: a clip, and a number of letters into its sentence."""

    clip: int
    letter: int


def locate(blocks: Sequence[Block], clips: Sequence[Clip]) -> Iterator[tuple[str, Piece, Position]]:
    """The parts of the blocks that the clips say, by document. Only letters are compared."""
    texts = ["".join(piece.text for piece in block.pieces) for block in blocks]
    whole = letters("".join(texts))
    owners: list[int | None] = [None] * len(whole)
    starts, cursor = [], 0
    for index, clip in enumerate(clips):
        wanted = letters(clip.text)
        start = whole.find(wanted, cursor)
        if start < 0:
            raise ProsodyError(f"the book's file does not have the sentence {clip.text[:60]!r}")
        starts.append(start)
        cursor = start + len(wanted)
        if clip.end_s > clip.start_s:
            owners[start:cursor] = [index] * len(wanted)
    passed = 0
    for block, text in zip(blocks, texts, strict=True):
        edges = dict(_edges(text, owners, passed))
        owner = None
        for offset, piece in cut(block.pieces, list(edges)):
            owner = edges.get(offset, owner)
            if owner is not None and piece.place and piece.text.strip():
                yield block.document, piece, Position(owner, max(passed - starts[owner], 0))
            passed += len(letters(piece.text))


def _edges(
    text: str, owners: Sequence[int | None], passed: int
) -> Iterator[tuple[int, int | None]]:
    """Where each sentence of a block starts, with the punctuation that opens it."""
    last, owner = -1, None
    for at, character in enumerate(text):
        if not (size := len(letters(character))):
            continue
        if last < 0:
            yield 0, owners[passed]
        elif owners[passed] != owner:
            gap = text[last + 1 : at]
            yield at - _opening_length(gap), owners[passed]
        last, owner, passed = at, owners[passed], passed + size


def _opening_length(gap: str) -> int:
    """How much of the punctuation between two sentences belongs to the second."""
    if any(map(str.isspace, gap)):
        return 0 if gap[-1].isspace() else len(gap.split()[-1])
    opening = "".join(c for c in gap if unicodedata.category(c) in ("Ps", "Pi"))
    return len(gap) - len(gap.rstrip(opening))


def wrap(root: Any, parts: Sequence[tuple[Piece, Position]]) -> dict[str, Position]:
    """Put spans into a document around these parts of it. Returns where each starts, by its id."""
    starts = _wrap_leaves(parts)
    mixed: set[Any] = set()  # Elements that hold a block, or more than one sentence.
    spans: dict[Any, Position] = {}
    for element in reversed(list(root.iter("{*}*"))):  # Children come before their parent.
        if element in starts:
            continue
        children = [child for child in element if child in starts or child in mixed]
        clips = {starts[child].clip if child in starts else None for child in children}
        if tag_of(element) in _NOT_INLINE or len(clips) > 1 or None in clips:
            mixed.add(element)
            for clip, group in groupby(children, lambda c: starts[c].clip if c in starts else None):
                if clip is not None:
                    members = list(group)
                    spans[_enclose(members[0], members[-1], root)] = starts[members[0]]
        elif children:
            starts[element] = starts[children[0]]
    etree.strip_tags(root, _LEAF)
    taken = {element.get("id") for element in root.iter("{*}*")}
    names = (name for number in count(1) if (name := f"mo-{number}") not in taken)
    for span in sorted(spans, key=spans.__getitem__):
        span.set("id", next(names))
    return {span.get("id"): position for span, position in spans.items()}


def _wrap_leaves(parts: Sequence[tuple[Piece, Position]]) -> dict[Any, Position]:
    by_text: dict[tuple[Any, bool], list[tuple[int, int, Position]]] = {}
    for piece, position in parts:
        if piece.place:
            start = piece.place.offset + len(piece.text) - len(piece.text.lstrip())
            end = piece.place.offset + len(piece.text.rstrip())
            key = piece.place.element, piece.place.in_tail
            by_text.setdefault(key, []).append((start, end, position))
    leaves = {}
    for (element, in_tail), ranges in by_text.items():
        parent = element.getparent() if in_tail else element
        if parent.tag.startswith("{") and not parent.tag.startswith(f"{{{XHTML}}}"):
            continue  # MathML and SVG can hold no span.
        text = element.tail if in_tail else element.text
        setattr(element, "tail" if in_tail else "text", None)
        for start, end, position in sorted(ranges, reverse=True):
            leaf = etree.Element(_LEAF)
            leaf.text, leaf.tail, text = text[start:end], text[end:], text[:start]
            if in_tail:
                element.addnext(leaf)
            else:
                element.insert(0, leaf)
            leaves[leaf] = position
        setattr(element, "tail" if in_tail else "text", text)
    return leaves


def _enclose(first: Any, last: Any, root: Any) -> Any:
    """Put a span around two siblings and all between them."""
    span = etree.Element(f"{{{XHTML}}}span" if root.tag.startswith("{") else "span")
    first.addprevious(span)
    span.tail, last.tail = last.tail, None
    member = None
    while member is not last:
        member = span.getnext()
        span.append(member)
    return span
