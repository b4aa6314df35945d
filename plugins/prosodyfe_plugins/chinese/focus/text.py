"""A sentence as the focus rules read it.

Patterns run over simplified characters, so they do not depend on where words were cut.
"""

import re
from collections.abc import Iterable, Sequence

from prosodyfe import Sentence
from prosodyfe_plugins.chinese import grammar
from prosodyfe_plugins.chinese.focus import framing, values

NEGATORS = ("不", "没", "没有", "唔", "冇", "未")
SWAP_SPEAKERS = str.maketrans("你您我", "我我你")
_UNFOCUSABLE = frozenset("是 系 不是 唔系 而是 就 都 也 还 仲 又 其实 对 不对 唔啱 错 左右".split())  # noqa: SIM905


class Text:
    """What is said, less its framing, as one string in which every clause ends with a comma."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.words = sentence, sentence.words
        self.framing = framing.find(sentence)
        self.chars = ""
        self._word_of_char: list[int] = []
        for i, (word, gap) in enumerate(zip(sentence.words, sentence.gaps, strict=True)):
            if i not in self.framing.words:
                last = i == len(self.words) - 1 or i + 1 in self.framing.words
                self.chars += word.lemma
                if last or grammar.PAUSE.search(gap):
                    self.chars += "，"
                self._word_of_char += [i] * (len(self.chars) - len(self._word_of_char))
        self.clauses = [clause.span() for clause in re.finditer("[^，]+", self.chars)]
        self.values: dict[int, values.Value] = {}  # For each word of a value.
        self.value_heads: list[int] = []  # The word of each value that would take the focus.
        for start, end, value in values.find(self.chars):
            words = self.at(start, end)
            # The 三 of 张三 and the 五 of 五花肉 are no numbers.
            if all(self._is_numeric(i, self.chars[start:end]) for i in words):
                self.values |= dict.fromkeys(words, value)
                self.value_heads.append(words[0])

    def _is_numeric(self, i: int, value: str) -> bool:
        return self.words[i].tag[:1] in ("m", "t", "q") or self.words[i].lemma in value

    def at(self, start: int, end: int) -> list[int]:
        """The words that overlap a span of characters."""
        return list(dict.fromkeys(self._word_of_char[start:end]))

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The characters of a run of words."""
        return self._word_of_char.index(first), self._word_of_char.index(last) + len(
            self.words[last].lemma
        )

    def candidates(self, start: int = 0, end: int | None = None) -> list[int]:
        """The words that start in a span and could be a focus. A value counts as one word."""
        inside = self.at(start, len(self.chars) if end is None else end)
        if start and inside and self._word_of_char[start - 1] == inside[0] and len(inside) > 1:
            inside = inside[1:]
        return [i for i in inside if self.can_focus(i)]

    def can_focus(self, i: int) -> bool:
        if i in self.values:
            return i in self.value_heads
        word = self.words[i]
        meaningful = word.is_content or word.pos in ("PRON", "DET", "X")
        empty = word.pos == "INTJ" or word.lemma in (*_UNFOCUSABLE, *NEGATORS)
        return meaningful and not empty and i not in self.framing.words

    def mentions(self, other: "Text", i: int) -> bool:
        """Whether word `i` of another text is said here. A value may be spelt in any way."""
        if value := other.values.get(i):
            return any(map(value.equals, self.values.values()))
        return other.words[i].lemma in self.chars

    def tag(self, i: int) -> str:
        """A word's tag. A value is a numeral, however it is spelt."""
        return "m" if i in self.values else self.words[i].tag

    def head(self, words: Sequence[int], tags: Iterable[str] = ("m", "")) -> int:
        """The last of the words with the first of the tags that any has."""
        for tag in tags:
            if found := [i for i in words if self.tag(i).startswith(tag)]:
                return found[-1]
        return words[-1]
