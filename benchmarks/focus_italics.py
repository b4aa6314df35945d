"""Focus in real text: do we stress the word that the author italicised?

    python -m benchmarks.focus_italics [test] [modern] [dev]

Sentences of 4 to 40 words go through `Frontend.plan` without their italics, with the text before
them as context. `test` is seven authors who were never trained or tuned on, and `modern` the
held-out half of the Python PEPs. `dev` is the authors that the calibration was fitted on.
"""

import sys
from dataclasses import dataclass

import numpy as np

from benchmarks import focus_data
from benchmarks.focus_data import Case
from prosodyfe import MAX_GUESS, Frontend, Word

MIN_WORDS, MAX_WORDS = 4, 40
PLAIN_SHARES = {"test": 0.035, "modern": 0.04, "dev": 0.035}  # To keep a run to a few minutes.
MIN_CLASS_SIZE = 25


@dataclass(frozen=True)
class Outcome:
    top: Word  # The word with the highest focus.
    wanted: Word | None  # The italic word.

    @property
    def right(self) -> bool:
        return self.top is self.wanted

    @property
    def full(self) -> bool:
        return self.top.focus > MAX_GUESS


def cases(split: focus_data.Split) -> list[Case]:
    found = []
    for chapters in focus_data.books(split):
        marked, plain = focus_data.sample(chapters, PLAIN_SHARES[split])
        found += [c for c in marked + plain if MIN_WORDS <= len(c.text.split()) <= MAX_WORDS]
    return [case for case in found if any(map(str.isalnum, case.text)) and len(case.stressed) <= 1]


def outcomes(frontend: Frontend, some: list[Case], informed: bool) -> list[Outcome]:
    found = []
    for case in some:
        words = frontend.plan(case.text, case.context if informed else None).words
        italic = [word for word, label in zip(words, case.labels(words), strict=True) if label]
        if len(italic) == len(case.stressed):  # One italic word, or none.
            found.append(Outcome(max(words, key=lambda word: word.focus), next(iter(italic), None)))
    return found


def scores(marked: list[Outcome]) -> str:
    given = [o.right for o in marked if o.full]
    precision = f"{np.mean(given):.2f} of {len(given)}" if given else ""
    top = np.mean([o.right for o in marked])
    return f"{len(marked)} | {top:.3f} | {precision} | {sum(given) / len(marked):.2f}"


def report(split: focus_data.Split) -> None:
    some, encoder = cases(split), Frontend("en", focus="encoder")
    results = {
        "encoder": outcomes(encoder, some, informed=True),
        "encoder, context withheld": outcomes(encoder, some, informed=False),
        "svm": outcomes(Frontend("en", focus="svm"), some, informed=True),
    }
    print(f"\n| {split} | marked | top word | full emphasis is right | found | plain with one |")
    for name, found in results.items():
        alarms = [o.full for o in found if o.wanted is None]
        marked = [o for o in found if o.wanted]
        print(f"| {name} | {scores(marked)} | {np.mean(alarms):.1%} of {len(alarms)} |")
    marked = [o for o in results["encoder"] if o.wanted]
    for pos in sorted({o.wanted.pos for o in marked}):
        if len(group := [o for o in marked if o.wanted.pos == pos]) >= MIN_CLASS_SIZE:
            print(f"| the italic word is {pos} | {scores(group)} | |")
    print("\n| a guess's stated probability | sentences | mean | right |")
    guesses = np.array([(o.top.focus / MAX_GUESS, o.right) for o in marked if not o.full])
    for low in (0, 0.2, 0.4, 0.6, 0.8):
        if len(group := guesses[(guesses[:, 0] >= low) & (guesses[:, 0] < low + 0.2)]):
            stated, right = group.mean(axis=0)
            print(f"| {low:.1f} to {low + 0.2:.1f} | {len(group)} | {stated:.2f} | {right:.2f} |")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("test", "modern"):
        report(name)
