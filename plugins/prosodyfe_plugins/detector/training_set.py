"""The training set: features and targets for real and simulated sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prosodyfe import Example, Floats, ProsodyError
from prosodyfe_plugins.detector import norms, simulate
from prosodyfe_plugins.detector.features import features
from prosodyfe_plugins.detector.syllable_prosody import measure

MIN_SENTENCES = 3
# Set by hand, so that neither plain nor simulated sentences swamp the rest.
PLAIN_SHARE = 0.35  # Of the simulated sentences,
MAX_SIMULATED = 30_000  # of which more than this add nothing.
MAX_REPEATS = 20
FOLDS = 3


class Sample(NamedTuple):
    rows: Floats  # Each word's features,
    targets: Floats  # and its share of the sentence's focus.
    fold: int  # The same for one speaker, if there are enough, and for copies of one sentence.


@dataclass(frozen=True, eq=False)
class TrainingSet:
    norms: norms.Norms
    focused: list[Sample]
    plain: list[Sample]
    simulated: list[Sample]

    def mixed(self) -> list[Sample]:
        """All of them, with real focus oversampled so that the simulated does not drown it."""
        repeats = np.clip(len(self.simulated) // (3 * len(self.focused) + 1), 1, MAX_REPEATS)
        return self.focused * int(repeats) + self.plain + self.simulated

    def __str__(self) -> str:
        return (
            f"{len(self.focused)} stressed, {len(self.plain)} plain "
            f"and {len(self.simulated)} simulated sentences"
        )


def build_training_set(examples: Sequence[Example], start: norms.Norms, copies: int) -> TrainingSet:
    """The examples as they are, and `copies` simulated sentences from each plain one."""
    spoken = [(measure(e.utterance), e.labels) for e in examples if e.utterance]
    if len(spoken) < MIN_SENTENCES:
        raise ProsodyError(
            f"a detector needs at least {MIN_SENTENCES} recorded sentences, not {len(spoken)}"
        )
    table = norms.fit([prosody for prosody, _ in spoken], start)
    top = np.fmax.reduce([0.0, *(label for _, labels in spoken for label in labels)])
    training_set, rng = TrainingSet(table, [], [], []), np.random.default_rng(0)
    copies = min(copies, MAX_SIMULATED // len(spoken) + 1)
    speakers = [example.speaker for example in examples if example.utterance]
    ranks = {name: rank for rank, (name, _) in enumerate(Counter(speakers).most_common())}
    for number, (prosody, labels) in enumerate(spoken):
        fold = (ranks[speakers[number]] if len(ranks) >= FOLDS else number) % FOLDS
        target = _target(np.nan_to_num(labels or [0.0] * len(prosody.sentence.words)), top)
        own = training_set.focused if target.any() else training_set.plain
        own.append(Sample(features(prosody, table), target, fold))
        for _ in range(0 if target.any() else copies):
            part = simulate.excerpt(prosody, rng)
            indices = np.arange(len(part.sentence.words))
            if len(indices) < 2 or rng.random() < PLAIN_SHARE:
                part, index = simulate.plain(part, rng), -1
            else:
                part, index = simulate.focused(part, table, rng)
            training_set.simulated.append(
                Sample(features(part, table), 1.0 * (indices == index), fold)
            )
    if not any(sample.targets.any() for sample in training_set.focused + training_set.simulated):
        raise ProsodyError("no word is stressed: put *marks* in the texts, or give word labels")
    return training_set


def _target(labels: Floats, top: float) -> Floats:
    """The highest words share the focus, if only they are on the data's top level."""
    chosen = (labels == labels.max()) & (labels > max(top - 0.5, labels.min()))
    return chosen / max(chosen.sum(), 1)
