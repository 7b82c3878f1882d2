"""The general engines that run an ONNX file, each at its best settings in float32."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from inputs import Floats
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

# An engine takes 1×1×H×W or 1×1×D×H×W, and returns the features with the channel last, in any layout.
Engine = Callable[[Floats], Floats]


def onnx_runtime(path: Path, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    source, features = session.get_inputs()[0].name, session.get_outputs()[0].name
    return lambda image: np.moveaxis(session.run([features], {source: image})[0][0], 0, -1)


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)


def torch_layer(node: onnx.NodeProto, weights: dict[str, Tensor], rank: int) -> Callable[..., Tensor]:
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    stride, dilation, padding = given.get("strides", 1), given.get("dilations", 1), given.get("pads", [0] * rank)[:rank]

    def ranked(name: str) -> Any:
        return getattr(functional, f"{name}{rank}d")

    if node.op_type == "Resize":
        factors, linear = weights[node.input[2]][2:].tolist(), "bilinear" if rank == 2 else "trilinear"
        mode = linear if given.get("mode") == b"linear" else "nearest"
        return lambda x, *_: functional.interpolate(x, scale_factor=factors, mode=mode)
    layers: dict[str, Callable[..., Tensor]] = {
        "Conv": lambda x, w, b: ranked("conv")(x, w, b, stride, padding, dilation),
        "ConvTranspose": lambda x, w, b: ranked("conv_transpose")(x, w, b, stride, padding),
        "MaxPool": lambda x: ranked("max_pool")(x, given["kernel_shape"], stride, padding, dilation),
        "AveragePool": lambda x: ranked("avg_pool")(x, given["kernel_shape"], stride, padding),
        "Relu": torch.relu_,
        "Elu": functional.elu_,
        "PRelu": lambda x, slopes: functional.prelu(x, slopes.flatten()),
        "Add": torch.add,
        "Concat": lambda *parts: torch.cat(parts, 1),
        "Identity": lambda x: x,
    }
    return layers[node.op_type]


class TorchGraph(torch.nn.Module):
    def __init__(self, graph: onnx.GraphProto) -> None:
        super().__init__()
        self.source, self.features = graph.input[0].name, graph.output[0].name
        rank = len(graph.input[0].type.tensor_type.shape.dim) - 2
        weights = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        self.weights = {name: channels_last(w) if w.dim() == rank + 2 else w for name, w in weights.items()}
        needed, self.layers = {self.features}, []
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
        return values[self.features][0].movedim(0, -1)


def pytorch(path: Path, threads: int) -> Engine:
    torch.set_num_threads(threads)
    network = TorchGraph(onnx.load(path).graph).eval()
    return torch.no_grad()(lambda image: network(torch.from_numpy(image)).numpy())


def pytorch_compiled(path: Path, threads: int) -> Engine:
    torch.set_num_threads(threads)
    torch.compiler.reset()  # it compiles one function only so many times
    network = torch.compile(TorchGraph(onnx.load(path).graph).eval(), dynamic=False, options={"freezing": True})
    return torch.no_grad()(lambda image: network(torch.from_numpy(image)).numpy())


@dataclass(frozen=True)
class Peer:
    name: str
    engine: Engine
    flat: bool
    margin: int  # pixels that unpadded layers take from each side of a slice

    def images(self, volume: Floats) -> Floats:
        margins = (0, 0), (self.margin, self.margin), (self.margin, self.margin)
        return np.pad(volume, margins, "reflect")[:, None, None] if self.flat else volume[None, None, None]

    def features(self, volume: Floats) -> tuple[float, Floats]:
        """Returns the seconds taken to have the features in faiss's order, one row a voxel, and those rows."""
        start = time.perf_counter()
        parts = [np.ascontiguousarray(self.engine(image)) for image in self.images(volume)]
        seconds = time.perf_counter() - start
        whole = np.concatenate(parts) if self.flat else parts[0]
        return seconds, whole.reshape(volume.size, -1)


def fastest(path: Path, margin: int, volume: Floats, threads: int) -> Peer:
    """Returns, warmed up, the engine that does the volume's first slices soonest."""
    flat = len(onnx.load(path).graph.input[0].type.tensor_type.shape.dim) == 4
    trial = volume[:2] if flat else volume[:8]
    makers = {"ONNX Runtime": onnx_runtime, "PyTorch": pytorch, "PyTorch, compiled": pytorch_compiled}
    peers = [Peer(name, make(path, threads), flat, margin) for name, make in makers.items()]
    best = min(peers, key=lambda peer: min(peer.features(trial)[0] for _ in range(2)))
    if not flat:
        best.features(volume)
    return best
