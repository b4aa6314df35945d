"""The `svm` focus predictor: lexical classifiers, overruled by information structure.

SVMs on lexical features, after Hovy et al. (2013), are stacked with CNNs to guess accent and focus
from the words. The rules in `english_rules` then set any narrow focus, and the given words after it
are deaccented.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from prosodyfe import (
    Context,
    Example,
    Floats,
    Model,
    ProsodyError,
    Sentence,
)
from prosodyfe_plugins.focus.english_rules.discourse import evidence
from prosodyfe_plugins.focus.english_rules.tokens import SECOND, Cue, first
from prosodyfe_plugins.focus.lexical.features import features
from prosodyfe_plugins.focus.lexical.scorer import Scorer
from prosodyfe_plugins.focus.lexical.vectors import vectors
from prosodyfe_plugins.focus.narrow_focus import with_focus

BUNDLED = Path(__file__).with_name("svm.npz")

# Set by hand, so that a guess stays below a cue.
GIVEN_ODDS = 0.6  # What being given does to a word's chance of being the focus.
HINT_ODDS = 20.0  # A word with some evidence leads the guesses, unless it is this far behind,
HINT_LEAD = 1.02  # but is hardly surer than the guess that it displaces.
DOUBT = 0.2  # What clear evidence leaves to the other words.
# A one-sided sign test at 5% decides whether labels count for or against the rules. SemEval's do
# count against them: within a sentence they lost 44 held-out texts and gained 17.
SIGN_TEST_Z = 1.64


class Svm:
    """`model` is a trained file. With `discourse` off, every focus is a guess from the words.

    With `adapt`, training fine-tunes the model instead of starting afresh.
    """

    def __init__(
        self, model: Path | None = None, discourse: bool = True, adapt: bool = False
    ) -> None:
        self._chosen = None if model is None else Scorer.load(model)
        self._discourse, self._adapt = discourse, adapt

    @cached_property
    def _scorer(self) -> Scorer:
        return self._chosen or Scorer.load(BUNDLED)

    def probabilities(self, sentence: Sentence) -> Floats:
        """For each word, from the words alone: accented, strongly accented, the focus."""
        if sentence.lang != self._scorer.lang:
            raise ProsodyError(
                f"this svm model is for '{self._scorer.lang}', not '{sentence.lang}'; "
                "train one, or choose the focus predictor 'marks'"
            )
        scorer = self._scorer
        return scorer.probabilities(features(sentence), vectors(sentence, scorer.dimensions))

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        if not sentence.words:
            return sentence
        probabilities = self.probabilities(sentence)
        reads = self._discourse and sentence.lang == "en"
        cues, given = _evidence(sentence, context, self._scorer.overruled) if reads else ([], {})
        return _decide(sentence, context, probabilities, cues, given)

    def train(self, examples: Sequence[Example]) -> Model:
        from prosodyfe_plugins.focus.lexical.fitting import fit

        labelled = [example for example in examples if np.isfinite(example.labels).any()]
        start = self._scorer if self._adapt else None
        scorer, trials = fit(labelled, start)
        overruled = start.overruled if start else True
        if self._discourse and scorer.lang == "en":
            gains = np.array([_rule_gain(*trial) for trial in trials])
            if abs(gains.sum()) > SIGN_TEST_Z * np.sqrt(np.count_nonzero(gains)):
                overruled = bool(gains.sum() > 0)
        scorer = replace(scorer, overruled=overruled)
        return scorer.to_model(f"{len(labelled):,} labelled sentences")


def _evidence(sentence: Sentence, context: Context, own: bool) -> tuple[list[Cue], dict[int, str]]:
    """Without `own`, only the cues that the sentence would not give by itself."""
    cues, given = evidence(sentence, context)
    if cues and not own:
        alone = evidence(sentence, Context())[0] if context.sentences else cues
        dropped = {(cue.token.index, cue.reason) for cue in alone}
        cues = [cue for cue in cues if (cue.token.index, cue.reason) not in dropped]
    return cues, given


def _rule_gain(example: Example, probabilities: Floats) -> int:
    """1 if the sentence's own cues put its top word right, -1 if they put it wrong, or else 0."""
    sentence, context, right = example.sentence, example.context, []
    for own in (True, False):
        words = _decide(sentence, context, probabilities, *_evidence(sentence, context, own)).words
        top = int(np.argmax([word.focus for word in words]))
        right.append(int(example.labels[top] == np.nanmax(example.labels)))
    return right[0] - right[1]


def _decide(
    sentence: Sentence,
    context: Context,
    probabilities: Floats,
    cues: Sequence[Cue],
    given: dict[int, str],
) -> Sentence:
    prominence, _, guess = probabilities.T.copy()
    clear = [cue for cue in cues if cue.weight >= SECOND]
    guess[list(given)] *= GIVEN_ODDS
    best, reason = guess.argmax(), "guess from the words"
    # The model has read the sentence, and may know better, but it has not read the context.
    floor = 0 if context.sentences else guess[best] / HINT_ODDS
    hint = first(cue for cue in cues if guess[cue.token.index] >= floor)
    if hint and not clear:
        guess[best], guess[hint.token.index] = guess[hint.token.index], guess[best] * HINT_LEAD
        reason = f"guess: {hint.reason}"
    guess *= (DOUBT if clear else 1) / guess.sum()
    foci = {cue.token.index: cue.reason for cue in clear}
    return with_focus(sentence, prominence, guess, reason, foci, given)
