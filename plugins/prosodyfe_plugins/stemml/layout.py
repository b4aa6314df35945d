"""Where a plan's emphasis falls: each word's and syllable's part in the three zones of focus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prosodyfe import MAX_GUESS, MODERATE, Floats, Timing, Utterance

# Chosen: the share of a strong focus's effects that each strength gets. A guess gets little,
# because a wrong emphasis is worse than none.
STRENGTHS = (0.0, MAX_GUESS, MODERATE, 1.0)
SIZES = (0.0, 0.2, 0.7, 1.0)
CLAUSE_ENDS = set(",;:—–()，；：、")


@dataclass(frozen=True, eq=False)
class Layout:
    timing: Timing
    # One value for each word, from 0 to 1:
    size: Floats  # How far it is emphasised,
    reduction: Floats  # how far it is itself reduced,
    before: Floats  # and the size of the focus that it leads up to,
    after: Floats  # or follows.
    # One value for each syllable:
    word: NDArray[np.intp]
    from_stress: NDArray[np.intp]  # Syllables past its word's main stress; 0 in a word of tones.
    tonal: NDArray[np.bool_]


def lay_out(utterance: Utterance) -> Layout:
    sentence = utterance.sentence
    spoken = np.diff(utterance.timing.words_s).ravel() > 0
    emphasis = np.array(sentence.emphasis) * spoken
    size = np.interp(emphasis, STRENGTHS, SIZES)
    focused = emphasis > MAX_GUESS
    # In an emphasised phrase the content words carry the accents, each less than one word would.
    edges = np.flatnonzero(np.diff(focused, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges:
        content = np.array([word.is_content for word in sentence.words[start:stop]])
        if stop - start > 2 and content.any():
            size[start:stop] *= np.where(content, 1, 0.6)
        size[start:stop] *= max((stop - start) ** -0.25, 0.6)
    ends = [bool(CLAUSE_ENDS & set(gap)) for gap in sentence.gaps]
    reach = size * focused  # Only a focus that is sure takes the accents from other words.
    word, from_stress = [], []
    for index, member in enumerate(sentence.words):
        stresses = [s.stress or 3 for s in member.syllables]
        main = stresses.index(min(stresses))
        word += [index] * len(stresses)
        from_stress += [0 if s.tone else i - main for i, s in enumerate(member.syllables)]
    return Layout(
        utterance.timing,
        size,
        np.maximum(-emphasis, 0),
        before=_spread(reach[::-1], [*ends[-2::-1], False])[::-1],
        after=_spread(reach, ends),
        word=np.array(word),
        from_stress=np.array(from_stress),
        tonal=np.array([syllable.tone is not None for syllable in sentence.syllables]),
    )


def _spread(size: Floats, clause_ends: list[bool]) -> Floats:
    """Carry each focus over the words that follow it, fading at the end of a clause."""
    spread, carried = np.zeros(len(size)), 0.0
    for index, (own, ends) in enumerate(zip(size, clause_ends, strict=True)):
        spread[index] = 0 if own else carried
        carried = (own or carried) * (0.6 if ends else 1)
    return spread
