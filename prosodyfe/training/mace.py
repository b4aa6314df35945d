"""MACE (Hovy et al. 2013): true labels and annotators' competence, from their votes alone.

An annotator either knows an item's label, with a probability that is their competence, or guesses
from a distribution of their own. We depart from the paper in learning how common each label is:
most words are plain, and a uniform prior would let one stray vote outweigh the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from prosodyfe.core.units import Floats

ITERATIONS = 50  # Published.
SMOOTHING = 0.5  # Set by hand: pseudo-counts, so that a few votes make nobody infallible.
SPLITS = 5  # Random halvings that the agreement is averaged over. Set by hand: each costs two fits.


@dataclass(frozen=True)
class Agreement:
    """How often the same word of a sentence is put first. NaN if no sentence is shared."""

    pairs: float  # By two annotators.
    halves: float  # Split-half: by two halves of the annotators, each merged by MACE.
    competence: dict[str, float]

    def __str__(self) -> str:
        each = ", ".join(f"{name} {value:.2f}" for name, value in self.competence.items())
        return (
            f"agreement on the focus word: {self.pairs:.2f} between annotators, "
            f"{self.halves:.2f} between merged halves; competence: {each}"
        )


def mace(votes: Floats) -> tuple[Floats, Floats]:
    """Each item's expected label, and each annotator's competence.

    `votes` has shape (items, annotators), with NaN for no vote. An item with none gets NaN.
    """
    values = np.unique(votes[np.isfinite(votes)])
    voted = np.isfinite(votes).any(axis=1)
    labels, competence = np.full(len(votes), np.nan), np.full(votes.shape[1], 0.7)
    if not voted.any():
        return labels, competence
    said = (votes[voted, :, None] == values).astype(float)  # Items, annotators, labels.
    guess = _normalised(said.sum(axis=0) + SMOOTHING)
    prior = guess.mean(axis=0)
    for _ in range(ITERATIONS):
        # How much likelier a vote is when it is the truth than when it is not.
        odds = competence[:, None] / ((1 - competence[:, None]) * guess)
        scores = np.log(prior) + np.einsum("ial,al->il", said, np.log1p(odds))
        posterior = _normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))
        known = np.einsum("ial,il->al", said, posterior) * odds / (1 + odds)
        competence = (known.sum(axis=1) + SMOOTHING) / (said.sum(axis=(0, 2)) + 2 * SMOOTHING)
        guess = _normalised(said.sum(axis=0) - known + SMOOTHING)
        prior = _normalised(posterior.sum(axis=0) + SMOOTHING)
    labels[voted] = posterior @ values
    return labels, competence


def merge(votes: Floats, starts: Sequence[int], names: Sequence[str]) -> tuple[Floats, Agreement]:
    """The merged labels of words, and the agreement over sentences that begin at `starts`."""
    labels, competence = mace(votes)
    rng = np.random.default_rng(0)
    halvings = [np.array_split(rng.permutation(len(names)), 2) for _ in range(SPLITS)]
    agreement = Agreement(
        _overlap(list(combinations(votes.T, 2)), starts),
        _overlap([(mace(votes[:, a])[0], mace(votes[:, b])[0]) for a, b in halvings], starts),
        dict(zip(names, competence.tolist(), strict=True)),
    )
    return labels, agreement


def _normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _overlap(pairs: Sequence[tuple[Floats, Floats]], starts: Sequence[int]) -> float:
    """The mean, over sentences that both labelled, of the share of top words that both chose."""
    shares = []
    for pair in pairs:
        labels = np.nan_to_num(pair, nan=-1.0)
        tops = np.maximum.reduceat(labels, starts, axis=1)
        chosen = (labels == np.repeat(tops, np.diff([*starts, labels.shape[1]]), axis=1)) & (
            labels > 0
        )
        both, either = np.add.reduceat([chosen.all(axis=0), chosen.any(axis=0)], starts, axis=1)
        shared = (tops >= 0).all(axis=0) & (either > 0)
        shares += (both[shared] / either[shared]).tolist()
    return float(np.mean(shares)) if shares else np.nan
