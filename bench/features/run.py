"""Times features plus codes: voxroom against ONNX Runtime plus faiss, on the same ONNX file, volume and threads.

"codes" is the pass that gives every voxel its features and its nearest of 256 centroids.
"with codebook" adds fitting the centroids. The peer fits on features that it keeps from that one
pass; voxroom keeps none, and so runs the network again on the slices that it samples.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import faiss
import nibabel
import numpy as np
import onnx
import onnxruntime
from networks import NETWORKS, Network
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
HEAD_MRI = "/usr/share/mricron/templates/ch2better.nii.gz"  # Debian's mricron-data
CODES = 256

# Slices, rows and columns of a small and a large volume, for each network.
SIZES = {
    "general": [(64, 64, 64), (160, 296, 256)],
    "paper-cnn": [(16, 128, 128), (16, 296, 296)],
    "resnet3d": [(32, 64, 64), (48, 160, 160)],
    "u-net-2d": [(64, 64, 64), (96, 296, 256)],
    "u-net-3d": [(64, 64, 64), (96, 160, 160)],
}

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Run:
    codes: float  # seconds
    codebook: float
    error: float  # the mean squared distance of the features from their centroids


def crop(scan: Floats, size: tuple[int, int, int]) -> Floats:
    middle = tuple(slice((have - want) // 2, (have + want) // 2) for have, want in zip(scan.shape, size, strict=True))
    return np.ascontiguousarray(scan[middle])


def peer_features(session: onnxruntime.InferenceSession, volume: Floats, margin: int) -> Iterator[Floats]:
    """Yields each slice's features, one row a voxel."""
    declared = session.get_inputs()[0]
    whole = len(declared.shape) == 5
    for image in [volume] if whole else np.pad(volume, [(0, 0), (margin, margin), (margin, margin)], "reflect"):
        features = session.run(None, {declared.name: image[None, None]})[0][0]
        for plane in features.swapaxes(0, 1) if whole else [features]:
            yield np.ascontiguousarray(plane.reshape(len(plane), -1).T)


def run_peer(path: Path, volume: Floats, margin: int, threads: int) -> tuple[Run, list[Floats]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    faiss.omp_set_num_threads(threads)

    # Each library runs in one stretch, so that their thread pools do not compete.
    start = time.perf_counter()
    planes = list(peer_features(session, volume, margin))
    computed = time.perf_counter()
    random = np.random.default_rng(2)
    each = min(CODES * 256 // len(planes), len(planes[0]))
    sample = np.concatenate([plane[random.choice(len(plane), each, replace=False)] for plane in planes])
    kmeans = faiss.Kmeans(sample.shape[1], CODES, seed=3)
    kmeans.train(sample)
    fitted = time.perf_counter()
    distances = [kmeans.index.search(plane, 1)[0] for plane in planes]
    searched = time.perf_counter()
    return Run(computed - start + searched - fitted, fitted - computed, float(np.mean(distances))), planes


def run_voxroom(path: Path, scan: Path, threads: int, planes: list[Floats]) -> Run:
    """The error is that of voxroom's codes and codebook on the peer's features, so wrong work would show."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(ROOT / "bin/voxroom"), "process", str(scan), "--out", out, "--model", str(path), "--json"]
        (result,) = json.loads(subprocess.check_output([*command, "--backend", "cpu", "--threads", str(threads)]))
        codebook = np.array(json.loads(Path(result["analysis"]).read_text())["codebook"], np.float32)
        codes = np.asarray(nibabel.Nifti1Image.from_filename(result["codes"]).dataobj).T
        errors = [np.square(plane - codebook[c.ravel()]).sum(1).mean() for plane, c in zip(planes, codes, strict=True)]
    return Run(result["seconds"]["codes"], result["seconds"]["codebook"], float(np.mean(errors)))


def compare(name: str, network: Network, volume: Floats, threads: int, repeats: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path, scan = Path(folder, f"{name}.onnx"), Path(folder, "volume.nii")
        onnx.save(network.model, path)
        nibabel.save(nibabel.Nifti1Image(volume.T, np.eye(4)), scan)
        ours, theirs = [], []
        for _ in range(repeats):
            run, planes = run_peer(path, volume, network.margin, threads)
            theirs.append(run)
            ours.append(run_voxroom(path, scan, threads, planes))
            del planes
    our_codes, their_codes = (min(run.codes for run in runs) for runs in (ours, theirs))
    our_whole, their_whole = (min(run.codes + run.codebook for run in runs) for runs in (ours, theirs))
    cells = [
        name,
        "x".join(map(str, volume.shape[::-1])),
        str(threads),
        f"{volume.size / our_codes / 1e6:.2f}",
        f"{volume.size / their_codes / 1e6:.2f}",
        f"{their_codes / our_codes:.1f}",
        f"{their_whole / our_whole:.1f}",
        f"{ours[0].error / theirs[0].error:.2f}",
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    parser.add_argument("--repeats", type=int, default=2, help="each side's best run counts")
    arguments = parser.parse_args()

    scan = np.asarray(nibabel.Nifti1Image.from_filename(HEAD_MRI).dataobj, np.float32).T
    scan /= scan.max()
    print(f"ONNX Runtime {onnxruntime.__version__}, faiss {faiss.__version__}; speeds in million voxels a second\n")
    print("| Network | Volume | Threads | voxroom | Peer | Ratio, codes | With codebook | Error / peer's |")
    print("|---" * 8 + "|")
    for name in arguments.networks:
        network = NETWORKS[name]() if name in NETWORKS else Network(onnx.load(ROOT / f"config/builtin/{name}.onnx"))
        for size in SIZES[name]:
            for threads in arguments.threads:
                print(compare(name, network, crop(scan, size), threads, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
