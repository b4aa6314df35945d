"""Fits an `F0StatsModel` by ridge regression, with cross-validated shrinkage."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prosodyfe import Example, Floats, FocusStyle, ProsodyError
from prosodyfe_plugins.f0stats.features import HEADINGS, NAMES, PARAGRAPHS, features
from prosodyfe_plugins.f0stats.model import F0StatsModel
from prosodyfe_plugins.f0stats.speakers import MAX_DISTANCE_ST, OFFSET, as_rows, speaker_baseline

MIN_SENTENCES = 3
MIN_STEPS = 30
FOLDS = 5
# Set by hand: each is the number of sentences at which the data count as much as the prior.
TEXT_RIDGE = 8.0
PREVIOUS_RIDGE = 50.0
PRIOR_SENTENCES = 5.0


def fit(examples: Sequence[Example], start: F0StatsModel | None = None) -> F0StatsModel:
    """Ridge regression on the text, towards `start`; then on the previous sentence, towards 0."""
    used, stats = measured(examples)
    if len(used) < MIN_SENTENCES:
        raise ProsodyError(
            f"a regressor needs at least {MIN_SENTENCES} sentences by one speaker, not {len(used)}"
        )
    trust = start.trust(used[0].sentence) if start else 0.0
    general = _shrunk_mean(stats, start.general if start else stats.mean(axis=0))
    earlier = (as_rows([p.rendered for p in example.context.pitched]) for example in used)
    usual, departures = map(
        np.array, zip(*(speaker_baseline(own, general) for own in earlier), strict=True)
    )
    rows = np.array([features(example.sentence, example.context) for example in used])
    text = trust * start.text if start else _expected_text()
    text += _cross_validated_ridge(
        rows - rows.mean(axis=0), stats - usual - rows @ text, TEXT_RIDGE, standard_errors=0
    )
    departures = _winsorised(departures)
    strength = PREVIOUS_RIDGE * departures.var(axis=0) + 1e-6
    # On the LibriSpeech chapters these weights do not hold on held-out passages, and shrink to 0.
    previous = _cross_validated_ridge(
        departures, stats - usual - rows @ text, strength, standard_errors=2
    )

    steps, opens = _steps(used, stats)
    reset = _shrunk_mean(steps[opens], trust * start.reset if start else np.zeros(len(OFFSET)))
    quoted = _winsorised(stats - general)[[example.sentence.quoted for example in used]]
    quotation = _shrunk_mean(quoted, trust * start.quotation if start else np.zeros(len(OFFSET)))
    if len(steps) >= MIN_STEPS:
        height = _register_weights(steps)
        steps_st = np.abs([steps @ height, steps[:, 1]]).mean(axis=1)
    elif start:
        height, steps_st = start.height, start.steps_st
    else:
        raise ProsodyError(f"a fresh regressor needs over {MIN_STEPS} consecutive sentences")
    lang = used[0].sentence.lang
    return F0StatsModel(lang, general, text, previous, reset, quotation, height, steps_st)


def _expected_text() -> Floats:
    """Books have too few questions to show that they end high, so that much is taken as known."""
    text = np.zeros((len(NAMES), len(OFFSET)))
    text[NAMES.index("yes_no_question"), -1] = FocusStyle().question_rise_st
    return text


def measured(examples: Sequence[Example]) -> tuple[list[Example], Floats]:
    """The examples that can be used, and their statistics about their speaker's usual mean."""
    pairs = [(e, own) for e in examples if e.utterance and (own := e.utterance.track.stats())]
    stats = as_rows([own for _, own in pairs])
    by_speaker, kept = defaultdict(list), np.zeros(len(pairs), dtype=bool)
    for index, (example, _) in enumerate(pairs):
        by_speaker[example.speaker].append(index)
    for rows in by_speaker.values():
        means_st = stats[rows, 0]
        near = np.abs(means_st - np.median(means_st)) < MAX_DISTANCE_ST
        if near.sum() >= MIN_SENTENCES:
            stats[rows] -= OFFSET * means_st[near].mean()
            kept[rows] = near
    return [pairs[index][0] for index in np.flatnonzero(kept)], stats[kept]


def _steps(used: Sequence[Example], stats: Floats) -> tuple[Floats, np.ndarray]:
    """The steps between a narrator's neighbouring sentences, and which of them open a paragraph."""
    sentences = [example.sentence for example in used]
    narrated = np.array([not (s.quoted or s.opens in HEADINGS) for s in sentences])
    follows = [b.context.sentences[-1:] == (a.sentence,) for a, b in pairwise(used)]
    kept = narrated[1:] & narrated[:-1] & follows
    opens = np.array([sentence.opens in PARAGRAPHS for sentence in sentences[1:]])
    return np.diff(stats, axis=0)[kept], opens[kept]


def _shrunk_mean(values: Floats, prior: Floats) -> Floats:
    return (values.sum(axis=0) + PRIOR_SENTENCES * prior) / (len(values) + PRIOR_SENTENCES)


def _winsorised(values: Floats) -> Floats:
    """Clip outliers, so that one shout or one tracking error does not set a weight."""
    limit = 2.5 * np.sqrt(np.mean(values**2, axis=0))
    return np.clip(values, -limit, limit)


def _ridge(rows: Floats, targets: Floats, strength: float | Floats) -> Floats:
    return np.linalg.solve(rows.T @ rows + strength * np.eye(rows.shape[1]), rows.T @ targets)


def _cross_validated_ridge(
    rows: Floats, targets: Floats, strength: float | Floats, standard_errors: float
) -> Floats:
    """Each statistic's weights, kept only as far as they hold on passages that they did not see.

    That share is lowered by so many `standard_errors`.
    """
    targets = _winsorised(targets - targets.mean(axis=0))
    held_out = np.zeros_like(targets)
    for fold in np.array_split(np.arange(len(targets)), FOLDS):
        rest = np.delete(rows, fold, axis=0), np.delete(targets, fold, axis=0)
        held_out[fold] = rows[fold] @ _ridge(*rest, strength)
    power = np.sum(held_out**2, axis=0) + 1e-9
    slope, error = np.sum(held_out * targets, axis=0) / power, targets.std(axis=0) / np.sqrt(power)
    return _ridge(rows, targets, strength) * np.clip(slope - standard_errors * error, 0, 1)


def _register_weights(steps: Floats) -> Floats:
    """Generalised least squares: of the blends that follow an offset, the one that varies least."""
    winsorised = _winsorised(steps)
    covariance = winsorised.T @ winsorised / len(steps)
    weights = np.linalg.solve(covariance + np.diag(0.05 * np.diag(covariance) + 1e-6), OFFSET)
    return weights / (weights @ OFFSET)
