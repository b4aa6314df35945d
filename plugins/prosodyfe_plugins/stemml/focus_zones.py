"""Each word's and syllable's place in the pre-focus, on-focus and post-focus zones (Xu 1999)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prosodyfe import MAX_GUESS, MODERATE, Floats, Timing, Utterance, frame_slice

# Tuned by hand on the tuning split of `benchmarks.emphasis`. There a fixed boost made the marked
# word the most prominent in 53% of cases; extra effort and reduced rivals made it 80%.
#
# The share of a strong focus's effects that each strength gets. The lightest emphasis
# is just over a guess, which is never rendered.
STRENGTHS = (0.0, MAX_GUESS, MODERATE, 1.0)
SIZES = (0.0, 0.15, 0.74, 1.0)
# A word is given up to this much more effort when others stand out over it,
EXTRA_EFFORT = 1.3
# and any word within this of its salience is a rival, to be toned down.
RIVAL_MARGIN = 0.35
CLAUSE_ENDS = set(",;:—–()，；：、")
PHRASE_ENDS = CLAUSE_ENDS | set('?!…。？！"“”«»「」')


@dataclass(frozen=True, eq=False)
class FocusZones:
    timing: Timing
    # One value for each word, from 0 to 1:
    size: Floats  # How far it is emphasised,
    reduction: Floats  # how far it is reduced, by the plan or as a rival of the focus,
    after: Floats  # and the size of the focus that it follows.
    effort: Floats  # The size, and more where the word starts out weak.
    parenthetical: NDArray[np.bool_]  # In a phrase with no accent, such as "she asked".
    # One value for each syllable:
    word: NDArray[np.intp]
    from_stress: NDArray[np.intp]  # Syllables past its word's main stress; 0 in a word of tones.
    tonal: NDArray[np.bool_]


def find_zones(utterance: Utterance, pitch_st: Floats) -> FocusZones:
    """`pitch_st` is the F0 contour that the focus will be laid on."""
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
    effort, rivalry = size.copy(), np.zeros(len(size))
    if size.any() and not size.all():
        salience = _salience(utterance, pitch_st)
        behind = salience[size == 0].max() - salience
        effort += size * EXTRA_EFFORT * np.clip(behind / 0.7, 0, 1)
        near = np.maximum(_spread(size, ends), _spread(size[::-1], [*ends[-2::-1], False])[::-1])
        ahead = salience - salience[size == size.max()].max()
        rivalry = near * np.clip((ahead + RIVAL_MARGIN) / 0.5, 0, 1)
        # A word can be deaccented, but a tone is part of its word.
        rivalry *= [word.syllables[0].tone is None for word in sentence.words]
    word, from_stress = [], []
    for index, member in enumerate(sentence.words):
        stresses = [s.stress or 3 for s in member.syllables]
        main = stresses.index(min(stresses))
        word += [index] * len(stresses)
        from_stress += [0 if s.tone else i - main for i, s in enumerate(member.syllables)]
    return FocusZones(
        utterance.timing,
        size,
        np.maximum(-emphasis, rivalry),
        after=_spread(size, ends),
        effort=effort,
        parenthetical=_parenthetical(emphasis, sentence.gaps),
        word=np.array(word),
        from_stress=np.array(from_stress),
        tonal=np.array([syllable.tone is not None for syllable in sentence.syllables]),
    )


def _parenthetical(emphasis: Floats, gaps: tuple[str, ...]) -> NDArray[np.bool_]:
    """The words of each phrase that is reduced throughout."""
    phrase = np.cumsum([0, *(bool(PHRASE_ENDS & set(gap)) for gap in gaps[:-1])])
    return np.bincount(phrase, emphasis >= 0)[phrase] == 0


def _salience(utterance: Utterance, pitch_st: Floats) -> Floats:
    """How far each word stands out, as the log of its loud time, plus a little for its peak F0."""
    level_db = utterance.track.level_db
    loud = np.clip((level_db - level_db.max() + 30) / 30, 0, 1)
    words = [frame_slice(*word_s) for word_s in utterance.timing.words_s]
    return np.array([np.log(loud[w].sum() + 2) + pitch_st[w].max(initial=-8) / 40 for w in words])


def _spread(size: Floats, clause_ends: list[bool]) -> Floats:
    """Carry each focus over the words that follow it, fading at the end of a clause."""
    spread, carried = np.zeros(len(size)), 0.0
    for index, (own, ends) in enumerate(zip(size, clause_ends, strict=True)):
        spread[index] = 0 if own or carried < 0.15 else carried
        carried = (own or carried) * (0.6 if ends else 1)
    return spread
