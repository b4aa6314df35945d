"""Finds the parts of a text that a stretch of audio says, when either may hold much else."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.sphinx.acoustic_model import STATES, Acoustics, Ints
from prosodyfe_plugins.sphinx.decoder import (
    FLOOR,
    LENIENT,
    NOISE_COST,
    STRICT,
    Match,
    Path,
    normalise,
)
from prosodyfe_plugins.sphinx.graph import Phones, text_network
from prosodyfe_plugins.sphinx.mfcc import STEP_S
from prosodyfe_plugins.sphinx.viterbi import best_end

# All chosen.
SKIM_PHONES = 2500  # A longer text is skimmed first.
STRETCH = 128  # Steps of four frames that are skimmed at once.
LINK_PHONES, LINK_S = 12, 2.0  # Runs of words with no more than this between them are one chain.
CHANCE, PROOF = 150.0, 500.0  # What each run may gain by chance, and what a chain needs besides.
DOUBT = 100.0  # Allowed to words and speech that are left over in one place.


def spot(model: Acoustics, features: Floats, words: Sequence[Phones]) -> tuple[Ints, Floats]:
    """The places in the text of the phones that were heard, and their times."""
    chosen, lengths = np.ones(len(words), bool), [len(phones) for phones in words]
    if sum(lengths) > SKIM_PHONES:
        ends = skim(model, features, np.fromiter(chain(*words), np.uint8))
        starts = np.cumsum([0, *lengths[:-1]])
        # A stretch that ends far from every other is probably chance, and gets less around it.
        reach = np.where((np.abs(ends[:, None] - ends) < 250).sum(axis=1) > 1, 250, 80)
        chosen = (np.abs(starts + 40 - ends[:, None]) < reach[:, None]).any(axis=0)
    places = np.flatnonzero(np.repeat(chosen, lengths))
    likely = [phones for phones, wanted in zip(words, chosen, strict=True) if wanted]
    # Without a cost of its own, other speech would take the weak word next to each skip.
    match = Match(model, features, text_network(model, likely, edge_cost=30.0, other_cost=35.0))
    frames = features.shape[1]
    labels, phones_s = _proven(match.path(STRICT), len(places), frames * STEP_S)
    other_score, edges = np.full(frames, STRICT), np.round(phones_s / STEP_S).astype(int)
    for at in np.flatnonzero(np.diff(labels) > 1):
        start, end = max(0, edges[at, 1] - 10), edges[at + 1, 0] + 10
        if STATES * (labels[at + 1] - labels[at] - 1) < end - start:
            other_score[start:end] = max(LENIENT, STRICT - DOUBT / (end - start))
    if other_score.min() < STRICT:
        labels, phones_s = _proven(match.path(other_score), len(places), frames * STEP_S)
    return places[labels], phones_s


def _proven(path: Path, phones: int, duration_s: float) -> tuple[Ints, Floats]:
    """Drop the chance matches: against a long text, any speech has one every few seconds."""
    labels, phones_s = path.labels, path.phones_s
    if len(labels) in (0, phones):
        return labels, phones_s
    skipped, gaps_s = np.diff(labels) - 1, phones_s[1:, 0] - phones_s[:-1, 1]
    linked = (skipped <= LINK_PHONES) & (gaps_s <= LINK_S) | (skipped == 0) & (gaps_s < 2 * LINK_S)
    firsts = np.flatnonzero(np.append(True, ~linked))
    stops = np.append(firsts[1:], len(labels))
    gains = path.gains - CHANCE * np.append(True, (skipped > 0) | ~linked)
    proofs = np.add.reduceat(gains, firsts)
    # A chain needs less proof for each side on which it meets a proven one, or the audio's edge.
    tight = np.array([phones_s[0, 0], *gaps_s[firsts[1:] - 1], duration_s - phones_s[-1, 1]]) < 1.5
    kept = proofs > PROOF
    kept[0] |= labels[0] == 0 and phones_s[0, 0] < LINK_S  # It is just what was expected.
    for _ in firsts:
        around = np.array([True, *kept, True])
        sides = np.sum([around[:-2] & tight[:-1], around[2:] & tight[1:]], axis=0)
        kept |= proofs > PROOF * (1 - 0.7 * sides)
    heard = np.repeat(kept, stops - firsts)
    return labels[heard], phones_s[heard]


def skim(model: Acoustics, features: Floats, text: Ints) -> Ints:
    """For each 5 s of the speech, the place in the text's phones where it most likely ends."""
    scores = model.score(features, np.arange(STATES * len(model.phones)))
    phones, quiet = normalise(model, scores, features)
    speech = np.maximum(phones[quiet < phones.max(axis=1) - NOISE_COST], FLOOR)
    steps = speech[: len(speech) // 4 * 4].reshape(-1, 4, phones.shape[1]).mean(axis=1)
    firsts = np.linspace(0, max(0, len(steps) - STRETCH), -(-len(steps) // STRETCH), dtype=int)
    stretches = (steps[first : first + STRETCH].cumsum(axis=0).T.copy() for first in firsts)
    return np.array([best_end(sums, text) for sums in stretches], int)
