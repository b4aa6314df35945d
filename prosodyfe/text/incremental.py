"""Incremental sentence segmentation, for text that arrives in chunks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Opening
from prosodyfe.text import markdown_inline, ssml
from prosodyfe.text.segmentation import MAX_SENTENCE_BYTES

BLANK = re.compile(r"[^\S\n]*\n[^\S\n]*\n")
# Text is not held back for longer than this, waiting for a full stop or a closing mark.
MAX_WAIT_CHARACTERS = 2 * MAX_SENTENCE_BYTES

# Before a blank line, a list item or a heading; or after a heading or a table row.
_BLOCK_END = re.compile(
    rf"\S(?={BLANK.pattern}|[^\S\n]*\n\s*(?:[-*+•]|#+|\d{{1,3}}[.)]) )"
    r"|^(?:#{1,6} |\|).*(?=\n)",
    re.MULTILINE,
)
# The start of code, a tag, a pause or a link whose end may yet come; a heading or a table row.
_UNFINISHED = re.compile(
    r"(?:`[^`]{0,300}|<[a-zA-Z/!][^<>]*|(?<!\x1b)\[[^\[\]]*|\]\([^)\]]*|^(?:#{1,6} |\|).*)\Z",
    re.MULTILINE,
)


def complete(
    chunks: Iterable[str], split: Callable[[str], Sequence[int]]
) -> Iterator[tuple[str, Opening]]:
    """Yield text as soon as it is known to end a sentence, with how it opens.

    A text that opens a paragraph keeps the blank line before it. SSML is read to its end first.
    """
    source, pending, first = map(_checked, chunks), "", True
    opens: Opening = "paragraph"
    for chunk in source:
        pending += chunk
        if ssml.is_ssml(pending):
            pending += "".join(source)
            break
        if end := _complete_length(pending, split):
            # A blank line makes a heading of a short line, but not of the rest of one.
            closes = BLANK.match(pending, end) and (first or "\n" in pending[:end])
            ending = "\n\n" if closes else ""
            yield pending[:end] + ending, opens
            pending, opens, first = pending[end:], "paragraph", False
        elif len(pending) > MAX_WAIT_CHARACTERS:
            end = pending.rfind(" ") + 1 or len(pending)
            yield pending[:end], opens
            pending, opens, first = pending[end:], "clause", False
    yield pending, opens


def _checked(chunk: str) -> str:
    if not isinstance(chunk, str):
        raise ProsodyError(f"each piece of text must be a str, not {type(chunk).__name__}")
    return chunk


def _complete_length(text: str, split: Callable[[str], Sequence[int]]) -> int:
    """How much of the text is whole sentences, whatever comes next."""
    closed = max((match.end() for match in _BLOCK_END.finditer(text)), default=0)
    end = closed + _sentences_length(text[closed:], split)
    # A pause needs a word to go with, and a list item's number is no sentence.
    plain, _ = _masked(text[:end])
    return end if re.search(r"[^\W_]", plain) and not re.fullmatch(r"\s*\d+\.", plain) else 0


def _sentences_length(text: str, split: Callable[[str], Sequence[int]]) -> int:
    plain, free = _masked(text)
    if not plain.strip():
        return 0
    if unfinished := _UNFINISHED.search(plain):
        free[unfinished.start() + 1 :] = False
    starts = list(split(plain)[1:])
    # After a final space, it is over if neither a capital nor a small letter would carry it on.
    if text[-1].isspace() and all(split(plain + w)[-1] >= len(plain) for w in ("The", "the")):
        starts.append(len(text))
    for start in reversed(starts):
        end = start
        while end and plain[end - 1].isspace():
            end -= 1
        if (between := free[end : start + 1]).any():
            return end + int(between.argmax())  # After the marks that close the sentence.
    return 0


def _masked(text: str) -> tuple[str, np.ndarray]:
    """The text with spaces for its markup, and the offsets that no markup spans."""
    plain, spanning = list(text), np.zeros(len(text) + 2, int)
    for token in markdown_inline.tokenise(text):
        said = token.run.text.strip("*_")
        plain[token.start : token.end] = said.ljust(token.end - token.start)
        spanning[token.start + 1] += 1
        spanning[int(min(max(token.end, token.closed_at), len(text) + 1))] -= 1
    return "".join(plain), np.cumsum(spanning) == 0
