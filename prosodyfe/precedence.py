"""Whose choice of focus wins: the writer's mark, then a reader's clear accent, then ours."""

from dataclasses import replace

import numpy as np

from prosodyfe.sentence import MAX_GUESS, MODERATE, STRONG, Sentence
from prosodyfe.sound import Utterance
from prosodyfe.stageset import Stages

CLEAR_ACCENT = 0.7  # From this probability on, a reader's accent counts as deliberate,
LIKELY_ACCENT = 0.3  # and from this one it outweighs a mere guess, which costs nothing to drop.

_MARKED_FOCUS = {"strong": STRONG, "moderate": MODERATE}


def obey_marks(sentence: Sentence) -> Sentence:
    """A mark overrides the prediction for its word, and an emphasis that for the sentence."""
    emphasised = any(word.mark in _MARKED_FOCUS for word in sentence.words)
    words = []
    for word in sentence.words:
        if word.mark or emphasised:
            focus = _MARKED_FOCUS.get(word.mark or "", 0.0)
            reduction = float(word.mark == "reduced")
            word = replace(
                word,
                prominence=1.0 if focus else word.prominence * (1 - reduction),
                focus=focus,
                reduction=reduction,
                reason=f"marked {word.mark}" if word.mark else "",
            )
        words.append(word)
    return replace(sentence, words=tuple(words))


def respect_reader(stages: Stages, utterance: Utterance) -> Sentence:
    """Drop a predicted focus that would fight the accent which the reader clearly chose."""
    sentence = utterance.sentence
    if any(word.mark for word in sentence.words) or not any(sentence.emphasis):
        return sentence
    heard = stages.detect(utterance)
    chosen = int(np.argmax(heard))
    guessed = max(word.focus for word in sentence.words) <= MAX_GUESS
    needed = LIKELY_ACCENT if guessed else CLEAR_ACCENT
    if heard[chosen] < needed or sentence.words[chosen].focus > MAX_GUESS:
        return sentence
    indices = range(len(sentence.words))
    return sentence.with_words(
        # The least focus that still names the word: the accent is there and needs no help.
        focus=[0.01 * (index == chosen) for index in indices],
        reduction=[0.0 for _ in indices],
        reason=["the reader's own accent" * (index == chosen) for index in indices],
    )
