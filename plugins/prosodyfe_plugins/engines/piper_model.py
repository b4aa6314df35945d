"""A Piper voice's network, made to give its phoneme durations and to take its noise as an input.

With noise of our own, a text always gives the same samples, so a stopped job can resume. The
changed network is optimised once and kept in the user's cache, from where it loads six times as
fast as the original.
"""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

from prosodyfe import require

NOISE_LENGTH = 131_071  # A prime, so that a long sentence reuses it out of step with any channel.


def open_session(model: Path) -> Any:
    runtime = require("onnxruntime", extra="piper")
    options, providers = runtime.SessionOptions(), ["CPUExecutionProvider"]
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # One would be kept for every length of sentence.
    stat = model.stat()
    key = repr((str(model.resolve()), stat.st_size, stat.st_mtime_ns, runtime.__version__))
    cached = require("platformdirs", extra="piper").user_cache_path("prosodyfe") / (
        f"{model.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.onnx"
    )
    if not cached.is_file():
        network = _patched(model)
        try:
            _save_optimised(runtime, network, cached)
        except Exception:  # A full or read-only disk, which the runtime reports in its own types.
            return runtime.InferenceSession(network, options, providers)
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(cached, options, providers)


def _save_optimised(runtime: Any, network: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        options = runtime.SessionOptions()
        # The level above this one would tie the file to the processor.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = os.path.join(folder, path.name)
        runtime.InferenceSession(network, options, ["CPUExecutionProvider"])
        os.replace(options.optimized_model_filepath, path)


def _patched(path: Path) -> bytes:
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
    return model.SerializeToString()
