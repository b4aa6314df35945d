"""The network of g2pM (Park and Lee 2020): a bidirectional LSTM over a sentence's characters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prosodyfe import Floats

_UNKNOWN, _START, _END = 1, 2, 3  # Rows of the embeddings.


class Network:
    """The LSTM's arrays have the forward direction first, and its gates in PyTorch's order."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._rows = {char: row for row, char in enumerate(data["characters"], _END + 1)}
        self._columns = {reading: i for i, reading in enumerate(data["classes"].split())}
        self._embeddings = data["embeddings"] * data["embedding_scale"]
        self._input, self._recurrent, self._bias = (
            data[f"lstm_{name}"] for name in ("input", "recurrent", "bias")
        )
        self._hidden, self._output = data["hidden"], data["output"]  # The last row is the bias.

    def logits(self, text: str) -> Floats:
        """A row for each character, and a column for each reading."""
        rows = np.array([_START, *(self._rows.get(char, _UNKNOWN) for char in text), _END])
        inputs = self._embeddings[np.stack([rows, rows[::-1]])] @ self._input + self._bias
        size = self._recurrent.shape[1]
        state, cell = np.zeros((2, 2, 1, size), np.float32)
        states = np.empty((2, len(rows), size), np.float32)
        for step in range(len(rows)):
            summed = inputs[:, step : step + 1] + state @ self._recurrent
            gates = 0.5 + 0.5 * np.tanh(0.5 * summed)
            update = np.tanh(summed[..., 2 * size : 3 * size])
            cell = gates[..., size : 2 * size] * cell + gates[..., :size] * update
            states[:, step : step + 1] = state = gates[..., 3 * size :] * np.tanh(cell)
        both = np.hstack([states[0], states[1, ::-1]])[1:-1]
        hidden = np.maximum(both @ self._hidden[:-1] + self._hidden[-1], 0)
        logits: Floats = hidden @ self._output[:-1] + self._output[-1]
        return logits

    def margins(self, logits: Floats, readings: Sequence[str]) -> list[float]:
        """How far each reading's logit is below the best of them; infinite if it has none."""
        found = [
            float(logits[self._columns[r]]) if r in self._columns else -np.inf for r in readings
        ]
        best = max(found)
        return [best - logit if logit < best else 0.0 for logit in found]
