"""Networks of the shapes that voxroom is meant for, with seeded random weights: speed does not depend on training.

usage: networks.py DIR    writes each, and the built-in U-Net, as NAME.onnx
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Network:
    model: onnx.ModelProto
    margin: int = 0  # pixels that unpadded layers take from each side of a slice


class Builder:
    def __init__(self, rank: int, inflated: bool = False) -> None:
        self.rank = rank
        self.inflated = inflated
        self.random = np.random.default_rng(1)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.channels = {"input": 1}

    def constant(self, values: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, np.float32), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def op(self, kind: str, *inputs: str, channels: int = 0, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        self.channels[name] = channels or self.channels[inputs[0]]
        return name

    def conv(self, x: str, out: int, taps: int, dilation: int = 1, padded: bool = True, stride: int = 1) -> str:
        """A convolution with its batch norm folded in, as exporters leave it."""
        shape = [out, self.channels[x]] + [taps] * self.rank
        weights = self.random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
        if self.inflated:
            weights[:] = weights[:, :, :1] / np.sqrt(taps)
        pads = [taps // 2 * dilation if padded else 0] * 2 * self.rank
        bias = self.constant(self.random.normal(0, 0.1, out))
        sweeps = {"pads": pads, "dilations": [dilation] * self.rank, "strides": [stride] * self.rank}
        return self.op("Conv", x, self.constant(weights), bias, channels=out, **sweeps)

    def doubled(self, x: str, out: int) -> str:
        weights = self.random.normal(0, np.sqrt(1 / self.channels[x]), [self.channels[x], out] + [2] * self.rank)
        bias = self.constant(self.random.normal(0, 0.1, out))
        return self.op("ConvTranspose", x, self.constant(weights), bias, channels=out, strides=[2] * self.rank)

    def relu(self, x: str) -> str:
        return self.op("Relu", x)

    def prelu(self, x: str) -> str:
        return self.op("PRelu", x, self.constant(self.random.uniform(0.1, 0.3, [self.channels[x]] + [1] * self.rank)))

    def finish(self, features: str, margin: int = 0) -> Network:
        def image(name: str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, self.channels[name], *[None] * self.rank])

        graph = helper.make_graph(self.nodes, "benchmark", [image("input")], [image(features)], self.weights)
        return Network(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), margin)


def paper_cnn() -> Network:
    """Table 1 of Cheng et al. with its strides turned into dilations; the receptive field is 117."""
    b = Builder(2)
    x = "input"
    for first, second in [(1, 2), (4, 4), (8, 8)]:
        x = b.prelu(b.conv(x, 64, 3, first, padded=False))
        x = b.prelu(b.conv(x, 64, 3, second, padded=False))
        x = b.op("MaxPool", x, kernel_shape=[2, 2], dilations=[second, second])
    return b.finish(b.prelu(b.conv(x, 200, 4, 16, padded=False)), margin=58)


def resnet3d() -> Network:
    """The stem and first two bottlenecks of ResNet-50, without strides, each kernel repeated along z."""
    b = Builder(3, inflated=True)
    x = b.relu(b.conv("input", 64, 7))
    for shortcut in (b.conv(x, 256, 1), None):
        y = b.conv(b.relu(b.conv(b.relu(b.conv(x, 64, 1)), 64, 3)), 256, 1)
        x = b.relu(b.op("Add", y, shortcut or x))
    return b.finish(x)


def u_net(rank: int) -> Network:
    b = Builder(rank)

    def level(x: str, width: int) -> str:
        x = b.relu(b.conv(b.relu(b.conv(x, width, 3)), width, 3))
        if width == 64:
            return x
        below = level(b.op("MaxPool", x, kernel_shape=[2] * rank, strides=[2] * rank), 2 * width)
        up = b.op("Resize", below, "", b.constant([1, 1] + [2] * rank))
        return b.relu(b.conv(b.op("Concat", up, x, axis=1, channels=3 * width), width, 3))

    return b.finish(b.conv(level("input", 16), 32, 1))


def v_net() -> Network:
    """A residual 3D U-Net with strided and transposed convolutions and ELU."""
    b = Builder(3)

    def block(x: str, width: int) -> str:
        x = b.op("Elu", b.conv(x, width, 3))
        return b.op("Elu", b.op("Add", b.conv(x, width, 3), x))

    def level(x: str, width: int) -> str:
        x = block(x, width)
        if width == 96:
            return x
        up = b.doubled(level(b.op("Elu", b.conv(x, width, 2, padded=False, stride=2)), 2 * width), width)
        return block(b.op("Concat", up, x, axis=1, channels=2 * width), width)

    return b.finish(level("input", 24))


def wide_u_net() -> Network:
    """A 3D U-Net of 32 to 128 channels with leaky ReLU, as nnU-Net plans them. No kernel was tuned on it."""
    b = Builder(3)

    def block(x: str, width: int, stride: int = 1) -> str:
        x = b.op("LeakyRelu", b.conv(x, width, 3, stride=stride), alpha=0.01)
        return b.op("LeakyRelu", b.conv(x, width, 3), alpha=0.01)

    def level(x: str, width: int) -> str:
        if width == 128:
            return x
        up = b.doubled(level(block(x, 2 * width, stride=2), 2 * width), width)
        return block(b.op("Concat", up, x, axis=1, channels=2 * width), width)

    return b.finish(level(block("input", 32), 32))


NETWORKS: dict[str, Callable[[], Network]] = {
    "paper-cnn": paper_cnn,
    "resnet3d": resnet3d,
    "general": lambda: Network(onnx.load(Path(__file__).parents[2] / "config/builtin/general.onnx")),
    "u-net-2d": lambda: u_net(2),
    "u-net-3d": lambda: u_net(3),
    "v-net": v_net,
    "wide-u-net": wide_u_net,
}


if __name__ == "__main__":
    for name, make in NETWORKS.items():
        onnx.save(make().model, Path(sys.argv[1], f"{name}.onnx"))
