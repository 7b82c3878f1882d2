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
from torchgraph import TorchGraph

DEVICE, PRECISION = "cuda", torch.float16
BATCH = 16  # slices at once through a 2D network

Layer = Callable[..., Tensor]


def encoder(graph: dict[str, Any], centroids: list[list[float]]) -> Layer:
    network = TorchGraph(graph, DEVICE, PRECISION).eval()
    margins = [graph["margin"]] * 4 + [0, 0] * (graph["rank"] - 2)
    codebook = torch.tensor(centroids)
    centre = codebook.mean(0)
    offsets = (-(codebook - centre) @ centre - (codebook - centre).square().sum(1) / 2).to(DEVICE, PRECISION)
    directions = (codebook - centre).to(DEVICE, PRECISION)

    def encode(x: Tensor) -> Tensor:
        vectors = network(functional.pad(x.to(PRECISION), margins, "reflect")).flatten(0, -2)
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
    graph = json.loads(Path(job["Network"]).read_text())
    batches = volume[:, None].split(BATCH) if graph["rank"] == 2 else (volume[None, None],)
    encode = encoder(graph, job["Codebook"])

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
