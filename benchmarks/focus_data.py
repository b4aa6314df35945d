"""Texts with their context and their stressed words: authors' italics, and model-labelled pairs.

In `focus_pairs/`, brackets mark each word that may be the focus, and " | " divides the turns of a
context. A text without brackets has no narrow focus.
"""

import gzip
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from benchmarks import data
from prosodyfe import Frontend, Word

Split = Literal["train", "dev", "test", "modern"]

# Training authors whose books only make choices: the calibration and the threshold.
DEV_AUTHORS = (
    *("aldous-huxley", "anthony-berkeley", "dorothy-canfield-fisher", "edith-wharton"),
    *("frederik-pohl", "george-gissing", "kenneth-grahame", "p-g-wodehouse"),
)
MODERN_ONE_IN = 2  # Every second PEP is held out, as modern prose.
CONTEXT_CHARACTERS = 300

PAIRS = Path(__file__).with_name("focus_pairs")
TRAINING_PAIRS = ("turns_train", "prose_train", "dev")
CALIBRATION_ONE_IN = 6  # Of the training pairs, the encoder never sees these.


@dataclass(frozen=True)
class Case:
    context: str  # A blank line ends each of its paragraphs.
    text: str
    stressed: tuple[tuple[int, int], ...]  # Spans of `text`.
    kind: str = ""

    def is_stressed(self, start: int, end: int) -> bool:
        return any(start < stop and first < end for first, stop in self.stressed)

    def labels(self, words: Sequence[Word]) -> list[bool]:
        """Whether each word of the text's plan is stressed."""
        found, end = [], 0
        for word in words:
            start = max(self.text.find(word.text, end), end)
            end = start + len(word.text)
            found.append(self.is_stressed(start, end))
        return found


def books(split: Split) -> Iterator[list[str]]:
    """Each book of a split, as its chapters."""
    folder = data("en/italics/test" if split == "test" else "en/italics/train")
    for path in sorted(folder.glob("*.txt.gz")):
        author = path.name.split("_")[0]
        if author == "peps" and split in ("train", "modern"):
            numbered = enumerate(_chapters(path))
            yield [pep for i, pep in numbered if (i % MODERN_ONE_IN == 0) == (split == "modern")]
        elif split == "test" or split == ("dev" if author in DEV_AUTHORS else "train"):
            yield _chapters(path)


def _chapters(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().split("\n\n")


def sample(
    chapters: list[str], plain_share: float, reach: int = CONTEXT_CHARACTERS
) -> tuple[list[Case], list[Case]]:
    """Every sentence with italics, and a random share of those without.

    Each has the last `reach` characters before it as its context.
    """
    split, rng = Frontend("en").language.split, random.Random(0)
    marked, plain = [], []
    for chapter in chapters:
        before = ""
        for paragraph in chapter.split("\n"):
            text, spans = unmarked(paragraph)
            # Whole paragraphs are drawn, so that most of a book need not be split.
            drawn = rng.random() < plain_share
            if (spans or drawn) and paragraph.count("*") % 2 == 0:
                for start, end in pairwise([*split(text), len(text)]):
                    inside = [(a - start, b - start) for a, b in spans if a < end and start < b]
                    context = (before + text[:start])[-reach:]
                    case = Case(context, text[start:end].rstrip(), tuple(inside))
                    if inside:
                        marked.append(case)
                    elif drawn:
                        plain.append(case)
            before = (before + text)[-reach:] + "\n\n"
    return marked, plain


def pairs(name: str) -> list[Case]:
    cases = []
    for line in (PAIRS / f"{name}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        kind, context, marked = line.split("\t")
        text, spans = unmarked(marked, r"[][]")
        cases.append(Case(context.replace(" | ", "\n\n"), text, tuple(spans), kind))
    return cases


def training_pairs(*, calibration: bool) -> list[Case]:
    """Those that calibrate the encoder, or else those that fine-tune it."""
    cases = (case for name in TRAINING_PAIRS for case in pairs(name))
    return [case for case in cases if _is_for_calibration(case) == calibration]


def _is_for_calibration(case: Case) -> bool:
    return zlib.crc32(case.text.encode()) % CALIBRATION_ONE_IN == 0


def unmarked(marked: str, marks: str = r"\*") -> tuple[str, list[tuple[int, int]]]:
    """The text without its marks, and the spans that they enclosed."""
    parts, spans, at = re.split(marks, marked), [], 0
    for i, part in enumerate(parts):
        if i % 2:
            spans.append((at, at + len(part)))
        at += len(part)
    return "".join(parts), spans
