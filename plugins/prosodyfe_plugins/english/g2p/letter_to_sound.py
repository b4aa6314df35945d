"""Letter-to-sound for words that no dictionary has.

A small network reads a word from its end, since suffixes decide stress. For each letter it sees
the letters around it and the sounds already chosen, and picks that letter's zero to two phones.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from prosodyfe import Model

PATH = Path(__file__).parent / "letters.npz"
ALPHABET = " 'abcdefghijklmnopqrstuvwxyz"
REACH = 6  # Letters seen on each side; chosen.
HISTORY = 4  # Earlier choices seen; chosen.
BEAM = 4  # Chosen.
STATES = 8  # Whether the main stress is placed, by the vowels so far (0 to 3 or more).
WINDOW = (2 * REACH + 1) * len(ALPHABET)


def windows(word: str) -> NDArray[np.intp]:
    """The active letter inputs, one row a letter, last letter first."""
    codes = np.array([ALPHABET.index(letter) for letter in " " * REACH + word[::-1] + " " * REACH])
    rows = np.lib.stride_tricks.sliding_window_view(codes, 2 * REACH + 1)
    return rows + np.arange(2 * REACH + 1) * len(ALPHABET)


def memory(chosen: tuple[int, ...], sounds: list[str]) -> list[int]:
    """The active inputs for the sounds chosen so far. Sound 0 is silence."""
    said = "".join(sounds[index] for index in chosen)
    state = min(sum(map(said.count, "012")), 3) + 4 * ("1" in said)
    recent = ((0,) * HISTORY + chosen)[-HISTORY:]
    first = WINDOW + STATES
    return [WINDOW + state, *(first + i * len(sounds) + index for i, index in enumerate(recent))]


@cache
def _network() -> tuple[list[str], list[NDArray[np.float32]]]:
    data = Model.load(PATH).data
    names = ("input", "input_bias", "hidden", "hidden_bias", "output", "output_bias")
    return data["sounds"], [data[name].astype(np.float32) for name in names]


def guess(word: str) -> list[str]:
    """ARPAbet phones with stress digits, for a word in `ALPHABET`."""
    sounds, (inputs, input_bias, hidden, hidden_bias, output, output_bias) = _network()
    beam: list[tuple[int, ...]] = [()]
    scores = np.zeros(1)
    for seen in inputs[windows(word)].sum(axis=1) + input_bias:
        layer = np.maximum(seen + inputs[[memory(path, sounds) for path in beam]].sum(axis=1), 0)
        logits = np.maximum(layer @ hidden + hidden_bias, 0) @ output + output_bias
        logits -= logits.max(axis=1, keepdims=True)
        totals = (logits + (scores - np.log(np.exp(logits).sum(axis=1)))[:, None]).ravel()
        best = np.argsort(-totals)[:BEAM]
        beam = [(*beam[i // len(sounds)], i % len(sounds)) for i in best.tolist()]
        scores = totals[best]
    readings = [" ".join(sounds[index] for index in reversed(path)) for path in beam]
    return next((phones for phones in readings if "1" in phones), readings[0]).split()
