"""A bigram prior on tones, given two toneless syllables, counted in the training text."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from prosodyfe import Floats, Sentence
from prosodyfe_plugins.tones.common import Data, Labels

WEIGHT = 0.8  # Tuned on sentences kept out of both training and testing.


def _toneless(sentence: Sentence) -> list[str]:
    return [" ".join(syllable.phones) for syllable in sentence.syllables]


def _pairs(sentence: Sentence) -> list[str]:
    return [f"{first}|{second}" for first, second in pairwise(_toneless(sentence))]


def count(sentences: Sequence[Sentence], labels: Sequence[Labels], tones: int) -> dict[str, Any]:
    """For each pair, the log odds of each half's tones, over those of that syllable anywhere."""
    seen = np.eye(tones + 1)[np.concatenate(labels), :tones]  # A label of -1 counts for nothing.
    _, kinds = np.unique(
        [s for sentence in sentences for s in _toneless(sentence)], return_inverse=True
    )
    unigram_counts = np.tile((seen.sum(axis=0) + 1) / (seen.sum() + tones), (kinds.max() + 1, 1))
    np.add.at(unigram_counts, kinds, seen)
    unigram = (unigram_counts / unigram_counts.sum(axis=1, keepdims=True))[kinds]

    firsts = np.delete(np.arange(len(seen)), np.cumsum(list(map(len, labels))) - 1)
    names = np.array([pair for sentence in sentences for pair in _pairs(sentence)], dtype=str)
    names, example, pairs = np.unique(names, return_index=True, return_inverse=True)
    halves = np.column_stack([firsts, firsts + 1])
    counts = unigram[halves[example]]
    np.add.at(counts, pairs, seen[halves])
    odds = np.log(counts / counts.sum(axis=2, keepdims=True) / unigram[halves[example]])
    return {"pairs": names, "pair_odds": odds.astype(np.float16)}


def scores(sentence: Sentence, data: Data) -> Floats | float:
    """What to add to each syllable's log probabilities."""
    names, asked = data.get("pairs", ()), np.array(_pairs(sentence), dtype=str)
    if not len(names):
        return 0.0
    places = np.minimum(np.searchsorted(names, asked), len(names) - 1)
    odds = WEIGHT * data["pair_odds"][places] * (names[places] == asked)[:, None, None]
    return np.pad(odds[:, 0], ((0, 1), (0, 0))) + np.pad(odds[:, 1], ((1, 0), (0, 0)))
