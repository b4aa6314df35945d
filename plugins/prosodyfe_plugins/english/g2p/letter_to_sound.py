"""Neural letter-to-sound: the G2P model for out-of-vocabulary (OOV) words.

An autoregressive multilayer perceptron with ReLUs, decoded by beam search. It reads a word from its
end, since suffixes decide lexical stress. From a window of letters and the outputs so far, it
predicts each letter's zero to two phones.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from prosodyfe import Model

PATH = Path(__file__).parent / "letters.npz"
ALPHABET = " 'abcdefghijklmnopqrstuvwxyz"
# Set by hand. The first two fix the input layer, so changing them means training again.
CONTEXT_LETTERS = 6  # On each side.
HISTORY = 4  # Earlier outputs seen.
BEAM_WIDTH = 4  # Small, since it runs for every OOV word.
STRESS_STATES = 8  # Whether primary stress is placed, by the vowels so far (0 to 3 or more).
LETTER_INPUTS = (2 * CONTEXT_LETTERS + 1) * len(ALPHABET)


def letter_features(word: str) -> NDArray[np.intp]:
    """The active letter inputs, one row a letter, last letter first."""
    codes = np.array(
        [
            ALPHABET.index(letter)
            for letter in " " * CONTEXT_LETTERS + word[::-1] + " " * CONTEXT_LETTERS
        ]
    )
    rows = np.lib.stride_tricks.sliding_window_view(codes, 2 * CONTEXT_LETTERS + 1)
    return rows + np.arange(2 * CONTEXT_LETTERS + 1) * len(ALPHABET)


def history_features(chosen: tuple[int, ...], sounds: list[str]) -> list[int]:
    """The active inputs for the sounds chosen so far. Sound 0 is epsilon: no phone."""
    said = "".join(sounds[index] for index in chosen)
    state = min(sum(map(said.count, "012")), 3) + 4 * ("1" in said)
    recent = ((0,) * HISTORY + chosen)[-HISTORY:]
    first = LETTER_INPUTS + STRESS_STATES
    return [
        LETTER_INPUTS + state,
        *(first + i * len(sounds) + index for i, index in enumerate(recent)),
    ]


@cache
def _network() -> tuple[list[str], list[NDArray[np.float32]]]:
    data = Model.load(PATH).data
    names = ("input", "input_bias", "hidden", "hidden_bias", "output", "output_bias")
    return data["sounds"], [data[name].astype(np.float32) for name in names]


def predict(word: str) -> list[str]:
    """ARPAbet phones with stress digits, for a word in `ALPHABET`."""
    sounds, (inputs, input_bias, hidden, hidden_bias, output, output_bias) = _network()
    beam: list[tuple[int, ...]] = [()]
    scores = np.zeros(1)
    for seen in inputs[letter_features(word)].sum(axis=1) + input_bias:
        layer = np.maximum(
            seen + inputs[[history_features(path, sounds) for path in beam]].sum(axis=1), 0
        )
        logits = np.maximum(layer @ hidden + hidden_bias, 0) @ output + output_bias
        logits -= logits.max(axis=1, keepdims=True)
        totals = (logits + (scores - np.log(np.exp(logits).sum(axis=1)))[:, None]).ravel()
        best = np.argsort(-totals)[:BEAM_WIDTH]
        beam = [(*beam[i // len(sounds)], i % len(sounds)) for i in best.tolist()]
        scores = totals[best]
    readings = [" ".join(sounds[index] for index in reversed(path)) for path in beam]
    return next((phones for phones in readings if "1" in phones), readings[0]).split()
