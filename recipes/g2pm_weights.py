"""g2pM's network as arrays. Its files are pickles, so they are scanned and never loaded."""

import pickletools
from importlib.metadata import distribution
from typing import Any

import numpy as np


def _constants(name: str) -> list[Any]:
    """The strings and bytes in one of its files, in order."""
    content = distribution("g2pM").locate_file(f"g2pM/{name}.pkl").read_bytes()
    kinds = ("BINUNICODE", "BINBYTES", "SHORT_BINBYTES")
    return [value for opcode, value, _ in pickletools.genops(content) if opcode.name in kinds]


def weights() -> dict[str, Any]:
    """The data of `g2pm.Network`."""
    arrays, name = {}, ""
    for value in _constants("np_ckpt"):
        if isinstance(value, str) and "." in value:
            name = value
        elif isinstance(value, bytes) and len(value) > 1:
            arrays[name] = np.frombuffer(value, "<f4")

    def lstm(part: str) -> np.ndarray:
        pair = np.stack([arrays[f"lstm.{part}_l0{way}"] for way in ("", "_reverse")])
        return pair.reshape(2, len(arrays["lstm.bias_ih_l0"]), -1).transpose(0, 2, 1)

    def dense(layer: int) -> np.ndarray:
        bias = arrays[f"logit_layer.{layer}.bias"]
        return np.vstack([arrays[f"logit_layer.{layer}.weight"].reshape(len(bias), -1).T, bias])

    vocabulary = _constants("char2idx")
    embeddings = arrays["embedding.weight"].reshape(len(vocabulary), -1)
    scale = np.abs(embeddings).max() / np.float32(127)
    return {
        "characters": "".join(vocabulary[4:]),  # After padding, unknown, start and end.
        "classes": " ".join(_constants("class2idx")).replace("u:", "v"),
        "embeddings": np.round(embeddings / scale).astype(np.int8),
        "embedding_scale": np.array([scale]),
        "lstm_input": lstm("weight_ih"),
        "lstm_recurrent": lstm("weight_hh"),
        "lstm_bias": lstm("bias_ih") + lstm("bias_hh"),
        "hidden": dense(0),
        "output": dense(2),
    }
