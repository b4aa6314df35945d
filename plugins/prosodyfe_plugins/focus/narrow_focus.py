"""Sets a sentence's narrow foci, and deaccents the given words that follow them."""

from collections.abc import Collection, Mapping

import numpy as np

from prosodyfe import MAX_GUESS, MODERATE, Floats, Sentence

# Set by hand, so that a guess stays below a narrow focus, and a second focus below the main one.
SECOND_FOCUS = 0.65  # The lesser word of a double contrast.
REDUCTION = 0.5  # Of a given word that follows the focus.
MIN_FOCUS_PROMINENCE = 0.9


def with_focus(
    sentence: Sentence,
    prominence: Floats,
    guess: Floats,
    guess_reason: str,
    foci: Mapping[int, str],
    given: Mapping[int, str],
) -> Sentence:
    """`guess` is each word's probability of being the focus.

    `foci` holds the reason for each narrow focus, the main one first, and `given` the antecedent
    of each given word; both are by the word's index.
    """
    prominence, focus = prominence.copy(), MAX_GUESS * guess
    reasons, reduction = [""] * len(guess), np.zeros(len(guess))
    if not foci:
        reasons[guess.argmax()] = guess_reason
    for rank, (at, reason) in enumerate(foci.items()):
        focus[at], reasons[at] = SECOND_FOCUS if rank else MODERATE, reason
        prominence[at] = max(prominence[at], MIN_FOCUS_PROMINENCE)
    for at in _deaccented(sentence, foci, given):
        reduction[at], reasons[at] = REDUCTION, f"given by '{given[at]}'"
        prominence[at] *= 1 - REDUCTION
    return sentence.with_words(
        prominence=prominence.tolist(),
        focus=focus.tolist(),
        reduction=reduction.tolist(),
        reason=reasons,
    )


def _deaccented(sentence: Sentence, foci: Collection[int], given: Collection[int]) -> list[int]:
    """Given words after a narrow focus, up to the next new one. Prenuclear ones keep accents."""
    found, gaps = [], sentence.gaps
    for start in foci:
        for at in range(start + 1, len(gaps)):
            if at in foci or gaps[at - 1].strip():
                break
            if at in given:
                found.append(at)
            elif sentence.words[at].is_content:
                break
    return found
