"""Writes networks, and what ONNX Runtime makes of them, for the Go tests to match.

usage: oracle.py DIR [FILE.onnx ...]

Each case becomes NAME.onnx and NAME.json. Any files given are run as further cases.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

rng = np.random.default_rng(5)


class Graph:
    def __init__(self, channels, rank):
        self.rank, self.nodes, self.weights, self.channels = rank, [], [], {"x": channels}

    def constant(self, values, dtype=np.float32):
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def per_channel(self, x, low, high):
        return self.constant(rng.uniform(low, high, [self.channels[x]] + [1] * self.rank))

    def op(self, kind, *inputs, channels=None, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        self.channels[name] = channels or next(self.channels[i] for i in inputs if i in self.channels)
        return name

    def conv(self, x, out, k, kind="Conv", group=1, bias=True, **attributes):
        n = self.channels[x]
        shape = [out, n // group] if kind == "Conv" else [n, out // group]
        inputs = [self.constant(rng.normal(0, (2 * group / n / k**self.rank) ** 0.5, shape + [k] * self.rank))]
        if bias:
            inputs.append(self.constant(rng.normal(0, 0.1, out)))
        return self.op(kind, x, *inputs, channels=out, group=group, **self.spatial(attributes))

    def pool(self, kind, x, **attributes):
        return self.op(kind, x, **self.spatial(attributes))

    def spatial(self, attributes):
        repeats = {"pads": 2, "strides": 1, "dilations": 1, "kernel_shape": 1, "output_padding": 1}
        return {k: [v] * repeats[k] * self.rank if k in repeats else v for k, v in attributes.items()}

    def norm(self, x):
        parts = [self.constant(rng.uniform(0.5, 1.5, self.channels[x])) for _ in range(4)]
        return self.op("BatchNormalization", x, *parts, epsilon=1e-3)

    def resize(self, x, scale, **attributes):
        return self.op("Resize", x, "", self.constant([1, 1] + [scale] * self.rank), **attributes)

    def concat(self, *inputs):
        return self.op("Concat", *inputs, axis=1, channels=sum(self.channels[i] for i in inputs))

    def model(self, *outputs):
        def value(name):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, self.channels[name]] + [None] * self.rank)

        graph = helper.make_graph(self.nodes, "case", [value("x")], [value(o) for o in outputs], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)


def u_net(rank):
    g = Graph(2, rank)
    top = g.op("Relu", g.norm(g.conv(g.op("Relu", g.conv("x", 16, 3, pads=1)), 16, 3, pads=1, bias=False)))
    middle = g.op("LeakyRelu", g.conv(g.pool("MaxPool", top, kernel_shape=2, strides=2), 32, 3, pads=1), alpha=0.2)
    bottom = g.op("Relu", g.conv(middle, 24, 3, pads=1, strides=2))
    up = g.op("Relu", g.op("Add", middle, g.norm(g.conv(bottom, 32, 2, "ConvTranspose", strides=2))))
    up = g.conv(g.concat(g.resize(up, 2, mode="linear"), top), 20, 3, auto_pad="SAME_UPPER")
    features = g.op("PRelu", up, g.per_channel(up, -0.3, 0.3))
    return g.model(features, g.conv(g.op("Dropout", features), 3, 1))


def dense():
    """Unpadded: the volume is reflected by 9 on each side."""
    g = Graph(1, 2)
    t = g.op("Relu", g.conv(g.op("Relu", g.conv("x", 32, 3)), 32, 3, dilations=2))
    t = g.pool("MaxPool", t, kernel_shape=2, dilations=3)
    return g.model(g.op("Identity", g.conv(t, 40, 4, dilations=3)))


def resamplers():
    g = Graph(1, 2)
    t = g.conv("x", 8, 3, pads=1)
    halves = [
        g.pool("AveragePool", t, kernel_shape=3, strides=2, pads=1),
        g.pool("AveragePool", t, kernel_shape=3, strides=2, pads=1, count_include_pad=1),
        g.pool("MaxPool", t, kernel_shape=3, strides=2, ceil_mode=1),
        g.pool("AveragePool", t, kernel_shape=3, strides=2, ceil_mode=1, count_include_pad=1),
        g.resize(t, 0.5, mode="linear"),
        g.resize(t, 0.5),
        g.conv(t, 8, 4, strides=2, auto_pad="SAME_LOWER", group=4),
    ]
    half = g.concat(*halves)
    return g.model(
        g.concat(
            g.resize(half, 2, coordinate_transformation_mode="asymmetric", nearest_mode="floor"),
            g.resize(half, 2, mode="linear", coordinate_transformation_mode="align_corners"),
            g.resize(half, 2, mode="linear", coordinate_transformation_mode="asymmetric"),
            g.conv(half, 6, 3, "ConvTranspose", strides=2, pads=1, output_padding=1, group=2),
            g.conv(half, 5, 4, "ConvTranspose", strides=2, pads=1),
            g.conv(half, 4, 3, "ConvTranspose", strides=2, pads=2, dilations=2, output_padding=1),
            g.conv(half, 3, 1, "ConvTranspose", strides=2, output_padding=1),
        )
    )


def arithmetic():
    g = Graph(3, 3)
    t = g.op("Div", g.op("Sub", "x", g.per_channel("x", -1, 1)), g.constant(3))
    pads = g.constant([0, 0, 1, 1, 1] * 2, np.int64)
    a, b, c = (g.conv(g.op("Pad", t, pads, mode=mode), 9, 3) for mode in ("reflect", "edge", "constant"))
    t = g.op("Mul", g.per_channel(a, 1, 2), g.op("Sub", a, g.op("Add", b, c)))
    return g.model(g.op("Sub", g.constant(1), g.op("Add", t, t)))


def fixed_sizes():
    g = Graph(1, 2)
    half = g.pool("MaxPool", g.conv("x", 8, 3, pads=1), kernel_shape=2, strides=2)
    model = g.model(g.op("Resize", half, "", "", g.constant([1, 8, 6, 40], np.int64), mode="linear"))
    for dim, size in zip(model.graph.input[0].type.tensor_type.shape.dim[2:], (6, 40), strict=True):
        dim.dim_value = size
    return model


def inflated():
    """Kernels that are constant along one axis each."""
    g = Graph(1, 3)
    t = "x"
    for axis, taps in [(2, 7), (3, 3), (4, 3)]:
        shape = [16, g.channels[t], taps, taps, taps]
        flat = rng.normal(0, 0.1, [1 if a == axis else n for a, n in enumerate(shape)])
        weights = g.constant(np.broadcast_to(flat, shape))
        t = g.op("Relu", g.op("Conv", t, weights, channels=16, pads=[taps // 2] * 6))
    return g.model(t)


def gated():
    """Two images multiplied, channels picked, a wide softmax, and a single class logit."""
    g = Graph(1, 2)
    t = g.conv("x", 21, 3, pads=1)
    ends = [g.constant([n], np.int64) for n in (-1, 2, 1, -2)]
    picked = g.op("Slice", g.op("Mul", t, g.op("Softplus", g.op("Mul", t, g.constant(9)))), *ends, channels=9)
    return g.model(g.concat(g.op("Softmax", t, axis=1), g.op("Mul", picked, "x")), g.conv(t, 1, 1))


def rearranged():
    """Grey repeated as colours, channels split, and channels moved into space."""
    g = Graph(1, 2)
    colours = g.op("Expand", "x", g.constant([3, 1, 1], np.int64), channels=3)
    t = g.conv(g.op("Tile", colours, g.constant([1, 2, 1, 1], np.int64), channels=6), 20, 2, strides=2)
    g.nodes.append(helper.make_node("Split", [t, g.constant([8, 12], np.int64)], ["a", "b"], axis=1))
    g.channels |= {"a": 8, "b": 12}
    a = g.op(
        "DepthToSpace",
        g.op("Neg", g.op("Min", g.op("Max", "a", g.constant(-1)), g.constant(2))),
        channels=2,
        blocksize=2,
    )
    return g.model(g.concat(a, g.op("DepthToSpace", "b", channels=3, blocksize=2, mode="CRD")))


def exported():
    """Yields the files of export.py at their declared size, or if they have none at an odd and an even one."""
    for file in sorted(Path(__file__).with_name("pytorch").glob("*.onnx")):
        model = onnx.load(file)
        declared = [dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim[2:]]
        margin = 6 if "crop" in file.name else 0
        if all(declared):
            yield file.stem, model, [2, *(side - 2 * margin for side in declared)][-3:], margin
            continue
        yield f"{file.stem}-even", model, (4, 8, 36), margin
        if "to-skip" in file.name:
            yield f"{file.stem}-odd", model, (7, 13, 35), margin


def record(path, dims, margin=0):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    declared = session.get_inputs()[0]
    volume = rng.normal(0.5, 1, (*dims, declared.shape[1])).astype(np.float32)
    padded = np.pad(volume, [(0, 0), (margin, margin), (margin, margin), (0, 0)], mode="reflect")

    def run(image):
        outputs = session.run(None, {declared.name: np.moveaxis(image, -1, 0)[None]})
        if len(outputs) == 2 and outputs[1].shape[1] == 1:  # the rest class, at the threshold
            threshold = 0.5 if "pad-to-skip" in path.name else 0
            outputs[1] = np.concatenate([np.full_like(outputs[1], threshold), outputs[1]], 1)
        return [np.moveaxis(o[0], 0, -1) for o in outputs]

    outputs = run(padded) if len(declared.shape) == 5 else map(np.stack, zip(*map(run, padded), strict=True))
    case = {"dims": dims, "input": volume.ravel().tolist(), "outputs": [o.ravel().tolist() for o in outputs]}
    path.with_suffix(".json").write_text(json.dumps(case))


def main():
    folder = Path(sys.argv[1])
    for name, model, dims, margin in [
        ("u-net-2d", u_net(2), (2, 36, 44), 0),
        ("u-net-3d", u_net(3), (8, 12, 36), 0),
        ("dense", dense(), (2, 7, 41), 9),
        ("resamplers", resamplers(), (1, 10, 38), 0),
        ("fixed-sizes", fixed_sizes(), (2, 6, 40), 0),
        ("inflated", inflated(), (5, 6, 37), 0),
        ("arithmetic", arithmetic(), (3, 5, 34), 0),
        ("gated", gated(), (2, 5, 34), 0),
        ("rearranged", rearranged(), (2, 6, 34), 0),
        *exported(),
        *((Path(file).stem, onnx.load(file), (9, 16, 40), 0) for file in sys.argv[2:]),
    ]:
        path = folder / f"{name}.onnx"
        onnx.save(model, path, save_as_external_data=name == "u-net-3d", location=f"{name}.data")
        record(path, dims, margin)


if __name__ == "__main__":
    main()
