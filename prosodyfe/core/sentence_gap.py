"""The pause between two sentences."""

from prosodyfe.core.sentence import Sentence

# The silence before a sentence, by what it opens. Set by hand, within audiobook readers' range.
GAP_S = {
    "clause": 0.25,
    "sentence": 0.45,
    "paragraph": 0.9,
    "scene": 1.3,
    "heading": 1.3,
    "chapter": 2.0,
}
AFTER_HEADING_S = 1.0


def gap_before_s(sentence: Sentence, previous: Sentence) -> float:
    """The silence between two sentences of a text that is read aloud."""
    for asked_s in (sentence.pause_before_s, previous.words[-1].pause_s):
        if asked_s is not None:
            return asked_s
    if previous.is_heading:
        return max(GAP_S[sentence.opens], AFTER_HEADING_S)
    return GAP_S[sentence.opens]
