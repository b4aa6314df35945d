"""Fitting Stem-ML to speech by sparse Levenberg-Marquardt, after Lee et al. (2002).

Each sentence's own parameters are eliminated by a Schur complement, which leaves one small system
in the shared ones. So a step takes time and memory in proportion to the corpus.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from prosodyfe import Example, Floats, Intonation, ProsodyError
from prosodyfe_plugins.stemml.fitting.block import Block, Indices
from prosodyfe_plugins.stemml.fitting.parameters import Parameters

MIN_NOISE_ST = 0.02
# Set by hand, so that octave errors count for little.
OUTLIER_NOISES = 5.0  # The scale of a Cauchy loss, over the usual error,
MIN_OUTLIER_ST = 3.0  # but never so small as to discount real movements.
MIN_VOICED_STEPS = 10
MAX_STEPS = 40
TOLERANCE = 1e-3


@dataclass(frozen=True)
class SentencePrior:
    """Gaussian priors on a word's log strength and a phrase's line, about their predictions."""

    word_sd: float
    line_sd_st: float
    correlated_steps: float  # So many neighbouring errors amount to one independent one.


FREE = SentencePrior(0.7, 4.0, 5)  # The papers' fit: one free strength a word.
# For generating. Lines keep some freedom, so that a phrase's register does not blur its templates.
FROM_TEXT = SentencePrior(1e-6, 0.7, 25)


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and the sentences that it was fitted to, each with its own parameters."""

    model: Intonation
    blocks: Sequence[Block]
    own: Sequence[Floats]

    def errors_st(self) -> list[Floats]:
        """For each sentence, at every voiced frame within its words."""
        return [
            block.model_st(self.model, own) - block.pitch_st
            for block, own in zip(self.blocks, self.own, strict=True)
        ]

    def log_strengths(self) -> list[Floats]:
        return [
            block.features.word_strengths(self.model) + own[: block.words]
            for block, own in zip(self.blocks, self.own, strict=True)
        ]

    def lines_st(self) -> list[Floats]:
        return [b.lines_st(self.model, own) for b, own in zip(self.blocks, self.own, strict=True)]

    def slopes_st_per_s(self) -> Floats:
        """Of every phrase line that lasts long enough to have one."""
        lengths_s = np.diff(np.vstack([block.features.phrases_s for block in self.blocks]))
        return np.diff(np.vstack(self.lines_st()))[lengths_s > 0.3] / lengths_s[lengths_s > 0.3]


def rms(errors: Sequence[Floats]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def usable(examples: Iterable[Example]) -> list[Block]:
    recorded = (Block(example.utterance) for example in examples if example.utterance)
    blocks = [block for block in recorded if len(block.voiced_steps) >= MIN_VOICED_STEPS]
    if not blocks:
        raise ProsodyError("there is no voiced speech to fit: no sentence has 0.1 s of pitch")
    return blocks


def fit(
    blocks: Sequence[Block],
    start: Intonation,
    sentence_prior: SentencePrior = FREE,
    *,
    contexts: bool = True,
    progress: Callable[[float], object] | None = None,
) -> Fit:
    """Fit every parameter. Without `contexts` a tone has one template, as in the papers.

    `progress` is given the RMS error after each step.
    """
    return Problem(blocks, start, sentence_prior, contexts).minimise(MAX_STEPS, progress)


@dataclass(frozen=True, eq=False)
class State:
    shared: Floats
    model: Intonation
    own: list[Floats]
    errors_st: list[Floats]


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The Gauss-Newton normal equations, with the gradient as one more column."""

    shared: Floats  # (shared, shared + 1)
    # For each sentence, the columns of `shared` that it has, and its rows: (own, own + those).
    own: list[tuple[Indices, Floats]]


class Problem:
    """A robust loss on the errors, plus the priors on the shared and the own parameters."""

    def __init__(
        self,
        blocks: Sequence[Block],
        start: Intonation,
        sentence_prior: SentencePrior,
        contexts: bool,
    ) -> None:
        self.blocks, self.sentence_prior = blocks, sentence_prior
        self.parameters = Parameters(start, [block.features for block in blocks], contexts)
        self.precisions = [
            np.where(np.arange(b.size) < b.words, sentence_prior.word_sd, sentence_prior.line_sd_st)
            ** -2.0
            for b in blocks
        ]
        # Each sentence is damped apart, so that a hard one does not hold the rest back.
        self.dampings = np.full(len(blocks), 3.0)
        self.weights, self.outlier_st = np.ones(len(blocks)), MIN_OUTLIER_ST

    def minimise(self, max_steps: int, progress: Callable[[float], object] | None = None) -> Fit:
        state = self.state(self.parameters.start, [np.zeros(block.size) for block in self.blocks])
        damping, slow_steps = 10.0, 0
        for _ in range(max_steps):
            self._reweight(state)
            equations, cost = self._linearise(state), self._cost(state)
            for _ in range(6):
                trial = self._advance(state, equations, damping)
                if (gain := 1 - self._cost(trial) / max(cost, 1e-12)) > 0:
                    state, damping = trial, damping / 4
                    break
                damping = max(damping * 8, 1.0)
            if progress:
                progress(rms(state.errors_st))
            slow_steps = 0 if gain > TOLERANCE else slow_steps + 1
            if slow_steps == 2:
                break
        return Fit(state.model, self.blocks, state.own)

    def state(self, shared: Floats, own: list[Floats]) -> State:
        model = self.parameters.intonation(shared)
        errors_st = [b.curve(model, x).error_st for b, x in zip(self.blocks, own, strict=True)]
        return State(shared, model, own, errors_st)

    def jacobians(self, state: State) -> Iterable[tuple[Indices, Floats]]:
        slopes = self.parameters.slopes(state.shared)
        for block, own in zip(self.blocks, state.own, strict=True):
            columns, jacobian = block.jacobian(self.parameters, state.model, own)
            jacobian[:, block.size :] *= slopes[columns]
            yield columns, jacobian

    def _reweight(self, state: State) -> None:
        """A sentence that fits much worse than most, as a misaligned one does, has less say."""
        noise_st = 1.48 * np.array([np.median(np.abs(errors)) for errors in state.errors_st])
        usual_st = max(float(np.median(noise_st)), MIN_NOISE_ST)
        self.weights = (
            np.maximum(usual_st, noise_st / 1.5) ** -2.0 / self.sentence_prior.correlated_steps
        )
        self.outlier_st = max(OUTLIER_NOISES * usual_st, MIN_OUTLIER_ST)

    def _sentence_cost(self, at: int, own: Floats, errors_st: Floats) -> float:
        loss = self.outlier_st**2 * np.log1p((errors_st / self.outlier_st) ** 2).sum()
        return float(self.weights[at] * loss + self.precisions[at] @ own**2)

    def _cost(self, state: State) -> float:
        moved = state.shared - self.parameters.start
        costs = map(self._sentence_cost, range(len(self.blocks)), state.own, state.errors_st)
        return float(moved @ self.parameters.precision @ moved + sum(costs))

    def _linearise(self, state: State) -> NormalEquations:
        prior = self.parameters.precision
        equations = NormalEquations(
            np.column_stack([prior, prior @ (state.shared - self.parameters.start)]), []
        )
        for at, (columns, jacobian) in enumerate(self.jacobians(state)):
            own, errors_st = state.own[at], state.errors_st[at]
            root = np.sqrt(self.weights[at] / (1 + (errors_st / self.outlier_st) ** 2))
            weighted = np.column_stack([jacobian, errors_st])
            weighted *= root[:, None]
            normal, cut, places = weighted.T @ weighted, len(own), np.append(columns, len(prior))
            equations.shared[np.ix_(columns, places)] += normal[cut:-1, cut:]
            normal[:cut, :cut] += np.diag(self.precisions[at])
            normal[:cut, -1] += self.precisions[at] * own
            equations.own.append((places, normal[:cut].copy()))
        return equations

    def _advance(self, state: State, equations: NormalEquations, damping: float) -> State:
        """One damped step. The priors' widths are the units in which it is kept short."""
        reduced = equations.shared.copy()
        reduced[:, :-1] += damping * self.parameters.precision
        solved = []
        for at, (places, rows) in enumerate(equations.own):
            inner, outer = np.hsplit(rows, [len(rows)])
            damped = inner + np.diag(self.dampings[at] * self.precisions[at])
            solved.append(np.linalg.solve(damped, outer))
            reduced[np.ix_(places[:-1], places)] -= outer[:, :-1].T @ solved[-1]
        step = np.linalg.solve(reduced[:, :-1], reduced[:, -1])
        model = self.parameters.intonation(state.shared - step)
        trial = State(state.shared - step, model, [], [])
        for at, ((places, _), moves) in enumerate(zip(equations.own, solved, strict=True)):
            before = self._sentence_cost(at, state.own[at], state.errors_st[at])
            tries = []
            for share in (1.0, 0.25):
                own = state.own[at] + moves[:, :-1] @ step[places[:-1]] - share * moves[:, -1]
                errors_st = self.blocks[at].curve(model, own).error_st
                tries.append((self._sentence_cost(at, own, errors_st), own, errors_st))
                if tries[-1][0] < before:
                    break
            best = min(tries, key=lambda row: row[0])
            self.dampings[at] = np.clip(
                self.dampings[at] * (0.4 if best is tries[0] else 5), 0.1, 1e4
            )
            trial.own.append(best[1])
            trial.errors_st.append(best[2])
        return trial
