"""The default tone recogniser, "best": a residual 1-D convolutional network over syllables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import softmax

from prosodyfe import (
    VOWELS,
    Example,
    Floats,
    Language,
    Model,
    ProsodyError,
    Syllable,
    Utterance,
    learning,
)
from prosodyfe_plugins.tones import bigrams, network
from prosodyfe_plugins.tones.common import (
    SONORANTS,
    Data,
    Recogniser,
    labelled,
    sample,
    shifted,
    tone_contour,
)

_POINTS, _COARSE = 16, 6
_PITCH, _SHAPE = slice(0, _POINTS), slice(_POINTS, 2 * _POINTS)
_LEVEL = slice(2 * _POINTS, 2 * _POINTS + _COARSE)
_CONSONANTS = ("B", "P", "M", "F", "D", "T", "N", "L", "G", "K", "NG", "HH", "JH", "CH", "SH", "R")
_PHONES = {phone: i for i, phone in enumerate((*_CONSONANTS, "S", "Z", "W", "Y", *sorted(VOWELS)))}
_STOPS = ("P", "T", "K")
_HALF_RATE_SYLLABLES = 200  # Set by hand, so that a few sentences do not undo a model.

Spelling = Literal["pairs", "syllables", "none"]


class ToneCnn(Recogniser):
    """The other options are for training, which fine-tunes the model unless `fresh`.

    `spelling` is how much the model learns of the tones that toneless syllables tend to have, alone
    or also in pairs. More is more accurate on correct speech, and less ready to hear a wrong tone.
    """

    name = "best"

    def __init__(
        self,
        language: Language,
        model: Path | None = None,
        epochs: int = 25,
        spelling: Spelling = "pairs",
        fresh: bool = False,
    ) -> None:
        super().__init__(language, model)
        if epochs < 1:
            raise ProsodyError(f"epochs must be at least 1, not {epochs}")
        self._epochs, self._spelling, self._fresh = epochs, spelling, fresh

    def _recognise(self, utterance: Utterance, data: Data) -> Floats:
        rows = features(utterance, data["spelling"] != "none")
        logits = learning.forward(network.LAYERS, _weights(data), rows)[0].astype(float)
        return softmax(logits + bigrams.scores(utterance.sentence, data), axis=1)

    def train(self, examples: Sequence[Example]) -> Model:
        utterances, labels, count = labelled(examples)
        rows = [features(utterance, self._spelling != "none") for utterance in utterances]
        rng, inputs = np.random.default_rng(0), rows[0].shape[1]
        weights = network.initial(inputs, count, rng)
        # An input that the data lacks, as level does in a corpus of pitch alone, must stay ignored.
        weights[0][:-1][~np.any([own.any(axis=0) for own in rows], axis=0)] = 0
        rate = network.RATE
        if self._path and not self._fresh:
            weights = _resized(_weights(self.data), inputs, count)
            rate /= 1 + _HALF_RATE_SYLLABLES / sum(map(len, rows))
        network.fit(weights, rows, labels, self._epochs, rate, _augment, rng)
        parts = [
            part.astype(np.float16) for matrix in weights for part in (matrix[:-1], matrix[-1])
        ]
        data: dict[str, object] = {"spelling": self._spelling, "arrays": len(parts)}
        data |= {f"weights{i}": part for i, part in enumerate(parts)}
        if self._spelling == "pairs":
            sentences = [utterance.sentence for utterance in utterances]
            data |= bigrams.count(sentences, labels, weights[-1].shape[1])
        return self.fitted(labels, data)


def _weights(data: Data) -> network.Weights:
    """A model keeps each layer's matrix and bias apart."""
    parts = [data[f"weights{i}"] for i in range(data["arrays"])]
    return [np.vstack(parts[i : i + 2], dtype=np.float32) for i in range(0, len(parts), 2)]


def _resized(weights: network.Weights, inputs: int, tones: int) -> network.Weights:
    """With the inputs for spelling, which come last, dropped or added, and any new tones added."""
    first, *middle, last = weights
    kept = first[:-1][:inputs]
    first = np.vstack([np.pad(kept, ((0, inputs - len(kept)), (0, 0))), first[-1]])
    return [first, *middle, np.pad(last, ((0, 0), (0, max(tones - last.shape[1], 0))))]


def features(utterance: Utterance, spelling: bool) -> Floats:
    """A row for each syllable: its pitch, level, voicing, length, pauses and kind of sound."""
    track, spans_s = utterance.track, utterance.timing.syllables_s
    contour = tone_contour(utterance)
    shape = contour.points(_POINTS)
    level_db = sample(track.level_db, spans_s, _COARSE)
    length = np.log(np.diff(spans_s) + 0.02)
    pause = np.tanh((shifted(spans_s[:, :1], 1, np.inf) - spans_s[:, 1:]) / 0.1)
    last = np.arange(len(spans_s))[::-1, None] == 0
    columns = [
        sample(contour.pitch, spans_s, _POINTS),
        2 * (shape - shape.mean(axis=1, keepdims=True)),
        np.maximum(level_db - np.median(level_db.max(axis=1)), -30) / 15,
        1 - sample(contour.trusted.astype(float), spans_s, _COARSE),
        2 * (length + 1.4),
        3 * (length - length.mean()),
        pause,
        shifted(pause, -1, 1),
        last,
        np.full_like(length, np.log(contour.spread_st / 3)),
        np.array(
            [_phone_features(syllable, spelling) for syllable in utterance.sentence.syllables]
        ),
    ]
    return np.hstack(columns).astype(np.float32)


def _phone_features(syllable: Syllable, spelling: bool) -> Floats:
    phones = syllable.phones
    found = np.zeros(2 + 2 * len(_PHONES) * spelling)
    found[:2] = phones[0] in SONORANTS, phones[-1] in _STOPS
    for place, phone in enumerate(phones if spelling else ()):
        if phone in _PHONES:
            found[2 + _PHONES[phone] + len(_PHONES) * (place > 0)] = 1
    return found


def _augment(rows: Floats, sentence_ids: learning.Indices, rng: np.random.Generator) -> Floats:
    """Data augmentation: give each sentence another register, F0 range and loudness range."""
    register, scale, loudness = rng.normal(size=(3, sentence_ids[-1] + 1, 1))[:, sentence_ids]
    rows[:, : _SHAPE.stop] *= np.exp(0.12 * scale)
    rows[:, _PITCH] += 0.15 * register
    rows[:, _LEVEL] *= np.exp(0.2 * loudness)
    return rows
