"""Fit the English homograph classifier.

PROSODYFE_DATA=DIR python -m recipes.english_homographs [--validate]     # 3 CPU minutes

The saved model is fitted on all the data, so benchmarks/english.py fits another without the test
part. With --validate, a further fifth is held out and scored, and nothing is saved.

Two things make up for the few examples, and both are folded into the one table of weights. A slot
model learns from all other words which neighbours a verb has. Word vectors carry what is learnt
about one neighbour over to similar ones.
"""

import csv
import gzip
import random
import re
import sys
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import data
from prosodyfe import Model, Sentence, Word
from prosodyfe_plugins.english.g2p import homographs
from prosodyfe_plugins.english.language import English
from prosodyfe_plugins.focus.lexical.vectors import BUNDLED as VECTORS
from prosodyfe_plugins.focus.lexical.vectors import QUANTISATION_STEP
from recipes.english_pipeline import read_conllu

# A scale is the standard deviation of a weight's prior; the first that fits counts. Tuned by
# four-fold cross-validation on the Wikipedia sentences outside the test part.
SCALES = {" bias$| case=|^read_past tag=": 2.0, "^verb ": 0.3, " (bag|near)=": 0.35, "": 0.5}
VECTOR_SCALES = {"bag": 0.2, "near": 0.2, "l1": 0.25, "r1": 0.25}
FRAMES_PER_READING = 4
TEST_PART, VALIDATION_PARTS = 0, (1, 2)
# These keep the file small.
MIN_WEIGHT = 0.02
MAX_SIMILAR_WORDS = 1500


class Labelled(NamedTuple):
    text: str
    offset: int
    reading: str


class Choice(NamedTuple):
    """Each candidate's features, and the right one."""

    rows: list[list[str]]
    right: int


def wikipedia() -> Iterator[Labelled]:
    with gzip.open(data("en/homographs/train.tsv.gz"), "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            before = row["sentence"].encode()[: int(row["start"])]
            yield Labelled(row["sentence"], len(before.decode(errors="ignore")), row["wordid"])


def part(example: Labelled) -> int:
    """One of ten parts."""
    return zlib.crc32(example.text.encode()) % 10


def everyday(written: dict[str, Any]) -> Iterator[Labelled]:
    def split(text: str) -> list[str]:
        return [" ".join(sentence.split()) for sentence in text.split("|")]

    for name, sentences in written["sentences"].items():
        for text in split(sentences):
            yield Labelled(text, text.lower().index(name.partition("_")[0]), name)
    rng = random.Random(0)
    for word, readings in homographs.table().items():
        if not any(r.verb for r in readings) or word.endswith("ed") or word in ("dove", "wound"):
            continue  # The frames are for verbs in the present tense.
        for reading in readings:
            kind = "verb" if reading.verb else "noun" if "nou" in reading.name else "adjective"
            forms = {kind + "_s" * bool(re.search("[^s]s$", word)): word}
            if reading.takes_s:
                forms[kind + "_s"] = re.sub("(?<=s[sh])$", "e", word) + "s"
            for kind, form in forms.items():
                frames = split(written["frames"].get(kind, ""))
                for frame in filter(None, rng.choices(frames, k=FRAMES_PER_READING)):
                    text = frame.replace("_", form)
                    yield Labelled(text[0].upper() + text[1:], frame.index("_"), reading.name)


def choice(sentence: Sentence, example: Labelled) -> Choice:
    index = next(i for i, word in enumerate(sentence.words) if word.end > example.offset)
    candidates = homographs.table()[example.reading.partition("_")[0]]
    names = [reading.name for reading in candidates]
    return Choice(homographs.features(sentence, index, candidates), names.index(example.reading))


def cues(written: dict[str, Any]) -> Iterator[Choice]:
    for name, words in written["cues"].items():
        names = [reading.name for reading in homographs.table()[name.partition("_")[0]]]
        for word in words.lower().split():
            yield from [Choice([[f"{n} bag={word}"] for n in names], names.index(name))] * 3


def treebank() -> Iterator[Sentence]:
    for rows in read_conllu(data("en/ud-ewt/train.conllu.gz")):
        text, words = "", []
        for _, form, _, pos, tag, *_ in rows:
            if pos != "PUNCT":
                words.append(Word(form, len(text), form, (), pos, tag))
            text += form + " "
        yield Sentence(text, tuple(words))


def slot_weights(sentences: Sequence[Sentence]) -> dict[str, float]:
    """The log odds that a word is a verb, and no noun or adjective, from its neighbours alone."""
    rows, verbs = [], []
    for sentence in sentences:
        for index, word in enumerate(sentence.words):
            known = word.tag in ("NN", "NNS", "JJ", "VB", "VBP", "VBZ") and word.pos != "AUX"
            if known and not homographs.readings(word.text.lower()):
                rows.append(["bias", *homographs.slot_features(sentence, index)])
                verbs.append(word.pos == "VERB")
    counts = Counter(name for row in rows for name in row)
    names = DictVectorizer()
    matrix = names.fit_transform({name: 1 for name in row if counts[name] > 1} for row in rows)
    model = LogisticRegression(C=0.3, fit_intercept=False, max_iter=200).fit(matrix, verbs)
    return {f"verb {n}": w for n, w in zip(names.feature_names_, model.coef_[0], strict=True)}


def word_vectors() -> dict[str, Any]:
    table = Model.load(VECTORS).data
    pairs = zip(table["pieces"].split(), table["vectors"] * QUANTISATION_STEP, strict=True)
    return {word: vector for word, vector in pairs if word.isalpha()}


def softmax_regression(counts: Any, basis: Any, choices: Sequence[Choice]) -> Any:
    """The coefficients of `basis`, under a standard normal prior."""
    sizes = [len(c.rows) for c in choices]
    starts = np.cumsum([0, *sizes[:-1]])
    right = starts + [c.right for c in choices]

    def loss(coefficients: Any) -> tuple[float, Any]:
        scores = counts @ (basis @ coefficients)
        totals = np.logaddexp.reduceat(scores, starts)
        errors = np.exp(scores - np.repeat(totals, sizes))
        errors[right] -= 1
        value = totals.sum() - scores[right].sum() + coefficients @ coefficients / 2
        return value, basis.T @ (counts.T @ errors) + coefficients

    start, options = np.zeros(basis.shape[1]), {"maxiter": 100, "maxcor": 5}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x


def fit(choices: Sequence[Choice], slot: dict[str, float]) -> dict[str, float]:
    """A feature's weight is its own, plus a share of `slot`'s, plus a projection of its word."""
    vectors, table = word_vectors(), homographs.table()
    dimensions = len(vectors["the"])
    # Of two readings, the weights of one are enough.
    commonest = {readings[0].name for readings in table.values()}
    # Readings that differ in meaning, where the part of speech cannot decide.
    senses = [
        r.name for rs in table.values() for r in rs[1:] if r.verb == rs[0].verb or r.word == "tear"
    ]
    groups = ["verb l1", "verb r1", *(f"{s} {kind}" for s in senses for kind in VECTOR_SCALES)]
    vectoriser = DictVectorizer()
    counts = vectoriser.fit_transform(
        Counter(name for name in row if name.partition(" ")[0] not in commonest)
        for c in choices
        for row in c.rows
    )
    names = vectoriser.feature_names_
    own = sparse.diags([next(s for p, s in SCALES.items() if re.search(p, n)) for n in names])
    shared = sparse.csr_array([[slot.get(name, 0.0)] for name in names])
    projected = sparse.lil_array((len(names), len(groups) * dimensions))
    for row, name in enumerate(names):
        group, _, word = name.partition("=")
        if word in vectors and group in groups:
            at = groups.index(group) * dimensions
            projected[row, at : at + dimensions] = vectors[word] * VECTOR_SCALES[group.split()[1]]
    basis = sparse.hstack([own, shared, projected], format="csr")
    coefficients = softmax_regression(counts, basis, choices)

    weights: dict[str, float] = defaultdict(float)
    weights |= {name: weight * coefficients[len(names)] for name, weight in slot.items()}
    words, matrix = list(vectors), np.array(list(vectors.values()))
    for group, axis in zip(
        groups, coefficients[len(names) + 1 :].reshape(-1, dimensions), strict=True
    ):
        values = matrix @ axis * VECTOR_SCALES[group.split()[1]]
        kept = np.argsort(-abs(values))[: None if group.startswith("verb") else MAX_SIMILAR_WORDS]
        weights |= {f"{group}={words[i]}": weights[f"{group}={words[i]}"] + values[i] for i in kept}
    weights |= zip(names, basis @ coefficients, strict=True)
    return {name: weight for name, weight in weights.items() if abs(weight) >= MIN_WEIGHT}


@cache
def _written() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def parsed() -> dict[Labelled, Sentence]:
    english = English()
    return {e: english.analyse(e.text) for e in [*wikipedia(), *everyday(_written())]}


def trained(held_out_parts: Collection[int] = ()) -> tuple[Any, Any]:
    """The classifier, as `homographs.model` gives it."""
    held_out = {e for e in wikipedia() if part(e) in held_out_parts}
    training = {e: sentence for e, sentence in parsed().items() if e not in held_out}
    choices = [*(choice(sentence, e) for e, sentence in training.items()), *cues(_written())]
    weights = fit(choices, slot_weights([*training.values(), *treebank()]))
    hashes, first = np.unique(homographs.hashed(weights), return_index=True)
    return hashes, np.array(list(weights.values()), np.float16)[first]


def validate() -> None:
    weights = dict(zip(*trained([TEST_PART, *VALIDATION_PARTS]), strict=True))
    right = []
    for example in wikipedia():
        if part(example) in VALIDATION_PARTS:
            rows, wanted = choice(parsed()[example], example)
            scores = [sum(float(weights.get(h, 0)) for h in homographs.hashed(row)) for row in rows]
            right.append(np.argmax(scores) == wanted)
    print(f"{np.mean(right):.2%} of {len(right)}, with {len(weights)} weights")


def main() -> None:
    hashes, weights = trained()
    source = (
        "Wikipedia Homograph Data (Apache-2.0); UD English EWT (CC BY-SA 4.0); "
        "all-MiniLM-L6-v2's embeddings (Apache-2.0); model-written sentences"
    )
    Model("language", "en", source, {"hashes": hashes, "weights": weights}).save(homographs.PATH)


if __name__ == "__main__":
    if "--validate" in sys.argv:
        validate()
    else:
        main()
