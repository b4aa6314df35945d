"""How fast Stem-ML fits, beside numerical differentiation: `python -m benchmarks.stemml_speed`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks.chinese_data import casia_in_words
from prosodyfe import FRAME_S, Example, Floats
from prosodyfe_plugins.stemml.fitting.fit import FREE, Problem, State, rms, usable
from prosodyfe_plugins.stemml.fitting.training import train
from recipes.intonation import STARTS

NUDGE = 1e-6


class Numerical(Problem):
    """The same steps, with derivatives from nudging each parameter and making the curves again."""

    sparse = False  # Whether it knows that a sentence's own parameters touch no other sentence.

    def jacobians(self, state: State) -> Iterator[tuple[np.ndarray, Floats]]:
        nudges = NUDGE * np.eye(len(state.shared))
        by_shared = [self.state(state.shared + nudge, state.own).errors_st for nudge in nudges]
        for at, block in enumerate(self.blocks):
            columns = []
            for own in state.own[at] + NUDGE * np.eye(block.size):
                if self.sparse:
                    columns.append(block.curve(state.model, own).error_st)
                else:
                    every = [*state.own[:at], own, *state.own[at + 1 :]]
                    columns.append(self.state(state.shared, every).errors_st[at])
            columns += [errors_st[at] for errors_st in by_shared]
            yield np.arange(len(nudges)), (np.array(columns) - state.errors_st[at]).T / NUDGE


class Sparse(Numerical):
    sparse = True


def timed(work: Callable, *args: object) -> tuple[float, object]:
    start_s = time.process_time()
    result = work(*args)
    return time.process_time() - start_s, result


def first(examples: list[Example], seconds: float) -> list[Example]:
    ends_s = np.cumsum([len(example.utterance.track.f0_hz) * FRAME_S for example in examples])
    return examples[: np.searchsorted(ends_s, seconds) + 1]


def main() -> None:
    examples, start = casia_in_words(150), STARTS["cmn"]
    blocks = usable(first(examples, 90))
    # Tags start off the grid of steps, where a derivative is the same from either side.
    start = replace(start, ctrshift=0.1013)
    Problem(blocks[:1], start, FREE, False).minimise(1)  # Loads the compiled code.
    print("| Derivatives, 90 s of speech | CPU s for two steps | Error after them, st |")
    for name, kind in {
        "exact": Problem,
        "numerical": Numerical,
        "numerical, sparse": Sparse,
    }.items():
        took_s, found = timed(kind(blocks, start, FREE, False).minimise, 2)
        print(f"| {name} | {took_s:.2f} | {rms(found.errors_st()):.4f} |")
    print("\n| Speech, s | CPU s for all of `train` |")
    for seconds in (90, 240, 720):
        print(f"| {seconds} | {timed(train, first(examples, seconds), start)[0]:.1f} |")


if __name__ == "__main__":
    main()
