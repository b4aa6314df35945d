"""Text features for predicting a sentence's F0 statistics."""

import numpy as np

from prosodyfe import Context, Floats, Sentence

NAMES = (
    *("paragraph", "quoted", "clause", "heading", "second", "after_quotation"),
    *("yes_no_question", "wh_question", "exclamation", "unfinished", "length", "short"),
)
PARAGRAPHS = ("paragraph", "scene")
HEADINGS = ("heading", "chapter")


def features(sentence: Sentence, context: Context) -> Floats:
    """In the order of `NAMES`; all about 0 for a statement of usual length inside a paragraph."""
    previous = context.sentences[-1] if context.sentences else None
    syllables = len(sentence.syllables)
    return np.array(
        [
            sentence.opens in PARAGRAPHS,
            sentence.quoted,
            sentence.opens == "clause",
            sentence.opens in HEADINGS,
            bool(previous and previous.opens in PARAGRAPHS and sentence.opens == "sentence"),
            bool(previous and previous.quoted and not sentence.quoted),
            *(sentence.type == name for name in ("yes_no_question", "wh_question", "exclamation")),
            not set(",;:，；：、").isdisjoint(sentence.gaps[-1]),
            np.log(np.clip(syllables, 3, 100) / 30) / 2,
            syllables < 8,
        ],
        dtype=float,
    )
