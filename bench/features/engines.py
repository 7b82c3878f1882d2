"""The general engines that run an ONNX file, each at its best settings in float32."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from inputs import Floats
from torchgraph import TorchGraph

# An engine takes 1×1×H×W or 1×1×D×H×W, and returns the features with the channel last, in any layout.
Engine = Callable[[Floats], Floats]


def onnx_runtime(path: Path, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    source, features = session.get_inputs()[0].name, session.get_outputs()[0].name
    return lambda image: np.moveaxis(session.run([features], {source: image})[0][0], 0, -1)


def pytorch(path: Path, threads: int) -> Engine:
    torch.set_num_threads(threads)
    network = TorchGraph(path).eval()
    return torch.no_grad()(lambda image: network(torch.from_numpy(image))[0].numpy())


def pytorch_compiled(path: Path, threads: int) -> Engine:
    torch.set_num_threads(threads)
    torch.compiler.reset()  # it compiles one function only so many times
    network = torch.compile(TorchGraph(path).eval(), dynamic=False, options={"freezing": True})
    return torch.no_grad()(lambda image: network(torch.from_numpy(image))[0].numpy())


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
    """Returns the engine that does the volume's first slices soonest."""
    flat = len(onnx.load(path).graph.input[0].type.tensor_type.shape.dim) == 4
    trial = volume[: 2 if flat else 16]
    makers = {"ONNX Runtime": onnx_runtime, "PyTorch": pytorch, "PyTorch, compiled": pytorch_compiled}
    peers = [Peer(name, make(path, threads), flat, margin) for name, make in makers.items()]
    return min(peers, key=lambda peer: min(peer.features(trial)[0] for _ in range(3)))
