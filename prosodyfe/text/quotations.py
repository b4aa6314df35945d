"""Finds the direct speech in a paragraph, by its quotation marks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING, _CLOSING, _SINGLE = "“„«「『‘‚", "”»」』’", "'‘’‚"
_STOP = r"[.,;:!?…—–。，、；：！？-]"
# A single mark between two letters is an apostrophe, unless the script has no spaces.
_LETTER = r"[^\W\u2e80-\U0003ffff]"
_MARK = re.compile(rf"[\"“„«「『”»」』]|(?<!{_LETTER})[{_SINGLE}]|[{_SINGLE}](?!{_LETTER})")
_ENDS_IN_STOP = re.compile(rf"{_STOP}[\s\"'’”]*$")
# Inside a sentence, so few words in quotation marks are a name or a term, and nobody's speech.
MAX_TERM_WORDS = 4


class _Mark(NamedTuple):
    at: int
    single: bool
    opens: bool | None  # None if neither its shape nor the spaces around it tell.
    after_stop: bool


def speech_edges(paragraph: str) -> list[int]:
    """The offsets at which speech starts and ends, in turn."""
    spans = (span for span in _quotations(paragraph) if _is_speech(paragraph, *span))
    return [edge for span in spans for edge in span]


def _quotations(text: str) -> Iterator[tuple[int, int]]:
    """The offsets of the outermost pairs of marks. A speech may run on past either end."""
    marks = [_mark(text, match.start()) for match in _MARK.finditer(text)]
    ends = _ends(marks)
    done = -1
    for mark, end in zip(marks, ends, strict=True):
        if mark.at <= done:
            continue
        if mark.opens is False:
            if done < 0 and mark.after_stop:
                yield -1, (done := mark.at)
        elif end is not None:
            yield mark.at, (done := end)
        elif not mark.single or text[mark.at + 1 : mark.at + 2].isupper():  # Not 'em or '90s.
            yield mark.at, (done := len(text))


def _mark(text: str, at: int) -> _Mark:
    """Spaces tell more than shapes, which open in one language and close in another."""
    sign, before, after = text[at], text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
    space_before = before.isspace() or before in "(["
    space_after = after.isspace() or after in ")],;:!?"
    opens = None
    if sign == "’" or (sign == "'" and before.isalnum()):  # Before a word, ’ is an apostrophe.
        opens = False
    elif at == 0:
        opens = True
    elif space_before != space_after:
        opens = space_before
    elif sign in _OPENING + _CLOSING:
        opens = sign in _OPENING
    after_stop = bool(_ENDS_IN_STOP.search(text, max(at - 4, 0), at)) or after in "—–"
    return _Mark(at, sign in _SINGLE, opens, after_stop and not (space_before and after.isalnum()))


def _ends(marks: list[_Mark]) -> list[int | None]:
    """Where a quotation would end, if each mark opened one.

    A single mark after a letter may be an apostrophe, as in "the boys' hats", so it ends a
    quotation only if none that follows punctuation comes before the next one opens.
    """
    ends: list[int | None] = []
    double = sure = unsure = None
    reopened = False
    for mark in reversed(marks):
        if not mark.single:
            ends.append(double)
            double = double if mark.opens else mark.at
        elif mark.opens:
            ends.append(sure if unsure is None or (sure and not reopened) else unsure)
            reopened, unsure = True, None
        else:
            ends.append(sure)
            if mark.after_stop:
                sure, unsure, reopened = mark.at, None, False
            else:
                unsure = mark.at
    return ends[::-1]


def _is_speech(text: str, start: int, end: int) -> bool:
    before, inside = text[max(start - 4, 0) : max(start, 0)].rstrip(), text[start + 1 : end].strip()
    after = text[end + 1 : end + 2]
    if not before[-1:].isalnum():  # It starts a sentence or a clause.
        stopped = _ENDS_IN_STOP.search(inside[-4:]) or re.match(f"{_STOP}|$", after)
        return bool(stopped) or _is_long(inside)
    if inside[:1].islower():
        return False
    return inside.endswith(tuple("?!。？！")) or _is_long(inside)


def _is_long(words: str) -> bool:
    return len(words.split(maxsplit=MAX_TERM_WORDS)) > MAX_TERM_WORDS
