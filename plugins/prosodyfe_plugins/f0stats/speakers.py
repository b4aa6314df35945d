"""Speaker clustering of the earlier sentences by F0, and a speaker's running mean."""

from collections.abc import Sequence

import numpy as np

from prosodyfe import F0Stats, Floats

# What moving a whole sentence up by a semitone does to its mean, range, maximum, start and end.
OFFSET = np.array([1.0, 0.0, 1.0, 1.0, 1.0])

# Set by hand. One speaker's sentences lie within MAX_DISTANCE_ST of their centre. Two nearer
# speakers are told apart when their gap is MIN_SEPARATION times the spread within them; for evenly
# spread offsets it is 3.5.
MAX_DISTANCE_ST = 6.0
MIN_SEPARATION = 4.5
MIN_GAP_ST = 2.5
PRIOR_SENTENCES = 3  # The weight of readers in general, against this voice's own sentences.


def as_rows(stats: Sequence[F0Stats]) -> Floats:
    return np.array([tuple(vars(own).values()) for own in stats]).reshape(-1, len(OFFSET))


def same_speaker(registers_st: Floats) -> np.ndarray:
    """Which sentences share the last one's speaker: mean shift, then Otsu's threshold."""
    centre_st = registers_st[-1]
    for _ in range(3):
        centre_st = registers_st[np.abs(registers_st - centre_st) <= MAX_DISTANCE_ST].mean()
    near = np.abs(registers_st - centre_st) <= MAX_DISTANCE_ST
    if not near[-1]:
        return np.arange(len(near)) == len(near) - 1
    ordered = np.sort(registers_st[near]) - centre_st
    if len(ordered) > 3:
        below = np.arange(1, len(ordered))
        above, sums = len(ordered) - below, np.cumsum(ordered)
        gaps_st = (sums[-1] - sums[:-1]) / above - sums[:-1] / below
        between = gaps_st**2 * below * above / len(ordered) ** 2
        cut = np.argmax(between)
        within_st = np.sqrt(
            max(ordered.var() - between[cut], 0) * len(ordered) / (len(ordered) - 2)
        )
        if gaps_st[cut] > max(MIN_SEPARATION * within_st, MIN_GAP_ST):
            high = registers_st - centre_st > ordered[cut]
            near &= high == high[-1]
    return near


def speaker_baseline(earlier: Floats, general: Floats) -> tuple[Floats, Floats]:
    """The voice's usual statistics about its mean, and how its last sentence departed from them."""
    if not len(earlier):
        return general, np.zeros(len(OFFSET))
    own = earlier[same_speaker(earlier[:, 0])]
    own = own - OFFSET * own[:, 0].mean()
    usual = (own.sum(axis=0) + PRIOR_SENTENCES * general) / (len(own) + PRIOR_SENTENCES)
    return usual, own[-1] - own.mean(axis=0)
