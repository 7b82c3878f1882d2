"""Features plus codes in PyTorch at its best: cuDNN, half precision, channels last, compiled if that is faster.

usage: peer.py DIR...    does the job in each folder, and prints the results and the card's peaks as JSON

It starts from float32 voxels in pinned memory and ends with codes on the host. The jobs compile side by side, and have
the machine to themselves while cuDNN picks its kernels and while they are timed.
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from multiprocessing import Manager
from pathlib import Path
from threading import Barrier, Lock

import torch
from torch import Tensor
from torch.nn import functional
from torchgraph import TorchGraph

DEVICE, PRECISION = "cuda", torch.float16
BATCH = 16  # slices at once through a 2D network

Encoder = Callable[[Tensor], Tensor]


def encoder(network: TorchGraph, centroids: list[list[float]]) -> Encoder:
    probe = torch.zeros((1, 1, 128, 128) if network.rank == 2 else (1, 1, 16, 128, 128)).to(DEVICE, PRECISION)
    margins = [(128 - network(probe).shape[-2]) // 2] * 4 + [0, 0] * (network.rank - 2)
    codebook = torch.tensor(centroids)
    centre = codebook.mean(0)
    offsets = (-(codebook - centre) @ centre - (codebook - centre).square().sum(1) / 2).to(DEVICE, PRECISION)
    directions = (codebook - centre).to(DEVICE, PRECISION)

    def encode(x: Tensor) -> Tensor:
        vectors = network(functional.pad(x.to(PRECISION), margins, "reflect")).flatten(0, -2)
        return functional.linear(vectors, directions, offsets).argmax(1).to(torch.uint8)

    return encode


def best_time(encode: Encoder, batches: tuple[Tensor, ...], repeats: int) -> tuple[float, Tensor]:
    times = []
    for _ in range(repeats + 1):  # the first run tunes and allocates
        start = time.perf_counter()
        codes = torch.cat([encode(batch.to(DEVICE, non_blocking=True)) for batch in batches]).cpu()
        times.append(time.perf_counter() - start)
    torch.cuda.empty_cache()
    return min(times), codes


@torch.inference_mode()
def race(folder: Path, everyone: Barrier, alone: Lock) -> dict[str, object]:
    job = json.loads((folder / "job.json").read_text())
    volume = torch.frombuffer(bytearray((folder / "volume.raw").read_bytes()), dtype=torch.float32)
    ours = torch.frombuffer(bytearray((folder / "codes.raw").read_bytes()), dtype=torch.uint8)
    volume = volume.reshape(job["Dims"]).pin_memory()
    network = TorchGraph(job["Network"], DEVICE, PRECISION).eval()
    batches = volume[:, None].split(BATCH) if network.rank == 2 else (volume[None, None],)
    encode = encoder(network, job["Codebook"])
    torch.backends.cudnn.benchmark = True

    everyone.wait()
    with alone:
        runs = {"eager": best_time(encode, batches, job["Repeats"])}
    everyone.wait()
    best_time(compiled := torch.compile(encode, dynamic=False), batches, 0)
    everyone.wait()
    with alone:
        runs["compiled"] = best_time(compiled, batches, job["Repeats"])
    everyone.wait()

    mode = min(runs, key=lambda name: runs[name][0])
    seconds, codes = runs[mode]
    return {"Seconds": seconds, "Mode": mode, "Same": (codes == ours).float().mean().item()}


def rate(work: float, run: Callable[[], Tensor]) -> float:
    times = []
    for _ in range(10):
        start = time.perf_counter()
        for _ in range(4):
            run()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / 4)
    return work / min(times)


def peaks() -> dict[str, float]:
    matrix = torch.randn(8192, 8192, device=DEVICE, dtype=PRECISION)
    long = matrix.repeat(8, 1)
    return {"MultiplyAdds": rate(8192**3, lambda: matrix @ matrix), "Bytes": rate(2 * long.nbytes, long.clone)}


def main() -> None:
    folders = sys.argv[1:]
    with Manager() as manager, ProcessPoolExecutor(len(folders)) as pool:
        everyone, alone = manager.Barrier(len(folders)), manager.Lock()
        races = [pool.submit(race, Path(folder), everyone, alone) for folder in folders]
        wait(races, return_when=FIRST_EXCEPTION)
        everyone.abort()  # or the others would wait for one that failed
        if errors := [error for job in races if isinstance(error := job.exception(), Exception)]:
            raise ExceptionGroup("PyTorch failed", errors)
    json.dump({"Version": torch.__version__, "Peaks": peaks(), "Results": [job.result() for job in races]}, sys.stdout)


if __name__ == "__main__":
    main()
