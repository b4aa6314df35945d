"""Fits the polyphone rankers of Mandarin and Cantonese."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.chinese_data import Labelled
from prosodyfe import Model
from prosodyfe_plugins.chinese.g2p.ranker import Polyphone

MIN_WEIGHT = 0.05  # Smaller ones are left out of the model.
_LABEL = re.compile("[a-z]+[1-6]")


def everyday(code: str) -> Iterator[Labelled]:
    """Our own model-labelled sentences."""
    text = Path(__file__).with_name(f"{code}_polyphones.txt").read_text(encoding="utf-8")
    for sentence in re.sub("#.*", "", text).split():
        labels = _LABEL.finditer(sentence)
        yield (
            _LABEL.sub("", sentence),
            {len(_LABEL.sub("", sentence[: label.start()])) - 1: label[0] for label in labels},
        )


def opened(language: Callable[[Path], Any], model: Model) -> Any:
    """A language that uses this model in place of the bundled one."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        return language(path)


def fit(examples: Sequence[tuple[Polyphone, str, float]], penalty: float) -> dict[str, float]:
    """Conditional logistic regression, which scikit-learn lacks, with an L2 `penalty`.

    An example is a polyphone, its right reading, and how much it counts.
    """
    polyphones, labels, counts = zip(*(e for e in examples if e[1] in e[0].readings), strict=True)
    vectoriser = DictVectorizer()
    rows = vectoriser.fit_transform(f for p in polyphones for f in p.readings.values())
    owner = np.repeat(np.arange(len(polyphones)), [len(p.readings) for p in polyphones])
    right = np.array([r for p in polyphones for r in p.readings]) == np.array(labels)[owner]
    counts = np.array(counts)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(rows @ weights)
        shares = odds / np.bincount(owner, odds)[owner]
        value = -counts @ np.log(shares[right]) + penalty * weights @ weights / 2
        return value, rows.T @ (counts[owner] * (shares - right)) + penalty * weights

    weights = optimize.minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    named = zip(vectoriser.feature_names_, weights.round(2).tolist(), strict=True)
    return {name: weight for name, weight in named if abs(weight) >= MIN_WEIGHT}
