"""Pretrained WordPiece embeddings, which carry what a few labels teach over to similar words."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from prosodyfe import Model, Sentence
from prosodyfe_plugins.focus.lexical.network import Array

BUNDLED = Path(__file__).with_name("vectors.npz")

DIMENSIONS = 128  # Tuned on development data.
QUANTISATION_STEP = 0.125  # Coarse steps keep the file small.
MAX_PIECE_LETTERS = 18


def vectors(sentence: Sentence, dimensions: int) -> Array:
    """A row for each word. A model that takes no dimensions does not load the table."""
    if not dimensions:
        return np.zeros((len(sentence.words), 0), np.float32)
    return np.array([_vector(word.text)[:dimensions] for word in sentence.words])


@cache
def _table() -> tuple[dict[str, int], Array]:
    data = Model.load(BUNDLED).data
    return {piece: row for row, piece in enumerate(data["pieces"].split())}, data["vectors"]


@lru_cache(maxsize=8192)
def _vector(text: str) -> Array:
    """The mean over the word's pieces, each the longest that fits, as in WordPiece."""
    pieces, table = _table()
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", "'"))
    rows = []
    for run in re.findall("[a-z0-9]+", plain.encode("ascii", "ignore").decode()):
        prefix, start = "", 0
        while start < len(run):
            ends = range(min(start + MAX_PIECE_LETTERS, len(run)), start, -1)
            end = next(end for end in ends if prefix + run[start:end] in pieces)
            rows.append(pieces[prefix + run[start:end]])
            prefix, start = "##", end
    total: Array = table[rows].sum(axis=0, dtype=np.float32)
    return total * np.float32(QUANTISATION_STEP / max(len(rows), 1))
