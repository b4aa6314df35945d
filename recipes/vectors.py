"""Reduce all-MiniLM-L6-v2's input embeddings to the word vectors that the focus predictor bundles.

python -m recipes.vectors      # needs huggingface-hub and safetensors; downloads 90 MB

Models are trained on this table: if it changes, raise FEATURES_VERSION.
"""

import re
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from prosodyfe import Model
from prosodyfe_plugins.focus.lexical.vectors import (
    BUNDLED,
    DIMENSIONS,
    MAX_PIECE_LETTERS,
    QUANTISATION_STEP,
)

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
STANDARD_DEVIATION = 0.45  # Set by hand: it weighs the vectors against the other features.


def main() -> None:
    pieces = Path(hf_hub_download(SOURCE, "vocab.txt")).read_text("utf-8").split("\n")
    weights = load_file(hf_hub_download(SOURCE, "model.safetensors"))
    rows = [
        i
        for i, p in enumerate(pieces)
        if re.fullmatch(f"(##)?[a-z0-9]{{1,{MAX_PIECE_LETTERS}}}", p)
    ]
    table = weights["embeddings.word_embeddings.weight"][rows].astype(np.float64)
    table -= table.mean(axis=0)
    axes = np.linalg.eigh(table.T @ table).eigenvectors[:, ::-1][:, :DIMENSIONS]
    table = table @ (axes * np.sign(axes[0]))  # An axis's sign would depend on the machine.
    data = {
        "pieces": " ".join(pieces[row] for row in rows),
        "vectors": np.rint(table * STANDARD_DEVIATION / table.std() / QUANTISATION_STEP).astype(
            np.int8
        ),
    }
    note = f"{SOURCE} (Apache-2.0): its input embeddings, reduced by PCA and rounded"
    Model("lexicon", "svm", note, data).save(BUNDLED)


if __name__ == "__main__":
    main()
