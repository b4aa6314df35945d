"""Rebuild the Cantonese lexicon and polyphone ranker: `python -m recipes.yue_lexicon`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import ToJyutping

from benchmarks.chinese_data import Labelled, Tagged, hkcancor
from prosodyfe import Model
from prosodyfe_plugins.chinese.cantonese import LEXICON, Cantonese
from prosodyfe_plugins.chinese.language import HAN
from prosodyfe_plugins.chinese.mandarin import Mandarin
from recipes import polyphones

# Set by hand.
PENALTY = 2.0
EVERYDAY_WEIGHT = 4
MIN_COUNT = 4  # Of a reading that ToJyutping missed, for the ranker to learn it.
SOURCES = "HKCanCor (Luke and Wong, CC BY 4.0); model-labelled sentences"
# The corpus prefers a variant of these, or writes them for another word, as 喇 for 啦.
_LEFT_ALONE = frozenset("测粒啱嗱噏黏黑刻克柠拧弥五名哎哦吔呃诶嗯来零吗艾喇呀㗎下哗额纽")
_RESPELT = {("重", "zung6"): "仲"}


def _words(sentences: Iterable[Tagged]) -> dict[str, Any]:
    simplify = Mandarin().simplify
    tags = defaultdict(Counter)
    for sentence in sentences:
        for word, tag, _ in sentence:
            if re.fullmatch(f"[{HAN}]+", word):
                tags[simplify(word)][tag] += 1
    words = sorted(tags)
    columns = {
        "words": words,
        "counts": [tags[word].total() for word in words],
        "tags": [tags[word].most_common(1)[0][0] for word in words],
    }
    return {name: np.array(column) for name, column in columns.items()}


def _labelled(sentences: Iterable[Tagged]) -> Iterator[Labelled]:
    for sentence in sentences:
        text, labels = "", {}
        for word, _, readings in sentence:
            if re.fullmatch(f"[{HAN}]{{{len(readings)}}}", word):
                labels |= dict(enumerate(readings, len(text)))
                word = "".join(_RESPELT.get(p, p[0]) for p in zip(word, readings, strict=True))
            text += word if re.match(f"[{HAN}]", word) else "，"  # English would only be slow.
        yield text, labels


def build(sentences: Sequence[Tagged]) -> Model:
    data = _words(sentences) | {"readings": {}, "weights": {}}
    language = polyphones.opened(Cantonese, Model("language", "yue", SOURCES, data))
    labelled = [(*pair, 1) for pair in _labelled(sentences)]
    labelled += [(*pair, EVERYDAY_WEIGHT) for pair in polyphones.everyday("yue")]
    read, missed = [], defaultdict(Counter)
    for text, labels, weight in labelled:
        tokens = language.tokens(text)
        found = language.look_up(tokens)
        read.append((tokens, found, labels, weight))
        for token, readings in zip(tokens, found, strict=True):
            for at, (char, ours) in enumerate(
                zip(token.simplified, readings, strict=True), token.offset
            ):
                if labels.get(at, ours) != ours and char not in _LEFT_ALONE:
                    usual, *others = ToJyutping.get_jyutping_candidates(text[at])[0][1] or [""]
                    if ours == usual and labels[at] in others:
                        missed[char, usual][labels[at]] += weight
    for (char, usual), counts in sorted(missed.items(), key=lambda pair: pair[1].total()):
        if others := sorted(reading for reading, count in counts.items() if count >= MIN_COUNT):
            data["readings"][char] = [usual, *others]
    language = polyphones.opened(Cantonese, Model("language", "yue", SOURCES, data))
    examples = [
        (polyphone, labels.get(tokens[polyphone.token].offset + polyphone.position, ""), weight)
        for tokens, found, labels, weight in read
        for polyphone in language.polyphones(tokens, found)
    ]
    return Model("language", "yue", SOURCES, data | {"weights": polyphones.fit(examples, PENALTY)})


if __name__ == "__main__":
    build([sentence for recording in hkcancor() for sentence in recording]).save(LEXICON)
