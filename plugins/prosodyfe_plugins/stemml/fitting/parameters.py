"""An `Intonation` as a vector of unconstrained parameters, with a Gaussian prior on them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from prosodyfe import Floats, Intonation, Template
from prosodyfe_plugins.stemml.tags import CONTEXT_TERMS, SentenceFeatures

# Set by hand. Left free, these trade against each other far beyond anything that a larynx does.
RANGES = {
    "strength": (0.5, 12.0),
    "smooth_s": (0.01, 0.12),
    "adroop_hz": (0.3, 10.0),
    "onset": (-0.8, 1.0),
    "ctrshift": (-0.4, 0.4),
    "wscale": (0.6, 1.5),
    "atype": (-0.5, 3.0),
    "add": (-1.0, 1.5),
    "type": (0.02, 0.98),
}
GLOBALS = [name for name in RANGES if name != "type"]
GROUPS = {"templates": (0.5, 0.5), "boundaries": (0.0, 1.0)}  # Where on the phrase line each sits.

# Set by hand: the prior's standard deviations about the starting model's values. A large
# corpus overrules these; they keep a small one, or a rare template, sensible.
POINT_SD_ST, OFFSET_SD_ST, LINE_SD_ST, CONTEXT_SD_ST = 2.0, 3.0, 1.0, 0.8
BEND_SD_ST = 1.0
RANGED_SD, METRE_SD, FEATURE_SD, MEAN_STRENGTH_SD = 1.0, 0.2, 0.2, 0.002
MIN_CONTEXTS = 10  # A context that has fewer syllables gets no weight.
POINTS = 5  # Published: in a template, here for one that the starting model lacks.
MAX_METRE_SYLLABLES = 4  # Longer words are too rare to have a pattern of their own.

Row = tuple[Hashable, float, float, tuple[float, float] | None]  # Key, value, deviation, range.


class Parameters:
    """`index` gives each parameter's place in the vector, and `start` the starting model's."""

    def __init__(
        self, model: Intonation, sentences: Sequence[SentenceFeatures], contexts: bool
    ) -> None:
        self.model = model = _extended(model, sentences, contexts)
        keys, values, sds, ranges = zip(*_rows(self.model), strict=True)
        self.index = {key: place for place, key in enumerate(keys)}
        self._ranged = np.flatnonzero([bool(limits) for limits in ranges])
        self._low, high = np.array([limits for limits in ranges if limits]).T
        self._width = high - self._low
        self.start = np.array(values, dtype=float)
        shares = (self.start[self._ranged] - self._low) / self._width
        self.start[self._ranged] = logit(np.clip(shares, 0.01, 0.99))

        # What is expected of a template is its pitch, not its height above the phrase curve. So
        # one that the data lacks keeps its pitch when the curve moves beneath it.
        moves, bends = np.eye(len(keys)), []
        phrase = [self.index["phrase", 0], self.index["phrase", 1]]
        for group, place in GROUPS.items():
            for name, template in getattr(model, group).items():
                first = self.index[group, name, 0]
                points = slice(first, first + len(template.points_st))
                moves[points, phrase] = place
                # A soft template may zigzag with little effect on the curve, so that is penalised.
                bends.append(np.diff(moves[points], 2, axis=0) / BEND_SD_ST)
        moves = np.vstack([moves / np.array(sds)[:, None], *bends])
        # Stronger syllables and smaller templates give the same curves, so the mean is held still.
        mean = sum(self.by_syllable(features).sum(axis=0) for features in sentences)
        mean = mean / sum(len(features.word) for features in sentences) / MEAN_STRENGTH_SD
        self.precision = moves.T @ moves + np.outer(mean, mean)

    def by_syllable(self, features: SentenceFeatures) -> Floats:
        """How each syllable's log strength moves with each parameter."""
        by_word = np.zeros((len(features.word_features), len(self.index)))
        for row, values in zip(by_word, features.word_features, strict=True):
            row[[self.index["feature", name] for name in values]] = list(values.values())
        rows = by_word[features.word]
        for row, (count, place) in zip(rows, features.metre, strict=True):
            if count in self.model.metrical_weights:
                row[self.index["metre", count, place]] = 1
        return rows

    def slopes(self, vector: Floats) -> Floats:
        """How each value in the model moves with its place in the vector."""
        slopes, shares = np.ones(len(vector)), expit(vector[self._ranged])
        slopes[self._ranged] = self._width * shares * (1 - shares)
        return slopes

    def intonation(self, vector: Floats) -> Intonation:
        values, model = vector.copy(), self.model
        values[self._ranged] = self._low + self._width * expit(vector[self._ranged])
        value = dict(zip(self.index, values.tolist(), strict=True))

        def row(count: int, *key: Hashable) -> tuple[float, ...]:
            return tuple(value[*key, i] for i in range(count))

        def templates(group: str) -> dict[str, Template]:
            return {
                name: Template(row(len(old.points_st), group, name), value[group, name, "type"])
                for name, old in getattr(model, group).items()
            }

        return Intonation(
            templates("templates"),
            templates("boundaries"),
            {n: tuple(np.exp(row(n, "metre", n)).tolist()) for n in model.metrical_weights},
            {name: value["feature", name] for name in model.strength_weights},
            (value["phrase", 0], value["phrase", 1]),
            {name: row(2, "line", name) for name in model.phrase_weights},
            {name: row(CONTEXT_TERMS, "context", name) for name in model.context_weights},
            **{name: value[name] for name in GLOBALS},
        )


def _extended(
    model: Intonation, sentences: Sequence[SentenceFeatures], contexts: bool
) -> Intonation:
    """The model with a flat template or a neutral weight for everything new in the sentences."""
    seen: Counter[str] = Counter()
    for features in sentences:
        counts = np.count_nonzero(features.contexts, axis=0)
        seen.update(dict(zip(features.context_names, counts, strict=True)))
    common = sorted(name for name in seen if seen[name] >= MIN_CONTEXTS)
    shapes = dict.fromkeys(common, (0.0,) * CONTEXT_TERMS) | dict(model.context_weights)
    names = sorted(
        {name for features in sentences for row in features.word_features for name in row}
    )
    lengths = sorted(
        {n for features in sentences for n, _ in features.metre if 1 < n <= MAX_METRE_SYLLABLES}
    )
    tones = sorted({name for features in sentences for name in features.templates})
    lines = dict.fromkeys(sentences[0].phrase_features[0], (0.0, 0.0))
    return replace(
        model,
        templates=dict.fromkeys(tones, Template((0.0,) * POINTS)) | dict(model.templates),
        metrical_weights={n: (1.0,) * n for n in lengths} | dict(model.metrical_weights),
        strength_weights=dict.fromkeys(names, 0.0) | dict(model.strength_weights),
        phrase_weights={**lines, **model.phrase_weights},
        context_weights=shapes if contexts else {},
    )


def _rows(model: Intonation) -> Iterator[Row]:
    yield from ((name, getattr(model, name), RANGED_SD, RANGES[name]) for name in GLOBALS)
    yield from ((("feature", n), x, FEATURE_SD, None) for n, x in model.strength_weights.items())
    lists: list[tuple[tuple[Hashable, ...], Sequence[float], float]] = [
        (("phrase",), model.phrase_st, OFFSET_SD_ST),
        *((("line", name), row, LINE_SD_ST) for name, row in model.phrase_weights.items()),
        *((("context", name), row, CONTEXT_SD_ST) for name, row in model.context_weights.items()),
        *(
            (("metre", n), np.log(row).tolist(), METRE_SD)
            for n, row in model.metrical_weights.items()
        ),
    ]
    for group in GROUPS:
        for name, template in getattr(model, group).items():
            yield (group, name, "type"), template.type, RANGED_SD, RANGES["type"]
            lists.append(((group, name), template.points_st, POINT_SD_ST))
    for key, values, sd in lists:
        yield from (((*key, i), value, sd, None) for i, value in enumerate(values))
