"""A Piper voice's VITS model, patched to give phoneme durations and take its noise as input.

With noise of our own, a text always gives the same samples, so a stopped job can resume. The
changed network is optimised once and kept in the user's cache, from where it loads six times as
fast as the original.
"""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Floats, require

NOISE_LENGTH = 131_071  # A prime, so that a long sentence reuses it out of step with any channel.
# The vocoder takes 23 MB for each second of speech, so it gets this many frames at once. No sample
# depends on a frame beyond its receptive field, so the result is the same.
BLOCK, RECEPTIVE_FRAMES = 320, 14
PROVIDERS = ["CPUExecutionProvider"]
CHECKSUMS = "checksums.json"  # One for each half in the cache.


def cache_folder() -> Path:
    return require("platformdirs", extra="piper").user_cache_path("prosodyfe")


class VitsModel:
    """In two halves: phoneme ids to latent frames, and the HiFi-GAN vocoder."""

    def __init__(self, model: Path) -> None:
        runtime = require("onnxruntime", extra="piper")
        options = runtime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # One would be kept for every length of sentence.
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Between the halves.
        stat = model.stat()
        key = repr((str(model.resolve()), stat.st_size, stat.st_mtime_ns, runtime.__version__))
        cached = cache_folder() / f"{model.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        halves: list[Any] = _cached_halves(cached)
        if not halves:
            halves = _halves(_patched(model))
            with suppress(Exception):  # A full or read-only disk, in the runtime's own types.
                _save_optimised(runtime, halves, cached)
            halves = _cached_halves(cached) or halves
        if isinstance(halves[0], Path):
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._halves = [runtime.InferenceSession(half, options, PROVIDERS) for half in halves]

    def run(self, inputs: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The samples, and the frames of each phoneme id, which are empty if it does not tell."""
        made, *durations = self._halves[0].run(None, inputs)
        for vocoder in self._halves[1:]:
            frames, *rest = (wanted.name for wanted in vocoder.get_inputs())
            blocks = []
            for start in range(0, made.shape[2], BLOCK):
                block = made[
                    :, :, max(0, start - RECEPTIVE_FRAMES) : start + BLOCK + RECEPTIVE_FRAMES
                ]
                (samples,) = vocoder.run(None, {frames: block} | {n: inputs[n] for n in rest})
                blocks.append(
                    samples.reshape(block.shape[2], -1)[min(start, RECEPTIVE_FRAMES) :][:BLOCK]
                )
            made = np.concatenate(blocks)
        return made.ravel(), np.ravel(durations[:1])


def _cached_halves(folder: Path) -> list[Path]:
    """The cached halves, or none if any is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        sums = json.loads((folder / CHECKSUMS).read_bytes())
        paths = [folder / f"{number}.onnx" for number in range(len(sums))]
        if list(map(_checksum, paths)) == sums:
            return paths
    return []


def _checksum(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc


def _save_optimised(runtime: Any, halves: list[bytes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        sums = []
        for number, half in enumerate(halves):
            options = runtime.SessionOptions()
            # The level above this one would tie the file to the processor.
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
            options.optimized_model_filepath = os.path.join(partial, "half.onnx")
            runtime.InferenceSession(half, options, PROVIDERS)
            sums.append(_checksum(Path(options.optimized_model_filepath)))
            os.replace(options.optimized_model_filepath, folder / f"{number}.onnx")
    (folder / CHECKSUMS).write_text(json.dumps(sums))


def _halves(model: Any) -> list[bytes]:
    """Cut where the vocoder starts. A network of another design stays whole."""
    onnx, graph = require("onnx", extra="piper"), model.graph
    frames = [node.input[0] for node in graph.node if "dec.conv_pre.weight" in node.input]
    if len(frames) != 1:
        return [model.SerializeToString()]
    graph.value_info.append(
        onnx.helper.make_tensor_value_info(*frames, onnx.TensorProto.FLOAT, None)
    )
    inputs, (samples, *durations) = ([v.name for v in side] for side in (graph.input, graph.output))
    extract = onnx.utils.Extractor(model).extract_model
    speaker = ["sid"] if "sid" in inputs else []
    halves = extract(inputs, frames + durations), extract(frames + speaker, [samples])
    return [half.SerializeToString() for half in halves]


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
