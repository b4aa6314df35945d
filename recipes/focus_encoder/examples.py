"""Training examples from books and from dialogues, varied as users' text varies."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from benchmarks import focus_data
from benchmarks.focus_data import Case
from prosodyfe import Frontend, Sentence, Word
from prosodyfe_plugins.english.words import find_words
from prosodyfe_plugins.focus.encoder.bpe import Tokenizer
from prosodyfe_plugins.focus.encoder.inputs import Inputs, encode

CONTEXT_CHARACTERS = 600
MAX_WORDS, MAX_STRESSED = 45, 3
PLAIN_PER_MARKED = 0.55  # Within each book, since authors differ in how often they italicise.

_ENGLISH = Frontend("en").language


@dataclass(frozen=True)
class Example:
    inputs: Inputs
    stressed: np.ndarray  # For each word.


def from_books(tokenizer: Tokenizer, rng: random.Random) -> Iterator[Example]:
    for chapters in focus_data.books("train"):
        text = "".join(chapters)
        marked, plain = focus_data.sample(
            chapters, 0.5 * text.count("*") / text.count("."), CONTEXT_CHARACTERS
        )
        rng.shuffle(plain)
        for case in marked + plain[: int(PLAIN_PER_MARKED * len(marked))]:
            for example in _examples(tokenizer, _varied(case, rng), quick=True):
                words, stressed = len(example.stressed), example.stressed.sum()
                if 2 <= words <= MAX_WORDS and stressed <= min(MAX_STRESSED, words / 2):
                    yield example


def from_pairs(tokenizer: Tokenizer, cases: list[Case], rng: random.Random) -> Iterator[Example]:
    for case in cases:
        context = case.context
        if rng.random() < 0.2:
            context = _as_recognised(context)
        if rng.random() < 0.5:
            context = context.replace("\n\n", " ")
        yield from _examples(tokenizer, replace(case, context=context), quick=False)


def _varied(case: Case, rng: random.Random) -> Case:
    """Sometimes without quotation marks, paragraph breaks or a context, as in a chat."""
    context, text = case.context, case.text
    if rng.random() < 0.3:
        # A space keeps the offsets of the stressed words.
        context, text = re.sub("[“”]", "", context), re.sub("[“”]", " ", text)
    if rng.random() < 0.4:
        context = context.replace("\n\n", " ")
    draw = rng.random()
    if draw < 0.2:
        context = ""
    elif draw < 0.25:
        context = _as_recognised(context[-150:])
    return replace(case, context=context, text=text)


def _as_recognised(text: str) -> str:
    return re.sub(r"[.,;:!?\"“”](?!\w)|[\"“]", "", text.lower())


def _examples(tokenizer: Tokenizer, case: Case, quick: bool) -> Iterator[Example]:
    context = [sentence for _, sentence in _sentences(case.context, quick)]
    for start, sentence in _sentences(case.text, quick):
        if start == 0 and not case.context.endswith("\n\n"):
            sentence = replace(sentence, opens="sentence")
        stressed = [case.is_stressed(start + w.offset, start + w.end) for w in sentence.words]
        yield Example(encode(tokenizer, sentence, context[-4:]), np.array(stressed))
        context.append(sentence)


def _sentences(text: str, quick: bool) -> Iterator[tuple[int, Sentence]]:
    """With `quick`, figures are left as written, which saves parsing a book."""
    for paragraph in re.finditer(r"[^\n]+", text):
        for start, end in pairwise([*_ENGLISH.split(paragraph[0]), len(paragraph[0])]):
            part = paragraph[0][start:end]
            at, part = paragraph.start() + end - len(part.lstrip()), part.strip()
            if quick or not re.search(r"\d", part):
                words = tuple(Word(part[a:b], a, part[a:b], ()) for a, b in find_words(part))
            else:
                words = _ENGLISH.analyse(part).words
            if words:
                yield at, Sentence(part, words, opens="sentence" if start else "paragraph")
