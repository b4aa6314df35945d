"""Reduce WordNet 3.0, read through NLTK, to the table that the focus predictor bundles.

python -m recipes.wordnet [DIR]      # DIR holds data.noun; Debian's wordnet-base by default
"""

import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import nltk
import numpy as np
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from prosodyfe import Model
from prosodyfe_plugins.focus.wordnet import BUNDLED

MAX_SENSES = {"n": 6, "v": 3, "a": 3, "r": 2}  # Set by hand: rarer ones mostly mislead.
MAX_LETTERS = 18  # Every key is padded to this.
SUPERSENSES = 45


class Reader(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """NLTK would download its own WordNet, to map other languages onto this one."""


def tabulate(wordnet: Reader, folder: Path) -> dict[str, np.ndarray]:
    def usable(word: str) -> bool:
        return word.isascii() and "_" not in word and len(word) <= MAX_LETTERS

    senses = {word: [] for word in wordnet.all_lemma_names() if usable(word)}
    counts = dict.fromkeys(senses, 0)
    for word, found in senses.items():
        for pos, limit in MAX_SENSES.items():
            found += [lemma.synset() for lemma in wordnet.lemmas(word, pos)[:limit]]
    for line in (folder / "cntlist.rev").read_text().splitlines():
        key, _, count = line.split()
        if (word := key.split("%")[0]) in counts:
            counts[word] += int(count)
    bases = {
        form: base
        for name in ("adv", "adj", "noun", "verb")
        for form, base, *_ in map(str.split, (folder / f"{name}.exc").read_text().splitlines())
        if usable(form) and base in senses
    }
    words = sorted({*senses, *bases})
    word_ids = {word: i for i, word in enumerate(words)}
    synsets = sorted(wordnet.all_synsets(), key=lambda s: (s.lexname(), s.offset()))
    ids = {synset: i for i, synset in enumerate(synsets)}

    def parent(synset) -> int:
        above = synset.hypernyms() + synset.instance_hypernyms()
        above = synset.similar_tos() if synset.pos() == "s" else above
        return min((ids[s] for s in above), default=-1)

    def other_parent(synset) -> int:
        """A second hypernym, or the last word of a compound: an "edible fruit" is a fruit."""
        above = sorted(ids[s] for s in synset.hypernyms())[1:]
        *modifiers, head = synset.lemma_names()[0].split("_")
        if modifiers and synset.pos() == "n" and len(modifiers) == 1 and head.islower():
            above += [ids[s] for s in wordnet.synsets(head, "n")[:1]]
        return next(iter(above), -1)

    def antonym(synset) -> int:
        return next((ids[a.synset()] for lemma in synset.lemmas() for a in lemma.antonyms()), -1)

    return {
        "words": np.array(words, f"S{MAX_LETTERS}"),
        "bases": np.array([word_ids.get(bases.get(w), -1) for w in words], np.int32),
        "counts": np.array([counts.get(w, 0) for w in words], np.uint16),
        "sense_counts": np.array([len(senses.get(w, ())) for w in words], np.uint8),
        "senses": np.array([ids[s] for w in words for s in senses.get(w, ())], np.int32),
        "supersenses": np.array([int(s.lexname()) for s in synsets], np.uint8),
        "parents": np.array([parent(s) for s in synsets], np.int32),
        "other_parents": np.array([other_parent(s) for s in synsets], np.int32),
        "antonyms": np.array([antonym(s) for s in synsets], np.int32),
    }


def main(source: str = "/usr/share/wordnet") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch) / "wordnet"))
        # Debian leaves out the supersenses' names, and the table needs only their numbers.
        (folder / "lexnames").write_text("".join(f"{i} {i:02} 0\n" for i in range(SUPERSENSES)))
        nltk.data.path.append(scratch)
        with warnings.catch_warnings(action="ignore"):  # That other languages are missing.
            table = tabulate(Reader(str(folder), None), folder)
        lines = (folder / "data.adv").read_text().splitlines()
    licence = " ".join(word for line in lines if line[0] == " " for word in line.split()[1:])
    Model("lexicon", "svm", "WordNet 3.0", {"licence": licence, **table}).save(BUNDLED)


if __name__ == "__main__":
    main(*sys.argv[1:])
