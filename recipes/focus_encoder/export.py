"""The trained network as an ONNX graph with 8-bit matrix products."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from recipes.focus_encoder.network import Network
from recipes.focus_encoder.train import Batch, word_logits

INPUTS = ["ids", "types", "positions", "own"]
CALIBRATION_BATCHES = 8
MIGRATION = 0.65  # Of four from 0.35 to 0.8, this changed the logits of training sentences least.


class Smoothed(nn.Module):
    """A linear layer whose outlying input channels are moved into its weights.

    One scale quantises a whole input, so a few large channels would drown the rest.
    This is SmoothQuant (Xiao et al. 2023).
    """

    def __init__(self, linear: nn.Linear, input_peaks: Tensor) -> None:
        super().__init__()
        weight_peaks = linear.weight.detach().abs().amax(0)
        scale = input_peaks**MIGRATION / weight_peaks ** (1 - MIGRATION)
        linear.weight.data = linear.weight.data * scale
        self.linear, self.inverse = linear, 1 / scale

    def forward(self, inputs: Tensor) -> Tensor:
        return self.linear(inputs * self.inverse)


def smooth(network: Network, batches: Sequence[Batch]) -> None:
    peaks: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().amax((0, 1))
        peaks[linear] = torch.maximum(peak, peaks.get(linear, peak))

    linears = [
        (layer, name, part)
        for layer in network.layers
        for name, part in layer.named_children()
        if isinstance(part, nn.Linear)
    ]
    hooks = [part.register_forward_pre_hook(note) for *_, part in linears]
    with torch.no_grad():
        for batch in batches:
            word_logits(network, batch)
    for hook, (layer, name, part) in zip(hooks, linears, strict=True):
        hook.remove()
        setattr(layer, name, Smoothed(part, peaks[part]))


def export(network: Network, batches: Sequence[Batch], target: Path) -> None:
    """`batches` show the sizes of the activations. The network is changed."""
    smooth(network, batches)
    inputs = batches[0][0].inputs
    sample = [torch.from_numpy(part)[None] for part in (inputs.ids, inputs.types, inputs.positions)]
    own = torch.tensor(len(inputs.ids) - inputs.context_tokens)
    with tempfile.TemporaryDirectory() as folder:
        plain, quantised = Path(folder, "plain.onnx"), Path(folder, "quantised.onnx")
        torch.onnx.export(
            network.eval(),
            (*sample, own),
            plain,
            input_names=INPUTS,
            output_names=["logits"],
            dynamic_axes={name: {1: "tokens"} for name in INPUTS[:3]},
            opset_version=17,
            dynamo=False,
        )
        # With seven bits a weight, no sum saturates on processors without VNNI.
        quantize_dynamic(
            plain,
            quantised,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        # Fused here, and with nothing specific to this processor, so that it loads quickly.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(target)
        onnxruntime.InferenceSession(quantised, options, ["CPUExecutionProvider"])
