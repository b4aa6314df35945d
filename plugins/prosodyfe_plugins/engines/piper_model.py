"""A Piper voice's VITS model (Kim et al. 2021), cut so that its latent frames can be changed.

It is also patched to take its noise as input. With noise of our own, a text always gives the same
samples, so a stopped job can resume.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Floats, require
from prosodyfe_plugins.engines import networks
from prosodyfe_plugins.engines.retiming import Ints, edges

NOISE_LENGTH = 131_071  # A prime, so that a long sentence reuses it out of step with any channel.
BLOCK = 200  # The vocoder takes 23 MB for each second, so it gets this many frames at once.
# The receptive fields, on each side. No sample depends on a frame beyond, so blocks join exactly.
FLOW_FRAMES, VOCODER_FRAMES = 32, 14


@dataclass(frozen=True, eq=False)
class Prior:
    """What enters the flow. The arrays of floats have shape (channels, frames)."""

    latent: Floats  # A sample about the mean.
    mean: Floats  # The same in every frame of a phoneme,
    deviation: Floats  # as is this, which Piper's `noise_scale` multiplies.
    frames: Ints  # Of each phoneme id.

    def retimed(self, frames: Ints, noise: Floats) -> Floats:
        """The latent frames for other durations.

        A frame keeps its noise, and so the reading stays the same. Only added ones get `noise`.
        """
        centres = np.arange(frames.sum()) + 0.5
        source = np.interp(centres, edges(frames), edges(self.frames)).astype(int)
        latent = self.latent[:, source]
        added = np.flatnonzero(np.diff(source) == 0) + 1
        fresh = np.resize(noise[::-1], (len(added), len(latent))).T
        latent[:, added] = self.mean[:, source[added]] + self.deviation[:, source[added]] * fresh
        return latent


class VitsModel:
    """In three parts: the text encoder with the durations, the flow, and the HiFi-GAN vocoder.

    A network of another design stays whole, and can only `run`.
    """

    def __init__(self, model: Path) -> None:
        self._parts = networks.sessions(model, lambda path: _cut(_patched(path)))
        self.folder = networks.folder_for(model)
        self.is_cut = len(self._parts) > 1

    def run(self, inputs: Mapping[str, Any]) -> tuple[Floats, Ints]:
        """The samples, and the frames of each phoneme id, which are empty if it does not tell."""
        if self.is_cut:
            prior = self.encode(inputs)
            return self.decode(prior.latent, inputs.get("sid")), prior.frames
        samples, *durations = self._parts[0].run(None, inputs)
        return samples.ravel(), np.ravel(durations[:1]).astype(np.int64)

    def encode(self, inputs: Mapping[str, Any]) -> Prior:
        latent, mean, deviation, frames = self._parts[0].run(None, inputs)
        return Prior(latent[0], mean[0], deviation[0], frames.ravel().astype(np.int64))

    def decode(
        self, latent: Floats, speaker: Ints | None, start: int = 0, stop: int | None = None
    ) -> Floats:
        """The samples of the frames from `start` to `stop`."""
        _, flow, vocoder = self._parts
        stop = latent.shape[1] if stop is None else stop
        first = max(0, start - FLOW_FRAMES - VOCODER_FRAMES)
        latent = latent[None, :, first : stop + FLOW_FRAMES + VOCODER_FRAMES].astype(np.float32)
        (frames,) = networks.run(flow, latent, np.ones_like(latent[:, :1]), speaker)
        blocks = []
        for low in range(start - first, stop - first, BLOCK):
            high = min(low + BLOCK, stop - first)
            block = frames[..., max(0, low - VOCODER_FRAMES) : high + VOCODER_FRAMES]
            (samples,) = networks.run(vocoder, block, speaker)
            by_frame = samples.reshape(block.shape[2], -1)
            blocks.append(by_frame[min(low, VOCODER_FRAMES) :][: high - low])
        return np.concatenate(blocks).ravel()


def _cut(model: Any) -> list[bytes]:
    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}

    def user(name: str, kind: str) -> Any:
        (node,) = (n for n in graph.node if name in n.input and n.op_type == kind)
        return node

    inputs = [value.name for value in graph.input]
    speaker = ["sid"] if "sid" in inputs else []
    try:
        samples, durations = (value.name for value in graph.output)
        (frames,) = (node.input[0] for node in graph.node if "dec.conv_pre.weight" in node.input)
        _, mask = makers[frames].input
        # The last noise is the prior's: latent = mean + noise * deviation * noise_scale.
        noise = [name for name in makers if f"{name}/flat" in makers][-1]
        (mean,) = makers[f"{noise}/shape"].input
        scaled = user(noise, "Mul")
        (latent,) = user(user(scaled.output[0], "Mul").output[0], "Add").output
    except (ValueError, LookupError):
        return [model.SerializeToString()]
    parts = networks.extract(
        model,
        (inputs, [latent, mean, scaled.input[1], durations]),
        ([latent, mask, *speaker], [frames]),
        ([frames, *speaker], [samples]),
    )
    if any("input" in node.input for part in parts[1:] for node in part.graph.node):
        parts = [model]  # Its decoder reads the text by another path.
    return [part.SerializeToString() for part in parts]


def _patched(path: Path) -> Any:
    onnx = require("onnx", extra="piper")
    model, helper = onnx.load(path), onnx.helper
    graph, nodes = model.graph, []
    graph.input.append(
        helper.make_tensor_value_info("noise", onnx.TensorProto.FLOAT, [NOISE_LENGTH])
    )
    for name, value in (("noise/0", 0), ("noise/1", 1), ("noise/length", NOISE_LENGTH)):
        graph.initializer.append(helper.make_tensor(name, onnx.TensorProto.INT64, [], [value]))
    for node in graph.node:
        if node.op_type == "Ceil" and len(graph.output) == 1:
            graph.output.append(onnx.ValueInfoProto(name=node.output[0]))  # The durations.
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        like, out = node.input[0], node.output[0]
        nodes += [
            helper.make_node("Size", [like], [f"{out}/size"]),
            helper.make_node("Shape", [like], [f"{out}/shape"]),
            helper.make_node("Range", ["noise/0", f"{out}/size", "noise/1"], [f"{out}/range"]),
            helper.make_node("Mod", [f"{out}/range", "noise/length"], [f"{out}/index"]),
            helper.make_node("Gather", ["noise", f"{out}/index"], [f"{out}/flat"]),
            helper.make_node("Reshape", [f"{out}/flat", f"{out}/shape"], [out]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)
    return model
