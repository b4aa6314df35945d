"""Anchor-based alignment of two long token sequences that mostly agree, in linear time."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

# How far to look, and how many tokens in a row must agree there. Set by hand: a wider search meets
# more chance matches. Past the last, the window keeps growing.
_SEARCHES = ((12, 3), (48, 4), (192, 5), (768, 6))
_MAX_GAP = 100  # Longer stretches without an anchor are other text, and agree only by chance.


def pair(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Cut both lists into pairs of runs: one equal token each, or runs that differ."""
    i = j = 0
    while i < len(ours) or j < len(theirs):
        if i < len(ours) and j < len(theirs) and ours[i] == theirs[j]:
            yield range(i, i + 1), range(j, j + 1)
            i, j = i + 1, j + 1
            continue
        next_i, next_j = _anchor(ours, theirs, i, j)
        if max(next_i - i, next_j - j) > _MAX_GAP:
            yield range(i, next_i), range(j, next_j)
        else:
            matcher = SequenceMatcher(None, ours[i:next_i], theirs[j:next_j], autojunk=False)
            for tag, a, a_stop, b, b_stop in matcher.get_opcodes():
                if tag == "equal":
                    for k in range(a_stop - a):
                        yield range(i + a + k, i + a + k + 1), range(j + b + k, j + b + k + 1)
                else:
                    yield range(i + a, i + a_stop), range(j + b, j + b_stop)
        i, j = next_i, next_j


def _anchor(ours: Sequence[str], theirs: Sequence[str], i: int, j: int) -> tuple[int, int]:
    """The nearest place where the lists agree again, or their ends."""
    searches, window, run = iter(_SEARCHES), 0, 0
    while window < max(len(ours) - i, len(theirs) - j):
        window, run = next(searches, (4 * window, run))
        starts = range(j, min(j + window, len(theirs) - run + 1))
        first = {tuple(theirs[b : b + run]): b for b in reversed(starts)}
        found = [
            (a, first[key])
            for a in range(i, min(i + window, len(ours) - run + 1))
            if (key := tuple(ours[a : a + run])) in first
        ]
        if found:
            return min(found, key=sum)
    return len(ours), len(theirs)
