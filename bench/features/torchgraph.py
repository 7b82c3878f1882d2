"""Runs a network in PyTorch, channels last, from the description that networks.py gives of its ONNX file."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)


def torch_layer(node: dict[str, Any], weights: dict[str, Tensor], rank: int) -> Callable[..., Tensor]:
    given = node["attributes"]
    stride, dilation, padding = given.get("strides", 1), given.get("dilations", 1), given.get("pads", [0] * rank)[:rank]

    def ranked(name: str) -> Any:
        return getattr(functional, f"{name}{rank}d")

    if node["kind"] == "Resize":
        factors, linear = weights[node["inputs"][-1]][2:].tolist(), "bilinear" if rank == 2 else "trilinear"
        mode = linear if given.get("mode") == "linear" else "nearest"
        return lambda x, *_: functional.interpolate(x, scale_factor=factors, mode=mode)
    layers: dict[str, Callable[..., Tensor]] = {
        "Conv": lambda x, w, b: ranked("conv")(x, w, b, stride, padding, dilation),
        "ConvTranspose": lambda x, w, b: ranked("conv_transpose")(x, w, b, stride, padding),
        "MaxPool": lambda x: ranked("max_pool")(x, given["kernel_shape"], stride, padding, dilation),
        "AveragePool": lambda x: ranked("avg_pool")(x, given["kernel_shape"], stride, padding),
        "Relu": torch.relu_,
        "Elu": functional.elu_,
        "PRelu": lambda x, slopes: functional.prelu(x, slopes.flatten()),
        "Mul": torch.mul,
        "Add": torch.add,
        "Concat": lambda *parts: torch.cat(parts, 1),
        "Identity": lambda x: x,
    }
    return layers[node["kind"]]


class TorchGraph(torch.nn.Module):
    def __init__(self, graph: dict[str, Any], device: str = "cpu", precision: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.source, self.features, rank = graph["input"], graph["features"], graph["rank"]
        weights = {name: torch.tensor(values).to(device, precision) for name, values in graph["weights"].items()}
        self.weights = {name: channels_last(w) if w.dim() == rank + 2 else w for name, w in weights.items()}
        needed = {self.features}
        self.layers: list[tuple[Callable[..., Tensor], list[str], str, set[str]]] = []
        for node in reversed(graph["nodes"]):
            if node["output"] in needed:
                inputs = node["inputs"]
                self.layers.insert(0, (torch_layer(node, weights, rank), inputs, node["output"], set(inputs) - needed))
                needed.update(inputs)

    def forward(self, image: Tensor) -> Tensor:
        values = {self.source: channels_last(image), **self.weights}
        for layer, inputs, output, finished in self.layers:
            values[output] = channels_last(layer(*(values[name] for name in inputs)))
            for name in finished:
                del values[name]
        return values[self.features].movedim(1, -1)
