"""Gathers text that comes in pieces into runs of complete sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from prosodyfe import markup, ssml, tags
from prosodyfe.errors import ProsodyError
from prosodyfe.script import MAX_SENTENCE_BYTES
from prosodyfe.sentence import Opening

BLANK = re.compile(r"[^\S\n]*\n[^\S\n]*\n")
# Text is not held back for longer than this, waiting for a full stop or a closing mark.
MAX_WAIT_CHARACTERS = 2 * MAX_SENTENCE_BYTES

_PARAGRAPH_END = re.compile(r"\S(?=[^\S\n]*\n[^\S\n]*\n)")
_LINE_END = re.compile(r"\S(?=[^\S\n]*\n\s*(?:[-*+•#]|\d{1,3}[.)]) )")
_MARKS = re.compile(r"[*_`]")


def complete(
    pieces: Iterable[str], split: Callable[[str], Sequence[int]]
) -> Iterator[tuple[str, Opening]]:
    """Yield text as soon as it is known to end a sentence, with how it opens.

    A text that opens a paragraph keeps the blank line before it. SSML is read to its end first.
    """
    source, held = iter(pieces), ""
    opens: Opening = "paragraph"
    for piece in source:
        if not isinstance(piece, str):
            raise ProsodyError(f"each piece of text must be a str, not {type(piece).__name__}")
        held += piece
        if ssml.is_ssml(held):
            held += "".join(source)
            break
        if end := _complete_length(held, split):
            # A blank line goes with both sides: it closes a heading, and opens a paragraph.
            yield held[:end] + "\n\n" * bool(BLANK.match(held, end)), opens
            held, opens = held[end:], "paragraph"
        elif len(held) > MAX_WAIT_CHARACTERS:
            end = held.rfind(" ") + 1 or len(held)
            yield held[:end], opens
            held, opens = held[end:], "clause"
    yield held, opens


def _complete_length(text: str, split: Callable[[str], Sequence[int]]) -> int:
    """How much of the text is whole sentences, whatever comes next."""
    closed = max(
        (m.end() for p in (_PARAGRAPH_END, _LINE_END) for m in p.finditer(text)), default=0
    )
    rest = text[closed:]
    marked = tags.masked(rest)
    plain = _MARKS.sub(" ", markup.PAUSE.sub(lambda match: " " * len(match[0]), marked))
    if not plain.strip():
        return closed
    starts = list(split(plain)[1:])
    # After a final space, it is over if neither a capital nor a small letter would carry it on.
    if rest[-1].isspace() and all(split(plain + w)[-1] >= len(plain) for w in ("The", "the")):
        starts.append(len(rest))
    _, unclosed = markup.pair_marks(rest)
    for start in reversed(starts):
        # Back over the space, and over the marks that open the next sentence.
        end = len(plain[:start].rstrip())
        between = marked[end:start]
        end += len(between) - len(between.lstrip("*_`")) if between.strip("*_`") else 0
        whole = not markup.pair_marks(rest[:end])[1] and all(at >= end for at in unclosed)
        if (
            end
            and whole
            and tags.are_closed(rest[:end])
            and not re.fullmatch(r"\s*\d+\.", rest[:end])
        ):
            return closed + end
    return closed
