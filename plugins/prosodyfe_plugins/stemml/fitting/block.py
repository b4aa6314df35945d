"""One sentence in a fit: its observed F0, the model's curve, and that curve's Jacobian.

A sentence's own parameters are what its words' log strengths and its phrases' lines add to those
that the text predicts. They touch no other sentence, so each is a block of the normal equations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prosodyfe import FRAME_S, Floats, Intonation, Utterance, frame_slice, hz_to_st
from prosodyfe_plugins.stemml.fitting import derivatives
from prosodyfe_plugins.stemml.fitting.derivatives import END_S, LOG_STRENGTH, POINTS, START_S, TYPE
from prosodyfe_plugins.stemml.fitting.parameters import Parameters
from prosodyfe_plugins.stemml.solve import STEP_S, System, warp_st
from prosodyfe_plugins.stemml.tags import CONTEXT_TERMS, SentenceFeatures, context_shapes

Indices = NDArray[np.intp]
FRAMES_PER_STEP = round(STEP_S / FRAME_S)


@dataclass(frozen=True, eq=False)
class Curve:
    system: System
    unwarped_st: Floats  # At every step.
    error_st: Floats  # At `Block.voiced_steps`.


class Block:
    """`frames` are those that count: every voiced one within a word.

    Pitch is taken about the sentence's median, as the generator takes it, so speakers may be
    mixed freely. The fit reads those of the frames that fall on the curve's steps.
    """

    def __init__(self, utterance: Utterance) -> None:
        self.sentence, f0_hz = utterance.sentence, utterance.track.f0_hz
        self.features = SentenceFeatures(self.sentence, utterance.timing)
        spoken = np.zeros(len(f0_hz), bool)
        for word_s in utterance.timing.words_s:
            spoken[frame_slice(*word_s)] = True
        self.frames = np.flatnonzero(spoken & (f0_hz > 0))
        self.median_st = float(np.median(hz_to_st(f0_hz[f0_hz > 0]))) if f0_hz.any() else 0.0
        self.pitch_st = hz_to_st(f0_hz[self.frames]) - self.median_st
        on_step = self.frames % FRAMES_PER_STEP == 0
        self.voiced_steps, self.observed_st = (
            self.frames[on_step] // FRAMES_PER_STEP,
            self.pitch_st[on_step],
        )
        self.times_s = np.arange(int((len(f0_hz) - 1) * FRAME_S / STEP_S) + 2) * STEP_S
        self.words = len(self.sentence.words)
        self.size = self.words + 2 * len(self.features.phrases)

    def lines_st(self, model: Intonation, own: Floats) -> Floats:
        return self.features.lines_st(model) + own[self.words :].reshape(-1, 2)

    def curve(self, model: Intonation, own: Floats) -> Curve:
        features = self.features
        tags = features.syllable_tags(model, own[: self.words]) + features.boundary_tags(model)
        system = System(tags, len(self.times_s), model.smooth_s, model.adroop_hz)
        curve_st = system.curve_st + features.phrase_curve_st(
            self.lines_st(model, own), self.times_s
        )
        return Curve(
            system, curve_st, warp_st(curve_st[self.voiced_steps], model.add) - self.observed_st
        )

    def model_st(
        self, model: Intonation, own: Floats | None = None, times_s: Floats | None = None
    ) -> Floats:
        """The model's pitch, by default at `frames`. Without `own`, it is from the text alone."""
        own = np.zeros(self.size) if own is None else own
        times_s = self.frames * FRAME_S if times_s is None else times_s
        curve_st = np.interp(times_s, self.times_s, self.curve(model, own).system.curve_st)
        line_st = self.features.phrase_curve_st(self.lines_st(model, own), times_s)
        return warp_st(curve_st + line_st, model.add)

    def jacobian(
        self, parameters: Parameters, model: Intonation, own: Floats
    ) -> tuple[Indices, Floats]:
        """The shared parameters that matter here, and d error / d (its own ones, then those)."""
        index, features, curve = parameters.index, self.features, self.curve(model, own)
        chain = self._chain(parameters, model, own, curve.system)
        moving = np.flatnonzero(chain[..., : len(index)].any(axis=(0, 1)))
        chain = chain[..., np.append(len(index) + np.arange(self.words), moving)]
        by_tags = derivatives.curve_derivatives(curve.system, chain)[self.voiced_steps]
        columns = [*moving, index["smooth_s"], index["adroop_hz"]]

        times_s, ends = self.times_s[self.voiced_steps], np.eye(2 * len(features.phrases))
        by_ends = np.column_stack([features.phrase_curve_st(end, times_s) for end in ends])
        design = [[1.0, *row.values()] for row in features.phrase_features]
        by_features = by_ends @ np.kron(design, np.eye(2))
        columns += [index["phrase", 0], index["phrase", 1]]
        columns += [index["line", name, i] for name in features.phrase_features[0] for i in (0, 1)]

        slope, by_add = derivatives.warp_derivatives(
            curve.unwarped_st[self.voiced_steps], model.add
        )
        by_words, by_shared = np.hsplit(by_tags, [self.words])
        jacobian = np.column_stack([by_words, by_ends, by_shared, by_features, by_add])
        jacobian[:, :-1] *= slope[:, None]
        return np.array([*columns, index["add"]]), jacobian

    def _chain(
        self, parameters: Parameters, model: Intonation, own: Floats, system: System
    ) -> Floats:
        """How each field of each tag moves with the shared parameters and the words' strengths."""
        index, shared, features = parameters.index, len(parameters.index), self.features
        tags, points = system.points_st.shape
        chain = np.zeros((tags, POINTS + points, shared + self.words))
        syllables = chain[: len(features.word)]
        strengths = features.syllable_strengths(model, own[: self.words])

        log_strength = np.hstack(
            [parameters.by_syllable(features), np.eye(self.words)[features.word]]
        )
        points_st = system.points_st[: len(syllables)]
        syllables[:, LOG_STRENGTH] = log_strength
        syllables[:, POINTS:] = model.atype * points_st[..., None] * log_strength[:, None]
        syllables[:, POINTS:, index["atype"]] = points_st * np.log(strengths)[:, None]
        chain[:, LOG_STRENGTH, index["strength"]] = 1 / model.strength

        start_s, end_s = features.timing.syllables_s.T
        onset_s = features.timing.vowels_s[:, 0] - start_s
        length_s = end_s - start_s - model.onset * onset_s
        for field, half in ((START_S, -model.wscale / 2), (END_S, model.wscale / 2)):
            syllables[:, field, index["ctrshift"]] = length_s
            syllables[:, field, index["wscale"]] = length_s * half / model.wscale
            syllables[:, field, index["onset"]] = onset_s * (0.5 - model.ctrshift - half)

        names = [("templates", name) for name in features.templates]
        names += [("boundaries", name) for name in features.boundaries if name in model.boundaries]
        scales = np.append(strengths**model.atype, np.ones(tags - len(syllables)))
        for fields, (group, name), scale in zip(chain, names, scales, strict=True):
            if template := getattr(model, group).get(name):
                fields[TYPE, index[group, name, "type"]] = 1
                for i in range(len(template.points_st)):
                    fields[POINTS + i, index[group, name, i]] = scale
        weighed = [
            i for i, name in enumerate(features.context_names) if name in model.context_weights
        ]
        columns = [
            index["context", features.context_names[i], j]
            for i in weighed
            for j in range(CONTEXT_TERMS)
        ]
        contexts = features.contexts[:, weighed] * scales[: len(syllables), None]
        for fields, row, intervals in zip(
            syllables, contexts, system.intervals[:, 0], strict=False
        ):
            shapes = context_shapes(intervals + 1)
            fields[POINTS : POINTS + len(shapes), columns] = (
                row[:, None] * shapes[:, None]
            ).reshape(len(shapes), -1)
        return chain
