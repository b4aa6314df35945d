"""A neural voice's files: downloaded once, cut into parts, optimised and kept in the user's cache.

From there a network loads six times as fast as the original.
"""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from prosodyfe import ProsodyError, require

PROVIDERS = ["CPUExecutionProvider"]
CHECKSUMS = "checksums.json"  # One for each part in the cache.
LAYOUT = 3  # Raise it when the parts, or what is learnt from them, change.


def download(repository: str, file: str, what: str, extra: str, afresh: bool = False) -> Path:
    """A file from Hugging Face. Once it is here, the network is not touched."""
    hub = require("huggingface_hub", extra=extra)
    try:
        path = hub.try_to_load_from_cache(repository, file)
        if afresh or not isinstance(path, str):
            path = hub.hf_hub_download(repository, file, force_download=afresh)
    except Exception as error:  # The hub's errors and its HTTP client's share no root.
        why = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ProsodyError(f"cannot download {what} from {repository}: {why}") from error
    return Path(path)


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("prosodyfe")


def folder_for(model: Path) -> Path:
    """Where all that is derived from a model file is kept."""
    import onnxruntime

    stat = model.stat()
    key = str(model.resolve()), stat.st_size, stat.st_mtime_ns, onnxruntime.__version__, LAYOUT
    return cache_folder() / f"{model.stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"


class _Sessions(list[Any]):
    """A list that can be weakly referred to."""


_loaded: WeakValueDictionary[tuple[Path, int], _Sessions] = WeakValueDictionary()


def sessions(model: Path, cut: Callable[[Path], list[bytes]]) -> list[Any]:
    """An ONNX Runtime session for each part that `cut` makes of the model.

    While the list is kept, every voice and speaker of that model shares it.
    """
    key = folder_for(model), _thread_limit()
    if (shared := _loaded.get(key)) is None:
        shared = _loaded[key] = _Sessions(_start(model, cut))
    return shared


def _start(model: Path, cut: Callable[[Path], list[bytes]]) -> list[Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # One would be kept for every length of sentence.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Between the parts.
    options.intra_op_num_threads = _thread_limit()
    folder = folder_for(model)
    parts: list[Any] = cached_parts(folder)
    if not parts:
        parts = cut(model)
        with suppress(Exception):  # A full or read-only disk, in the runtime's own types.
            _save_optimised(onnxruntime, parts, folder)
        parts = cached_parts(folder) or parts
    if isinstance(parts[0], Path):
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return [onnxruntime.InferenceSession(part, options, PROVIDERS) for part in parts]


def extract(model: Any, *parts: tuple[Sequence[str], Sequence[str]]) -> list[Any]:
    """The subgraph between each pair of input and output names. Inner tensors must be floats."""
    import onnx

    graph = model.graph
    known = {value.name for value in (*graph.input, *graph.output, *graph.value_info)}
    for name in {name for part in parts for side in part for name in side} - known:
        graph.value_info.append(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        )
    extractor = onnx.utils.Extractor(model)
    return [extractor.extract_model(list(inputs), list(outputs)) for inputs, outputs in parts]


def run(session: Any, *inputs: Any) -> list[Any]:
    """Inputs go in the part's own order. Those beyond the last that it takes are dropped."""
    names = (wanted.name for wanted in session.get_inputs())
    return session.run(None, dict(zip(names, inputs, strict=False)))


def cached_parts(folder: Path) -> list[Path]:
    """The cached parts, or none if any is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        sums = json.loads((folder / CHECKSUMS).read_bytes())
        paths = [folder / f"{number}.onnx" for number in range(len(sums))]
        if list(map(_checksum, paths)) == sums:
            return paths
    return []


def _thread_limit() -> int:
    """The runtime itself ignores OMP_NUM_THREADS. With 0 it takes every core."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else 0


def _checksum(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc


def _save_optimised(runtime: Any, parts: list[bytes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        sums = []
        for number, part in enumerate(parts):
            options = runtime.SessionOptions()
            options.log_severity_level = 3
            # The level above this one would tie the file to the processor.
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
            options.optimized_model_filepath = os.path.join(partial, "part.onnx")
            runtime.InferenceSession(part, options, PROVIDERS)
            sums.append(_checksum(Path(options.optimized_model_filepath)))
            os.replace(options.optimized_model_filepath, folder / f"{number}.onnx")
    (folder / CHECKSUMS).write_text(json.dumps(sums))
