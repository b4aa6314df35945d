"""Scores a network against the audio, and times the best path through it."""

from dataclasses import dataclass

import numpy as np

from prosodyfe import Floats, compiled
from prosodyfe_plugins.sphinx.acoustic_model import STATES, Acoustics, Ints
from prosodyfe_plugins.sphinx.graph import OTHER, PAUSE
from prosodyfe_plugins.sphinx.mfcc import STEP_S, change
from prosodyfe_plugins.sphinx.viterbi import Network, expected_frames

# Scores are log likelihoods above the mean of each frame's best few bare states. That is about
# what a wrong text scores, whatever the voice, the language or the noise. All are chosen.
BEST_FEW = 22
FLOOR = -7.0  # One odd frame, such as a click, must not outweigh a word.
LENIENT, STRICT = -2.0, 0.8  # For speech outside the text: with the text trusted, or in doubt.
BARE_COST = 3.0  # A phone may be heard out of its context, as it is in other languages.
NOISE_COST = 2.0
LOUD_COST = 6.0
CHANGE_POWER = 2  # How strongly a boundary is drawn to a sudden change in the spectrum.
SMEAR_S = 0.03  # The features' reach in time makes speech spill this far into a pause.


@dataclass(frozen=True, eq=False)
class Path:
    labels: Ints  # Of the phones that were heard, in order.
    phones_s: Floats  # Their starts and ends.
    gains: Floats  # What each scores in all, beyond what other speech would.
    other_s: float  # How much speech lay outside them.
    score: float  # The mean score of the rest of the speech, a frame.


class Match:
    """One network, scored against one stretch of audio."""

    def __init__(self, model: Acoustics, features: Floats, network: Network) -> None:
        models = np.array(network.models)
        senones, bare = model.senones[np.maximum(models, 0)], STATES * len(model.phones)
        needed, columns = np.unique(np.append(np.arange(bare), senones), return_inverse=True)
        # Two spare columns come last, for OTHER and PAUSE.
        scores = model.score(features, np.append(needed, [0, 0]))
        phones, quiet = normalise(model, scores, features)
        _back_off(scores, np.maximum(phones - np.float32(BARE_COST), FLOOR), model.owners[needed])
        scores[:, -1] = np.maximum(quiet, FLOOR)
        self._network, self._scores = network, scores
        self._onsets = (change(features) + 0.1) ** CHANGE_POWER
        self._columns = columns[bare:].reshape(-1, STATES)
        self._columns[models == OTHER] = len(needed)
        self._columns[models == PAUSE] = len(needed) + 1
        self._transitions = model.transitions[model.owners[senones[:, 0]]]
        self._transitions[models < 0] = (-0.3, -1.0)

    def path(self, other_score: float | Floats) -> Path:
        """The best path, if speech outside the text scores `other_score` a frame."""
        scores, quiet = self._scores, self._scores[:, -1]
        scores[:, -2] = np.maximum(quiet, other_score)
        nodes, states = self._network.best_path(scores, self._columns, self._transitions)
        labels, columns = np.array(self._network.labels)[nodes], self._columns[nodes, states]
        other_s = np.count_nonzero((labels == OTHER) & (quiet < 0)) * STEP_S
        heard = np.flatnonzero((labels != OTHER) & (quiet < 0))
        if not len(heard) or labels.max() < 0:
            return Path(heard[:0], np.zeros((0, 2)), np.zeros(0), other_s, FLOOR)
        moved = np.diff(states, prepend=-1) != 0
        lasts = expected_frames(scores, columns[moved], np.cumsum(moved) - 1, self._onsets)
        edges_s = np.append(0, np.cumsum(lasts))[::STATES] * STEP_S
        units = labels[moved][::STATES]
        phones_s = np.column_stack([edges_s[:-1], edges_s[1:]])[units >= 0]
        pauses_s = np.append(phones_s[:, 0], edges_s[-1]) - np.append(0, phones_s[:, 1])
        trims_s, most_s = np.minimum(0.3 * pauses_s, SMEAR_S), 0.45 * np.diff(phones_s)[:, 0]
        phones_s[:, 0] += np.minimum(trims_s[:-1], most_s)
        phones_s[:, 1] -= np.minimum(trims_s[1:], most_s)
        fit = scores[np.arange(len(scores)), columns]
        gains = np.add.reduceat(fit - scores[:, -2], np.flatnonzero(moved)[::STATES])[units >= 0]
        return Path(units[units >= 0], phones_s, gains, other_s, float(fit[heard].mean()))


@compiled
def _back_off(scores: Floats, least: Floats, owners: Ints) -> None:
    for frame in range(len(scores)):
        for column, phone in enumerate(owners):
            scores[frame, column] = max(scores[frame, column], least[frame, np.uint8(phone)])


def normalise(model: Acoustics, scores: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Rescale `scores` in place, and return those of the bare phones and of a pause."""
    bare = scores[:, : STATES * len(model.phones)]
    scores -= np.sort(bare, axis=1)[:, -BEST_FEW:].mean(axis=1, keepdims=True)
    phones = np.maximum.reduce([bare[:, state::STATES] for state in range(STATES)])
    silence, noise = phones[:, model.phones["SIL"]], phones[:, model.phones["+NSN+"]]
    # The model's pauses are loose enough to swallow a loud syllable of another language.
    level = features[0, :, 0]  # In about decibels.
    low, high = np.quantile(level, [0.03, 0.9]).tolist()
    loudness = np.clip((level - max(high - 23, (low + high) / 2)) / 10, 0, 1)
    return phones, np.maximum(silence, noise - NOISE_COST) - LOUD_COST * loudness
