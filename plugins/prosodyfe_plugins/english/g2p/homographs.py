"""Homograph disambiguation by a maximum-entropy classifier (Gorman, Mazovetskiy & Nikolaev 2018).

Here all the homographs also share weights for "this is the verb", so that a reading with few
examples or none learns from the others. recipes/english_homographs.py fits the weights.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prosodyfe import Model, Sentence, Word

PATH = Path(__file__).with_name("homographs.npz")
MAX_CONTEXT_WORDS = 20  # On each side. Set by hand, to bound the cost of a word.
_FINITE = ("VBD", "VBP", "VBZ", "MD")
_NOMINAL = ("ADJ", "NOUN", "NUM", "PROPN")


class Reading(NamedTuple):
    name: str  # The word, and after "_" a label. Where Gorman et al. have one, it is theirs.
    verb: bool
    takes_s: bool  # It has a regular form in -s that the table does not list.
    phones: str

    @property
    def word(self) -> str:
        return self.name.partition("_")[0]


@cache
def table() -> dict[str, list[Reading]]:
    """Each homograph's readings, the commonest first."""
    found: dict[str, list[Reading]] = {}
    for line in PATH.with_suffix(".tsv").read_text("utf-8").splitlines()[1:]:
        name, verb, takes_s, phones = line.split("\t")
        reading = Reading(name, verb == "1", takes_s == "1", phones)
        found.setdefault(reading.word, []).append(reading)
    return found


def readings(word: str) -> list[Reading]:
    """Those of a lower-case word, or of its stem if it ends in -s."""
    if word in table() or not word.endswith("s"):
        return table().get(word, [])
    stem = re.sub("(?<=s[sh])es$|s$", "", word)
    return [reading for reading in table().get(stem, []) if reading.takes_s]


def choose(sentence: Sentence, index: int, candidates: Sequence[Reading]) -> Reading:
    """The likeliest reading of a word, or of a part of it."""
    hashes, weights = model()
    scores = []
    for row in features(sentence, index, candidates):
        wanted = hashed(row)
        at = np.searchsorted(hashes, wanted) % len(hashes)
        scores.append(weights[at[hashes[at] == wanted]].sum(dtype=np.float32))
    return candidates[int(np.argmax(scores))]


@cache
def model() -> tuple[NDArray[np.uint32], NDArray[np.float16]]:
    """The sorted hashes of the features' names, and their weights."""
    data = Model.load(PATH).data
    return data["hashes"], data["weights"]


def hashed(names: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.uint32)


def features(sentence: Sentence, index: int, candidates: Sequence[Reading]) -> list[list[str]]:
    """For each reading, the names of the weights that add up to its score."""
    slot, grammar = slot_features(sentence, index), _grammar(sentence, index)
    topic, clause = _topic(sentence, index), _clause(sentence, index)
    rows = []
    for reading in candidates:
        row = [f"{reading.name} {name}" for name in ("bias", *slot, *grammar, *topic)]
        if reading.verb:
            row += [f"verb {name}" for name in ("bias", *slot, *grammar, *clause)]
        rows.append(row)
    return rows


def slot_features(sentence: Sentence, index: int) -> list[str]:
    """The words and tags around a word. Punctuation counts as a word."""
    gaps = sentence.gaps
    sides: list[list[tuple[str, str]]] = []
    for step in -1, 1:
        side = []
        for i in range(index + step, index + 4 * step, step):
            if not -1 <= i <= len(gaps):
                break
            if mark := (gaps[i - (step > 0)].strip()[:1] if i >= 0 else ""):
                side.append((mark, mark))
            if 0 <= i < len(gaps):
                side.append((_key(sentence.words[i].text), sentence.words[i].tag))
        sides.append([*side, *[("^", "^")] * 3])
    ((l1, lt1), (l2, lt2), (_, lt3), *_), ((r1, rt1), (r2, rt2), *_) = sides
    s = "s" * _ends_in_s(sentence.words[index])
    return [
        *(f"l1={l1}", f"l2={l2}", f"r1={r1}", f"r2={r2}", f"l2l1={l2} {l1}", f"r1r2={r1} {r2}"),
        *(f"l1r1={l1} {r1}", f"l1rt1={l1} {rt1}", f"lt2l1={lt2} {l1}", f"l2lt1={l2} {lt1}"),
        *(f"lt1{s}={lt1}", f"rt1{s}={rt1}", f"lt2lt1{s}={lt2} {lt1}", f"rt1rt2={rt1} {rt2}"),
        *(f"lt1rt1{s}={lt1} {rt1}", f"lt3={lt3} {lt2} {lt1}", f"l1{s}.={l1}", f"le={l1[-3:]}"),
        *(f"re={r1[-3:]}", f"lt1r1={lt1} {r1}"),
    ]


def _clause(sentence: Sentence, index: int) -> list[str]:
    """Whether the clause has room for a verb here. The word's own tag, often wrong, is not used."""
    words, gaps = sentence.words, sentence.gaps
    left = list(takewhile(lambda i: gaps[i].isspace(), range(index - 1, -1, -1)))
    right = list(takewhile(lambda i: gaps[i - 1].isspace(), range(index + 1, len(words))))
    before, after = ([words[i] for i in side[:MAX_CONTEXT_WORDS]] for side in (left, right))
    finite = [
        any(w.tag in _FINITE for w in takewhile(_is_in_clause, side))
        for side in (before, takewhile(lambda w: w.pos != "CCONJ", after))
    ]
    edge = Word("^", 0, "^", (), "^", "^")
    previous, s = next(iter(before), edge), _ends_in_s(words[index])
    past_adverbs = next((w for w in before if w.pos != "ADV"), edge)
    opener, closer = (
        next((w for w in side if w.pos not in _NOMINAL), edge) for side in (before, after)
    )
    nouns_after = len(list(takewhile(lambda w: w.pos in _NOMINAL, after[:2])))
    found = [
        *(f"finite={finite}", f"finite={finite} {previous.tag} {s}"),
        f"agree={s} {_ends_in_s(previous)} {previous.pos} {any(finite)}",
        *(f"adverbs={_key(past_adverbs.text)}", f"adverbstag={past_adverbs.tag}"),
        *(f"opener={opener.tag} {opener is previous} {s}", f"closer={closer.tag} {nouns_after}"),
    ]
    if past_adverbs is edge or past_adverbs.pos == "CCONJ":
        verbs = [w.tag for w in words[:index] if w.pos in ("VERB", "AUX")]
        found.append(f"conjunct={verbs[-1:]} {s}")
    return found


def _is_in_clause(word: Word) -> bool:
    return word.pos != "SCONJ" and not word.tag.startswith("W")


def _ends_in_s(word: Word) -> bool:
    return bool(re.search("[^s]s$", word.text))


def _grammar(sentence: Sentence, index: int) -> list[str]:
    """What the parser made of the word, and how it is written."""
    words = sentence.words
    word = words[index]
    case = "lower" if word.text.islower() else "capital" if index else "first"
    found = [f"tag={word.tag}", f"pos={word.pos}", f"dep={word.dep}", f"case={case}"]
    found += [f"tagpos={word.tag} {word.pos}", f"posdep={word.pos} {word.dep}"]
    found += [f"form={_key(word.text)}", f"casepos={case} {word.pos}"]
    if word.head >= 0:
        head = words[word.head]
        found += [f"head={word.dep} {head.lemma}", f"headtag={word.dep} {head.tag}"]
    for other in words:
        if other.head == index:
            found += [f"child={other.dep}", f"child={other.dep} {other.lemma}"]
    verbs = [w.tag for w in words if w is not word and w.tag in _FINITE]
    found += [f"tense={tag}" for tag in set(verbs) or ["none"]]
    # The parser often misses an auxiliary that its subject follows: "Have you read it?"
    before = " ".join(_key(w.text) for w in words[max(0, index - 3) : index])
    if re.search(r"(?:\b(?:have|has|had)(?:n't)?|'ve)(?! to\b)(?: |$)(?!.*\bto$)", before):
        found.append("tag=perfect")
    earlier = any(w.pos in ("VERB", "AUX") for w in words[:index])
    return [*found, f"clause={earlier} {bool(verbs)} {word.pos}"]


def _topic(sentence: Sentence, index: int) -> list[str]:
    """The bag of words around it, and those that are nearest."""
    start = max(0, index - MAX_CONTEXT_WORDS)
    found = []
    for i, word in enumerate(sentence.words[start : index + MAX_CONTEXT_WORDS + 1], start):
        if i != index and word.is_content:
            found.append(f"bag={_key(word.text)}")
            if abs(i - index) <= 3:
                found.append(f"near={_key(word.text)}")
    return found


def _key(text: str) -> str:
    return re.sub(r"\d", "0", text.lower().replace("’", "'"))
