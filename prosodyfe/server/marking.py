"""Writes marks into Markdown or SSML, and leaves the rest of it as its author wrote it.

The parsers keep no positions, so each likely edit is tried, and parsed to see what it marked.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Context, Mark, Sentence
from prosodyfe.pipeline.runner import Pipeline
from prosodyfe.text import markdown_inline, ssml
from prosodyfe.text.overrides import as_usable
from prosodyfe.text.segmentation import clean

MAX_TRIALS = 500  # Set by hand. A mark nearly always takes one or two.

_Span = tuple[int, int]

# Two marks that touch, as they do in Chinese, need different signs.
_MARKDOWN = {
    "moderate": [("*", "*"), ("_", "_")],
    "strong": [("**", "**"), ("__", "__")],
    "none": [("[", "]{none}")],
    "reduced": [("[", "]{reduced}")],
}
_PARAGRAPH = re.compile(r"(?:[^\n]|\n(?![ \t\r]*\n))+")
_SSML_EMPHASIS = re.compile(r"<(/?)(?:\w+:)?emphasis\b[^<>]*(?<!/)>")
_SSML_WHOLE = re.compile(r"<((?:\w+:)?(?:sub|say-as|phoneme))\b[^<>]*>[^<]*</\1>")


@dataclass(frozen=True)
class _Parsed:
    """A text, the characters of it that are read (but for spaces), and the mark on each."""

    text: str
    read: str
    marks: tuple[Mark | None, ...]

    def mark(self, word: slice) -> Mark | None:
        return next(filter(None, self.marks[word]), None)


class MarkedText:
    """`sentences` are those of `text`. Words are numbered through all of them."""

    def __init__(self, pipeline: Pipeline, text: str, sentences: Sequence[Sentence]) -> None:
        self._pipeline, self._is_ssml, self._trials = pipeline, ssml.is_ssml(text), 0
        self._now = self._parse(clean(text))
        self._words = list(_located(self._now.read, sentences))

    @property
    def text(self) -> str:
        return self._now.text

    def set_mark(self, number: int, mark: Mark | None) -> bool:
        """False, with the text unchanged, if there is no way to write it."""
        word = self._words[number]
        if self._now.mark(word) == mark:
            return True
        parsed = self._unmarked(self._now, word)
        if parsed and mark:
            parsed = self._marked(parsed, word, mark)
        # A mark that was taken off a phrase goes back on its other words.
        for other in self._words:
            lost = self._now.mark(other)
            if parsed and lost and other is not word and not parsed.mark(other):
                restored = self._marked(parsed, other, lost)
                # Two words of one `code` span can only have the same mark.
                if restored is None or restored.mark(word) == mark:
                    parsed = restored
        self._now = parsed or self._now
        return parsed is not None

    def _unmarked(self, parsed: _Parsed, word: slice) -> _Parsed | None:
        if not parsed.mark(word):
            return parsed
        likely = next((start for start, _ in _occurrences(parsed, word)), 0)
        nests = _nests(self._delimiters(parsed.text))
        for nest in sorted(nests, key=lambda nest: abs(nest[0][1] - likely)):
            trial = self._try(_edited(parsed.text, dict.fromkeys(nest, "")))
            if trial and trial.marks[word] != parsed.marks[word]:
                return self._unmarked(trial, word)
        return None

    def _marked(self, parsed: _Parsed, word: slice, mark: Mark) -> _Parsed | None:
        text, wholes = parsed.text, self._wholes(parsed.text)
        nests = list(_nests(self._delimiters(text)))
        # Markdown needs the element where bold would make a label.
        element = f'<emphasis level="{mark}">', "</emphasis>"
        pairs = [element] if self._is_ssml else [*_MARKDOWN[mark], element]
        for start, end in _occurrences(parsed, word):
            touched = [(start, end), *((a, b) for a, b in wholes if a < end and start < b)]
            start, end = min(a for a, _ in touched), max(b for _, b in touched)
            # The word has no mark, so any bold around it makes a label, which can hold none.
            label = {
                span: "" for nest in nests if nest[0] < (start, end) < nest[-1] for span in nest
            }
            for opening, closing in pairs:
                edits = label | {(start, start): opening, (end, end): closing}
                trial = self._try(_edited(text, edits))
                if trial and trial.mark(word) == mark and _only_adds(parsed, trial, mark):
                    return trial
        return None

    def _delimiters(self, text: str) -> Iterator[tuple[_Span, int]]:
        """Each one's place, and the levels of marking that it opens, or if negative closes."""
        if self._is_ssml:
            return ((tag.span(), -1 if tag[1] else 1) for tag in _SSML_EMPHASIS.finditer(text))
        return (
            (span, levels)
            for span, token in _tokens(text)
            if (levels := token.emphasis + bool(token.weak_mark) - token.closes_weak_mark)
        )

    def _wholes(self, text: str) -> list[_Span]:
        """What a mark cannot go inside, such as `code` or a word with its pronunciation."""
        if self._is_ssml:
            return [element.span() for element in _SSML_WHOLE.finditer(text)]
        return [span for span, token in _tokens(text) if token.run.text.strip()]

    def _try(self, text: str) -> _Parsed | None:
        """None unless the text still says the same."""
        self._trials += 1
        with suppress(ProsodyError):
            if self._trials <= MAX_TRIALS and (trial := self._parse(text)).read == self._now.read:
                return trial
        return None

    def _parse(self, text: str) -> _Parsed:
        runs = map(as_usable, self._pipeline.runs(text, Context()))
        read = [(character, run.mark) for run in runs for character in _unspaced(run.text)]
        return _Parsed(text, "".join(c for c, _ in read), tuple(mark for _, mark in read))


def _edited(text: str, edits: Mapping[_Span, str]) -> str:
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _located(read: str, sentences: Sequence[Sentence]) -> Iterator[slice]:
    end = 0
    for sentence in sentences:
        start = read.index(whole := _unspaced(sentence.text), end)
        end = start + len(whole)
        for word in sentence.words:
            first = start + len(_unspaced(sentence.text[: word.offset]))
            yield slice(first, first + len(_unspaced(word.text)))


def _tokens(text: str) -> Iterator[tuple[_Span, markdown_inline.MarkupToken]]:
    for paragraph in _PARAGRAPH.finditer(text):
        with suppress(ProsodyError):  # A mistake in a code block, which is never read.
            for token in markdown_inline.tokenise(paragraph[0]):
                yield (paragraph.start() + token.start, paragraph.start() + token.end), token


def _nests(delimiters: Iterator[tuple[_Span, int]]) -> Iterator[list[_Span]]:
    """The delimiters of each outermost mark, with those of the marks inside it."""
    nest, depth = [], 0
    for span, levels in delimiters:
        nest.append(span)
        if (depth := depth + levels) <= 0:
            yield nest
            nest, depth = [], 0


def _occurrences(parsed: _Parsed, word: slice) -> list[_Span]:
    """Where the text may have the word, the likeliest first. Any sign in it may be escaped."""
    characters = (
        c if c.isascii() and c.isalnum() else rf"(?:&#?\w+;|\\?{re.escape(c)})"
        for c in parsed.read[word]
    )
    pattern = re.compile(r"\s*".join(characters))
    earlier = len(pattern.findall(parsed.read, 0, word.start))
    found = [match.span() for match in pattern.finditer(parsed.text)]
    return [found[i] for i in sorted(range(len(found)), key=lambda i: abs(i - earlier))]


def _only_adds(before: _Parsed, after: _Parsed, mark: Mark) -> bool:
    changes = {(old, new) for old, new in zip(before.marks, after.marks, strict=True) if old != new}
    return changes == {(None, mark)}
