"""pocketsphinx's US English model, read from its wheel and scored by matrix products.

A phone in context has three states, each a senone. A senone mixes the 128 Gaussians of its phone,
separately in each of three feature streams.
"""

import importlib.util
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from prosodyfe import Floats, PluginError

Ints = NDArray[np.integer]

STREAMS, GAUSSIANS, STATES = 3, 128, 3
BLOCK = 256  # Frames scored at once, so that the densities stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class Acoustics:
    phones: dict[str, int]  # Phone `p` out of context has senones `3 * p` to `3 * p + 2`.
    triphones: Ints  # [position in word, phone, left, right] to a row of `senones`.
    senones: Ints  # (rows, STATES)
    owners: Ints  # The phone of each senone.
    transitions: Floats  # (phones, STATES, 2): log probabilities of staying and of leaving.
    gaussians: Floats  # (phones, STREAMS, GAUSSIANS, 27): log density from (x², x, 1).
    weights: NDArray[np.uint8]  # (STREAMS, GAUSSIANS, senones), as quantised negative logs.

    def triphone(
        self, phone: int, left: int, right: int, first: bool = False, last: bool = False
    ) -> int:
        """The row of `senones` for a phone that may be the `first` or `last` of its word."""
        return self.triphones.item(first + 2 * last, phone, left, right)

    def score(self, features: Floats, senones: Ints) -> Floats:
        """Log likelihoods of shape (frames, senones), up to a constant."""
        ones = np.ones((*features.shape[:2], 1), np.float32)
        terms = np.concatenate([features**2, features, ones], axis=2).transpose(0, 2, 1)
        owners = self.owners[senones]
        weights = np.exp(self.weights[:, :, senones] * np.float32(-1024 * np.log(1.0001)))
        groups = [np.flatnonzero(owners == phone) for phone in range(len(self.phones))]
        mixers = [np.ascontiguousarray(weights[:, :, rows].transpose(0, 2, 1)) for rows in groups]
        scores = np.empty((features.shape[1], len(senones)), np.float32)
        for start in range(0, features.shape[1], BLOCK):
            block = np.ascontiguousarray(terms[:, :, start : start + BLOCK])
            part = np.empty((len(senones), block.shape[2]), np.float32)
            for gaussians, rows, mixer in zip(self.gaussians, groups, mixers, strict=True):
                density = gaussians @ block
                # The floor keeps clear of subnormal numbers, which are slow.
                np.exp(np.maximum(density, -60, out=density), out=density)
                part[rows] = np.log(mixer @ density).sum(axis=0)
            scores[start : start + BLOCK] = part.T
        return scores


@cache
def load() -> Acoustics:
    # Only the package's data is needed, so its native library is never loaded.
    spec = importlib.util.find_spec("pocketsphinx")
    if spec is None or spec.origin is None:
        raise PluginError("the aligner needs the pocketsphinx package: pip install pocketsphinx")
    folder = Path(spec.origin).parent / "model" / "en-us" / "en-us"
    phones, triphones, senones, owners = _definitions((folder / "mdef").read_bytes())

    def floats(name: str, *shape: int) -> Floats:
        """These files end with their array and a checksum."""
        count = len(phones) * int(np.prod(shape))
        content = (folder / name).read_bytes()[-4 * count - 4 : -4]
        return np.frombuffer(content, "<f4").reshape(-1, *shape)

    means, variances = (floats(name, STREAMS, GAUSSIANS, 13) for name in ("means", "variances"))
    # A few Gaussians collapsed onto digital silence in training.
    variances = np.where(variances < 0.01, np.float32(1e4), variances)
    # The offset centres the densities in the range of single precision.
    constant = 40 - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=3, keepdims=True)
    gaussians = np.concatenate([-0.5 / variances, means / variances, constant], axis=3)
    counts = floats("transition_matrices", STATES, STATES + 1)
    moves = np.stack([counts.diagonal(0, 1, 2), counts.diagonal(1, 1, 2)], axis=2)
    transitions = np.log(moves / moves.sum(axis=2, keepdims=True))
    weights = np.fromfile(folder / "sendump", np.uint8)[-STREAMS * GAUSSIANS * len(owners) :]
    weights = weights.reshape(STREAMS, GAUSSIANS, -1)
    return Acoustics(phones, triphones, senones, owners, transitions, gaussians, weights)


def _definitions(content: bytes) -> tuple[dict[str, int], Ints, Ints, Ints]:
    """Read a binary mdef file, whose header describes its layout."""
    at = 12 + int.from_bytes(content[8:12], "little")
    bases, count, _, _, tied, _, rows, _, tree, _ = np.frombuffer(content, "<i4", 10, at).tolist()
    names = content[at + 40 : at + 40 + 16 * bases].split(b"\0")[:bases]
    at = (at + 40 + sum(len(name) + 1 for name in names) + 3) // 4 * 4 + 8 * tree
    entries = np.frombuffer(content, [("row", "<i4"), ("", "<i4"), ("key", "u1", 4)], count, at)
    senones = np.frombuffer(content, "<i2", rows * STATES, at + entries.nbytes + 4)
    senones = senones.reshape(rows, STATES)
    position, phone, left, right = entries["key"][bases:].T
    found = entries["row"][bases:]
    # An unseen triphone falls back on another position in the word, then on the bare phone.
    triphones = np.empty((4, bases, bases, bases), np.int32)
    triphones[:] = np.arange(bases)[:, None, None]
    for other in (3, 2, 1, 0):
        here = position == other
        triphones[:, phone[here], left[here], right[here]] = found[here]
    triphones[position, phone, left, right] = found
    owners = np.arange(tied) // STATES
    owners[senones[found]] = phone[:, None]
    return {name.decode(): i for i, name in enumerate(names)}, triphones, senones, owners
