"""Features plus codes in PyTorch at its best: cuDNN, half precision, channels last, compiled if that is faster.

Like voxroom, it starts from float32 voxels on the host and ends with codes on the host.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

DEVICE, PRECISION = "cuda", torch.float16
BATCH = 16  # slices at once through a 2D network

Layer = Callable[..., Tensor]


def on_device(values: Any) -> Tensor:
    return torch.as_tensor(values).to(DEVICE, PRECISION)


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)


def sweeps(op: Any, rank: int) -> list[list[int]]:
    return [[axis[field] for axis in op["Axes"][-rank:]] for field in ("Taps", "Stride", "Before", "Dilation")]


def convolution(op: Any, rank: int) -> Layer:
    taps, stride, padding, dilation = sweeps(op, rank)
    weights = on_device(op["Weights"]).reshape(*taps, op["In"], op["Out"])
    weights, bias = channels_last(weights.permute(rank + 1, rank, *range(rank))), on_device(op["Bias"])
    slopes = on_device(op["Slopes"]) if any(op["Slopes"] or []) else None
    rectify = op["Slopes"] is not None
    convolve = functional.conv2d if rank == 2 else functional.conv3d

    def layer(x: Tensor, residual: Tensor | None = None) -> Tensor:
        y = convolve(x, weights, bias, stride, padding, dilation)
        if residual is not None:
            y += residual
        if slopes is not None:
            return functional.prelu(y, slopes)
        return y.relu_() if rectify else y

    return layer


def build(kind: str, op: Any, rank: int) -> Layer:
    if kind == "conv":
        return convolution(op, rank)
    if kind == "identity":
        return lambda x: x
    if kind == "concat":
        return lambda *xs: torch.cat(xs, 1)
    if kind in ("nearest", "linear"):
        mode = kind if kind == "nearest" else "bilinear" if rank == 2 else "trilinear"
        return lambda x: functional.interpolate(x, scale_factor=op[-rank:], mode=mode)
    if kind in ("max", "mean"):
        pool = getattr(functional, f"max_pool{rank}d" if kind == "max" else f"avg_pool{rank}d")
        settings = sweeps(op, rank)[: 4 if kind == "max" else 3]
        return lambda x: pool(x, *settings)
    sys.exit(f"peer.py has no layer for {kind}")


def encoder(job: Any, rank: int) -> Layer:
    layers = [(build(layer["Kind"], layer["Op"], rank), layer["Inputs"]) for layer in job["Layers"]]
    last_reader = {tensor: i for i, (_, inputs) in enumerate(layers) for tensor in inputs}
    margins = [margin for margin in job["Margins"][::-1][:rank] for _ in range(2)]
    features = job["Features"]
    codebook = torch.tensor(job["Codebook"])
    centre = codebook.mean(0)
    offsets = on_device(-(codebook - centre) @ centre - (codebook - centre).square().sum(1) / 2)
    directions = on_device(codebook - centre)

    def encode(x: Tensor) -> Tensor:
        tensors = {0: channels_last(functional.pad(x.to(PRECISION), margins, "reflect"))}
        for i, (layer, inputs) in enumerate(layers):
            tensors[i + 1] = channels_last(layer(*(tensors[t] for t in inputs)))
            tensors = {t: value for t, value in tensors.items() if t == features or last_reader.get(t, i) > i}
        vectors = tensors[features].movedim(1, -1).flatten(0, -2)
        return functional.linear(vectors, directions, offsets).argmax(1).to(torch.uint8)

    return encode


def best_time(encode: Layer, batches: tuple[Tensor, ...], repeats: int) -> tuple[float, Tensor]:
    times = []
    for _ in range(repeats + 1):  # the first run tunes and compiles
        start = time.perf_counter()
        codes = torch.cat([encode(batch.to(DEVICE, non_blocking=True)) for batch in batches]).cpu()
        times.append(time.perf_counter() - start)
    return min(times), codes


@torch.inference_mode()
def main() -> None:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    volume = torch.frombuffer(bytearray((folder / "volume.raw").read_bytes()), dtype=torch.float32)
    ours = torch.frombuffer(bytearray((folder / "codes.raw").read_bytes()), dtype=torch.uint8)
    volume = volume.reshape(job["Dims"]).pin_memory()
    flat = all(layer["Op"]["Axes"][0]["Taps"] == 1 for layer in job["Layers"] if layer["Kind"] == "conv")
    batches = volume[:, None].split(BATCH) if flat else (volume[None, None],)
    encode = encoder(job, 2 if flat else 3)

    torch.backends.cudnn.benchmark = True
    runs = {"eager": best_time(encode, batches, job["Repeats"])}
    try:
        runs["compiled"] = best_time(torch.compile(encode), batches, job["Repeats"])
    except Exception as error:  # it needs Triton and a C compiler, which a workstation may lack
        print(f"torch.compile failed, so only eager mode counts: {error}", file=sys.stderr)
    mode = min(runs, key=lambda name: runs[name][0])
    seconds, codes = runs[mode]
    json.dump({"Seconds": seconds, "Mode": mode, "Same": (codes == ours).float().mean().item()}, sys.stdout)


if __name__ == "__main__":
    main()
