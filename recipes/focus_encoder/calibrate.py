"""Fits the stacker on authors and pairs that the network has never seen."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks import focus_data
from benchmarks.focus_data import Case
from prosodyfe import Floats, Frontend
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.focus.encoder.predictor import Encoder
from prosodyfe_plugins.focus.encoder.stacking import Stacker, log_shares

PLAIN_SHARE = 0.035  # About three plain sentences for two marked ones.
# What an emphasis on an unmarked word costs, against a miss. A pair's labels are complete, but an
# author marks only a few of the stresses that a reader makes. Tuned by cross-validation.
PAIR_COST, MARKED_BOOK_COST, PLAIN_BOOK_COST = 3.0, 1.0, 0.25
L2 = 1.0


@dataclass(frozen=True)
class Row:
    features: Floats
    stressed: np.ndarray  # For each word.
    cost: float


def book_cases() -> list[Case]:
    cases = []
    for chapters in focus_data.books("dev"):
        marked, plain = focus_data.sample(chapters, PLAIN_SHARE)
        cases += [case for case in marked + plain if 4 <= len(case.text.split()) <= 40]
    random.Random(0).shuffle(cases)
    return cases


def cost_of(case: Case) -> float:
    if case.kind:
        return PAIR_COST
    return MARKED_BOOK_COST if case.stressed else PLAIN_BOOK_COST


def rows(cases: Iterable[Case]) -> Iterator[Row]:
    """One for each sentence."""
    pipeline, encoder = pipeline_of(Frontend("en")), Encoder()
    for case in cases:
        context, cost = pipeline.context(case.context), cost_of(case)
        sentences = list(pipeline.analyse(case.text, context))
        stressed = iter(case.labels([word for s in sentences for word in s.words]))
        for sentence in sentences:
            labels = np.array([next(stressed) for _ in sentence.words])
            yield Row(encoder.gather(sentence, context).features, labels, cost)
            context = context.after(sentence)


def fit(examples: Sequence[Row]) -> Stacker:
    marked = [row for row in examples if 0 < row.stressed.sum() <= 2]

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = L2 * weights @ weights / 2, L2 * weights
        for row in marked:
            shares, wanted = log_shares(row.features, weights), row.stressed / row.stressed.sum()
            total -= wanted @ shares
            gradient += (np.exp(shares) - wanted) @ row.features
        return total, gradient

    which = minimize(loss, np.zeros(marked[0].features.shape[1]), jac=True, method="L-BFGS-B").x
    tables, labels, weights = [], [], []
    for row in examples:
        shares = log_shares(row.features, which)
        likeliest = np.argsort(-shares)[:3]  # No other word is ever emphasised.
        tables.append(np.column_stack([row.features, shares])[likeliest])
        labels.append(row.stressed[likeliest])
        weights.append(np.where(labels[-1], 1, row.cost))
    regression = LogisticRegression(C=1 / L2, max_iter=1000)
    regression.fit(np.concatenate(tables), np.concatenate(labels), np.concatenate(weights))
    return Stacker(which, np.r_[regression.coef_[0], regression.intercept_])
