"""Rebuild the Cantonese lexicon from HKCanCor: `python -m recipes.yue_lexicon`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from benchmarks.chinese_data import Tagged, hkcancor
from prosodyfe import Model
from prosodyfe_plugins.chinese.cantonese import LEXICON
from prosodyfe_plugins.chinese.language import HAN
from prosodyfe_plugins.chinese.mandarin import Mandarin


def build(sentences: Iterable[Tagged]) -> Model:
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
    arrays = {name: np.array(column) for name, column in columns.items()}
    return Model("language", "yue", "HKCanCor (Luke and Wong, CC BY 4.0)", arrays)


if __name__ == "__main__":
    build(sentence for recording in hkcancor() for sentence in recording).save(LEXICON)
