"""Tells speech from narration, by its quotation marks."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from prosodyfe.core.sentence import Sentence
from prosodyfe.host.stages import Stages

_QUOTE = re.compile('["“”«»「」]')


def quotation_edges(paragraph: str) -> list[int]:
    """The offsets at which speech starts and ends, in turn."""
    return [match.start() for match in _QUOTE.finditer(paragraph)]


def with_speech(sentence: Sentence, start: int, edges: Sequence[int], stages: Stages) -> Sentence:
    """`start` is the sentence's offset in the paragraph that has those edges."""
    inside = [bool(bisect_left(edges, start + word.offset) % 2) for word in sentence.words]
    return replace(sentence.with_words(quoted=inside), quoted=2 * sum(inside) > len(inside))
