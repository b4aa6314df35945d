"""Training examples as rows of features and targets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prosodyfe import Example, Floats, ProsodyError
from prosodyfe_plugins.detector import norms, simulate
from prosodyfe_plugins.detector.features import features
from prosodyfe_plugins.detector.reading import read

MIN_SENTENCES = 3
# Chosen.
PLAIN_SHARE = 0.35  # Of the simulated sentences,
MOST_SIMULATED = 30_000  # of which more than this add nothing.
MOST_REPEATS = 20
FOLDS = 3


class Case(NamedTuple):
    rows: Floats  # Each word's features,
    targets: Floats  # and its share of the sentence's stress.
    fold: int  # The same for one speaker, if there are enough, and for copies of one sentence.


@dataclass(frozen=True, eq=False)
class Cases:
    norms: norms.Norms
    stressed: list[Case]
    plain: list[Case]
    simulated: list[Case]

    def mixed(self) -> list[Case]:
        """All of them, with real stress repeated so that the simulated does not drown it."""
        repeats = np.clip(len(self.simulated) // (3 * len(self.stressed) + 1), 1, MOST_REPEATS)
        return self.stressed * int(repeats) + self.plain + self.simulated

    def __str__(self) -> str:
        return (
            f"{len(self.stressed)} stressed, {len(self.plain)} plain "
            f"and {len(self.simulated)} simulated sentences"
        )


def gather(examples: Sequence[Example], start: norms.Norms, copies: int) -> Cases:
    """The examples as they are, and `copies` simulated sentences from each plain one."""
    spoken = [(read(e.utterance), e.labels) for e in examples if e.utterance]
    if len(spoken) < MIN_SENTENCES:
        raise ProsodyError(
            f"a detector needs at least {MIN_SENTENCES} recorded sentences, not {len(spoken)}"
        )
    table = norms.fit([reading for reading, _ in spoken], start)
    top = np.fmax.reduce([0.0, *(label for _, labels in spoken for label in labels)])
    cases, rng = Cases(table, [], [], []), np.random.default_rng(0)
    copies = min(copies, MOST_SIMULATED // len(spoken) + 1)
    speakers = [example.speaker for example in examples if example.utterance]
    ranks = {name: rank for rank, (name, _) in enumerate(Counter(speakers).most_common())}
    for number, (reading, labels) in enumerate(spoken):
        fold = (ranks[speakers[number]] if len(ranks) >= FOLDS else number) % FOLDS
        target = _target(np.nan_to_num(labels or [0.0] * len(reading.sentence.words)), top)
        own = cases.stressed if target.any() else cases.plain
        own.append(Case(features(reading, table), target, fold))
        for _ in range(0 if target.any() else copies):
            part = simulate.excerpt(reading, rng)
            indices = np.arange(len(part.sentence.words))
            if len(indices) < 2 or rng.random() < PLAIN_SHARE:
                part, index = simulate.plain(part, rng), -1
            else:
                part, index = simulate.stressed(part, table, rng)
            cases.simulated.append(Case(features(part, table), 1.0 * (indices == index), fold))
    if not any(case.targets.any() for case in cases.stressed + cases.simulated):
        raise ProsodyError("no word is stressed: put *marks* in the texts, or give word labels")
    return cases


def _target(labels: Floats, top: float) -> Floats:
    """The highest words share the stress, if only they are on the data's top level."""
    chosen = (labels == labels.max()) & (labels > max(top - 0.5, labels.min()))
    return chosen / max(chosen.sum(), 1)
