"""Runs an ONNX file in PyTorch, channels last."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)


def torch_layer(node: onnx.NodeProto, weights: dict[str, Tensor], rank: int) -> Callable[..., Tensor]:
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    stride, dilation, padding = given.get("strides", 1), given.get("dilations", 1), given.get("pads", [0] * rank)[:rank]

    def ranked(name: str) -> Any:
        return getattr(functional, f"{name}{rank}d")

    if node.op_type == "Resize":
        factors, linear = weights[node.input[-1]][2:].tolist(), "bilinear" if rank == 2 else "trilinear"
        mode = linear if given.get("mode") == b"linear" else "nearest"
        return lambda x, *_: functional.interpolate(x, scale_factor=factors, mode=mode)
    layers: dict[str, Callable[..., Tensor]] = {
        "Conv": lambda x, w, b: ranked("conv")(x, w, b, stride, padding, dilation),
        "ConvTranspose": lambda x, w, b: ranked("conv_transpose")(x, w, b, stride, padding),
        "MaxPool": lambda x: ranked("max_pool")(x, given["kernel_shape"], stride, padding, dilation),
        "AveragePool": lambda x: ranked("avg_pool")(x, given["kernel_shape"], stride, padding),
        "Relu": torch.relu_,
        "LeakyRelu": lambda x: functional.leaky_relu_(x, given["alpha"]),
        "Elu": functional.elu_,
        "PRelu": lambda x, slopes: functional.prelu(x, slopes.flatten()),
        "Mul": torch.mul,
        "Add": torch.add,
        "Concat": lambda *parts: torch.cat(parts, 1),
        "Identity": lambda x: x,
    }
    return layers[node.op_type]


class TorchGraph(torch.nn.Module):
    def __init__(self, path: Path, device: str = "cpu", precision: torch.dtype = torch.float32) -> None:
        super().__init__()
        graph = onnx.load(path).graph
        self.source, self.features = graph.input[0].name, graph.output[0].name
        self.rank = rank = len(graph.input[0].type.tensor_type.shape.dim) - 2
        weights = {w.name: torch.tensor(numpy_helper.to_array(w)).to(device, precision) for w in graph.initializer}
        self.weights = {name: channels_last(w) if w.dim() == rank + 2 else w for name, w in weights.items()}
        needed = {self.features}
        self.layers: list[tuple[Callable[..., Tensor], list[str], str, set[str]]] = []
        for node in reversed(graph.node):
            if node.output[0] in needed:
                inputs = [name for name in node.input if name]
                self.layers.insert(0, (torch_layer(node, weights, rank), inputs, node.output[0], set(inputs) - needed))
                needed.update(inputs)

    def forward(self, image: Tensor) -> Tensor:
        values = {self.source: channels_last(image), **self.weights}
        for layer, inputs, output, finished in self.layers:
            values[output] = channels_last(layer(*(values[name] for name in inputs)))
            for name in finished:
                del values[name]
        return values[self.features].movedim(1, -1)
