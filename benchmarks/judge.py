"""The prominence model of Morrison et al. (2024), trained on listeners' labels, as a judge.

Its weights are read from the `emphases` wheel (MIT), which needs none of its dependencies here:

    pip install --no-deps emphases==0.0.2

The network is run in NumPy: convolutions over log mel frames, a sum over each word, and
convolutions over the words. As in its own alignments, a silence counts as a word.
"""

import functools
import importlib.metadata

import librosa
import numpy as np

from prosodyfe import Audio, Floats

RATE_HZ, HOP, WINDOW = 16_000, 160, 1024


@functools.cache
def _weights() -> dict[str, Floats]:
    import torch

    wheel = importlib.metadata.distribution("emphases")
    path = wheel.locate_file("emphases/assets/checkpoints/checkpoint.pt")
    state = torch.load(str(path), map_location="cpu", weights_only=True)["model"]
    return {name: tensor.numpy() for name, tensor in state.items()}


@functools.cache
def _mel_basis() -> Floats:
    return librosa.filters.mel(sr=RATE_HZ, n_fft=WINDOW, n_mels=80)


def _convolve(values: Floats, name: str) -> Floats:
    weight, padded = _weights()[f"{name}.weight"], np.pad(values, ((0, 0), (1, 1)))
    taps = (weight[:, :, tap].copy() @ padded[:, tap : tap + values.shape[1]] for tap in range(3))
    return sum(taps) + _weights()[f"{name}.bias"][:, None]


def _stack(values: Floats, name: str) -> Floats:
    for layer in range(0, 12, 2):
        values = np.maximum(_convolve(values, f"{name}.{layer}"), 0)
    return values


def prominence(audio: Audio, words_s: Floats) -> Floats:
    """Each word's prominence, from 0 to 1."""
    samples = np.pad(audio.mono(RATE_HZ), (WINDOW - HOP) // 2, mode="reflect").astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
    spectrum = np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))
    mels = np.log(np.maximum(_mel_basis() @ np.sqrt(np.abs(spectrum.T) ** 2 + 1e-6), 1e-5))
    encoded = _stack(_convolve(mels, "input_layer"), "frame_encoder")
    inner = np.round(np.ravel(words_s) * RATE_HZ / HOP).astype(int)
    edges = np.clip([0, *inner, len(frames)], 0, len(frames))
    is_word = np.arange(len(edges) - 1) % 2 == 1
    kept = np.flatnonzero(is_word | (np.diff(edges) > 2))
    sums = np.stack([encoded[:, edges[at] : edges[at + 1]].sum(axis=1) for at in kept], axis=1)
    logits = _convolve(_stack(sums, "word_decoder"), "output_layer")[0]
    return 1 / (1 + np.exp(-logits[is_word[kept]]))
