"""Train the bundled spaCy pipeline (tags, POS, lemmas, dependencies) on UD English EWT.

PROSODYFE_DATA=DIR python -m recipes.english_pipeline      # about 15 CPU minutes
"""

import gzip
import random
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import fix_random_seed
from thinc.api import Adam

from benchmarks import data
from prosodyfe_plugins.english.parser import BUNDLED

EPOCHS = 18
WIDTH = 96
BARE_SHARE = 0.12  # Transcripts come without case or punctuation, so some examples do too.

Rows = list[list[str]]


def read_conllu(path: Path) -> Iterator[Rows]:
    """Yield each sentence's token rows, with the last column reduced to the following space."""
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if not line.startswith("#")]
        joined: set[str] = set()
        for row in rows:
            if "-" in row[0]:
                first, last = map(int, row[0].split("-"))
                joined.update(map(str, range(first, last + ("SpaceAfter=No" in row[9]))))
        yield [
            [*row[:9], "" if row[0] in joined or "SpaceAfter=No" in row[9] else " "]
            for row in rows
            if row[0].isdigit()
        ]


def example(nlp: Language, rows: Rows, *, bare: bool = False) -> Example:
    """Pair the gold tree with spaCy's own tokens of the same text."""
    if bare:
        heads = {row[6] for row in rows} | {row[0] for row in rows if row[6] == "0"}
        rows = [
            [row[0], row[1].lower(), *row[2:9], " " if after[3] == "PUNCT" else row[9]]
            for row, after in zip(rows, [*rows[1:], rows[-1]], strict=True)
            if row[3] != "PUNCT" or row[0] in heads
        ]
    index = {row[0]: i for i, row in enumerate(rows)}
    gold = Doc(
        nlp.vocab,
        words=[row[1] for row in rows],
        spaces=[bool(row[9]) for row in rows],
        lemmas=[row[2].lower() if bare else row[2] for row in rows],
        pos=[row[3] for row in rows],
        tags=[row[4] for row in rows],
        heads=[index.get(row[6], i) for i, row in enumerate(rows)],
        deps=["ROOT" if row[7] == "root" else row[7] for row in rows],
    )
    return Example(nlp.make_doc(gold.text), gold)


def blank_pipeline() -> Language:
    """Four heads over one shared encoder, so that a sentence is encoded once."""
    nlp = spacy.blank("en")
    embed = {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": WIDTH,
        "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
        "rows": [6000, 500, 2500, 500],
        "include_static_vectors": False,
    }
    encode = {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": WIDTH,
        "depth": 4,
        "window_size": 1,
        "maxout_pieces": 3,
    }
    encoder = {"@architectures": "spacy.Tok2Vec.v2", "embed": embed, "encode": encode}
    nlp.add_pipe("tok2vec", config={"model": encoder})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH, "upstream": "*"}
    for name in ("tagger", "morphologizer", "trainable_lemmatizer", "parser"):
        nlp.add_pipe(name, config={"model": {"tok2vec": listener}})
    return nlp


def main() -> None:
    fix_random_seed(0)
    folder = data("en/ud-ewt")
    nlp = blank_pipeline()
    trees = list(read_conllu(folder / "train.conllu.gz"))
    plain = [example(nlp, rows) for rows in trees]
    bare = [example(nlp, rows, bare=True) for rows in trees]
    dev = [example(nlp, rows) for rows in read_conllu(folder / "dev.conllu.gz")]
    nlp.initialize(lambda: plain)
    optimizer = Adam(0.001, L2=0.01, grad_clip=1.0)
    nlp.meta.update(name="prosodyfe_ewt", version="1.0.0", license="CC BY-SA 4.0")
    nlp.meta["spacy_version"] = ">=3.8.0,<3.9.0"
    best = 0.0
    for epoch in range(EPOCHS):
        optimizer.learn_rate = 0.002 * (1 - epoch / EPOCHS)
        examples = [
            b if random.random() < BARE_SHARE else p for p, b in zip(plain, bare, strict=True)
        ]
        random.shuffle(examples)
        for batch in minibatch_by_words(examples, size=600):
            nlp.update(batch, drop=0.15, sgd=optimizer)
        scores = nlp.evaluate(dev)
        print(f"epoch {epoch}: dev POS {scores['pos_acc']:.4f}, UAS {scores['dep_uas']:.4f}")
        if scores["pos_acc"] + scores["dep_uas"] > best:
            best = scores["pos_acc"] + scores["dep_uas"]
            nlp.to_disk(BUNDLED)


if __name__ == "__main__":
    main()
