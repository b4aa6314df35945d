"""Making a timing file's times usable: all present, in order, and of plausible length."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from prosodyfe.core.errors import MismatchError
from prosodyfe.core.timing import TimedWord
from prosodyfe.core.units import Floats

# Set by hand, from the usual pace of read speech: a letter takes about 70 ms.
_LETTER_S = 0.07
_MIN_WORD_S = 0.015
_OVERRUN_S = 0.5


def repaired_times(timed: Sequence[TimedWord], letters: Floats, duration_s: float) -> Floats:
    """A (start, end) row for each word. `letters` says how long each is, roughly."""
    times_s = np.array([(word.start_s, word.end_s) for word in timed], dtype=float)
    known_s = np.fmin(times_s[:, 0], times_s[:, 1])
    late = known_s > duration_s
    # A stray time is mended, but a file whose last words all lie past the end is for other audio.
    if late[-2:].all() and known_s[-1] > duration_s + _OVERRUN_S:
        raise MismatchError(
            f"the timings run to {known_s[-1]:.1f} s, but the audio lasts {duration_s:.1f} s"
        )
    times_s[late | (times_s[:, 1] < times_s[:, 0]) | (times_s[:, 1] < 0)] = np.nan
    times_s = times_s.clip(0, duration_s)
    times_s[~_in_order(np.fmin(times_s[:, 0], times_s[:, 1]))] = np.nan

    # Each end stops at the next known start.
    following_s = np.fmin.accumulate(np.fmin(times_s[:, 0], times_s[:, 1])[::-1])[::-1]
    np.copyto(times_s[:-1, 1], following_s[1:], where=times_s[:-1, 1] > following_s[1:])

    # A word that has swallowed a pause lies after it if it opens a sentence, else before it.
    usual_s = 0.15 + _LETTER_S * letters
    for i in np.flatnonzero(times_s[:, 1] - times_s[:, 0] > 1 + 3 * usual_s).tolist():
        if i == 0 or timed[i - 1].text.endswith(tuple(".?!,。？！，")):
            times_s[i, 0] = times_s[i, 1] - usual_s[i]
        else:
            times_s[i, 1] = times_s[i, 0] + usual_s[i]

    bad = ~(times_s[:, 1] - times_s[:, 0] >= _MIN_WORD_S)
    for first, stop in np.flatnonzero(np.diff(bad, prepend=False, append=False)).reshape(-1, 2):
        _fill(times_s, usual_s, first, stop, duration_s)
    return times_s


def _in_order(times_s: Floats) -> NDArray[np.bool_]:
    """Which times belong to the longest run, gaps allowed, that never goes back."""
    tails_s: list[float] = []
    lengths = np.full(len(times_s), -1)
    for i in np.flatnonzero(np.isfinite(times_s)).tolist():
        lengths[i] = at = bisect_right(tails_s, times_s[i])
        tails_s[at : at + 1] = [times_s[i]]
    kept, wanted = np.zeros(len(times_s), bool), len(tails_s) - 1
    for i in reversed(range(len(times_s))):
        if lengths[i] == wanted >= 0:
            kept[i], wanted = True, wanted - 1
    return kept


def _fill(times_s: Floats, usual_s: Floats, first: int, stop: int, duration_s: float) -> None:
    """Place a run of words without times between their neighbours."""
    low_s = times_s[first - 1, 1] if first else 0.0
    high_s = times_s[stop, 0] if stop < len(times_s) else duration_s
    needed_s = usual_s[first:stop].sum()
    if high_s - low_s < 0.15 * needed_s:  # No room: the neighbours hold their sound.
        if first:
            first, low_s = first - 1, times_s[first - 1, 0]
        if stop < len(times_s):
            stop, high_s = stop + 1, times_s[stop, 1]
    else:
        start_s, end_s = times_s[first, 0], times_s[stop - 1, 1]
        opens, closes = (
            low_s <= start_s < high_s - _MIN_WORD_S,
            low_s + _MIN_WORD_S < end_s <= high_s,
        )
        if opens and closes and end_s - start_s < 0.15 * needed_s:
            opens = closes = False
        low_s, high_s = start_s if opens else low_s, end_s if closes else high_s
        if not opens and (closes or first == 0):
            low_s = max(low_s, high_s - 2 * needed_s)
        high_s = min(high_s, low_s + 2 * needed_s)
    shares = np.cumsum([0, *usual_s[first:stop]])
    edges_s = np.interp(shares, [0, shares[-1]], [low_s, high_s])
    times_s[first:stop] = np.column_stack([edges_s[:-1], edges_s[1:]])
