"""Shares an SSML `duration` among the sentences that it covers, and the pauses between them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from prosodyfe.core.sentence import Control, Sentence
from prosodyfe.core.sentence_gap import gap_before_s

# Of a duration, for the gaps that were not asked for. Set by hand, to leave most for the words.
MAX_GAP_SHARE = 0.25

# A sentence, and for each of its controls the whole control that it is a part of.
Covered = tuple[Sentence, Sequence[Control]]


def distribute(found: Iterable[Covered]) -> Iterator[Sentence]:
    """Sentences are held back only while a duration runs on through them."""
    group: list[Covered] = []
    timed: set[int] = set()
    for sentence, whole_controls in found:
        before, timed = timed, {id(whole) for whole in whole_controls if whole.duration_s}
        if not before & timed:
            yield from _fitted(group)
            group = []
        if timed:
            group.append((sentence, whole_controls))
        else:
            yield sentence
    yield from _fitted(group)


def _fitted(group: Sequence[Covered]) -> list[Sentence]:
    sentences = [sentence for sentence, _ in group]
    places: dict[int, list[tuple[int, int]]] = {}
    for row, (_, whole_controls) in enumerate(group):
        for column, whole in enumerate(whole_controls):
            if whole.duration_s:
                places.setdefault(id(whole), []).append((row, column))
    for parts in reversed(places.values()):  # Inner ones set their gaps first.
        _fit(sentences, parts)
    return sentences


def _fit(sentences: list[Sentence], parts: Sequence[tuple[int, int]]) -> None:
    controls = [sentences[row].controls[column] for row, column in parts]
    words = [
        sentences[row].words[control.first : control.last + 1]
        for (row, _), control in zip(parts, controls, strict=True)
    ]
    inner_s = [sum(word.pause_s or 0 for word in covered[:-1]) for covered in words]
    asked_s = sum(inner_s) + sum(covered[-1].pause_s or 0 for covered in words[:-1])
    left_s = max((controls[0].duration_s or 0) - asked_s, 0)
    # The other gaps are fixed here, since a recording's own are not known yet.
    gaps_s = {
        row: gap_before_s(sentences[after], sentences[row])
        for (row, _), (after, _) in pairwise(parts)
        if sentences[row].words[-1].pause_s is None
    }
    scale = min(1, MAX_GAP_SHARE * left_s / (sum(gaps_s.values()) or 1))
    for row, gap_s in gaps_s.items():
        sentences[row] = sentences[row].with_final_pause(scale * gap_s)
        left_s -= scale * gap_s
    sizes = [sum(len(s.phones) for word in covered for s in word.syllables) for covered in words]
    each_s = left_s / sum(sizes)
    for (row, column), size, own_s in zip(parts, sizes, inner_s, strict=True):
        own = list(sentences[row].controls)
        own[column] = replace(own[column], duration_s=own_s + size * each_s)
        sentences[row] = replace(sentences[row], controls=tuple(own))
