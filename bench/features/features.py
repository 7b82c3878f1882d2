"""Times features plus codes, and the codebook's fit, on the same ONNX file, volume and threads as the peers."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import codebook
import engines
import faiss
import nibabel
import numpy as np
import onnx
from inputs import VOXROOM, Floats, head_crop, print_head, print_row
from networks import NETWORKS

# Slices, rows and columns of a small and a large volume, for each network.
SIZES = {
    "paper-cnn": [(8, 128, 128), (4, 296, 296)],
    "resnet3d": [(32, 64, 64), (32, 112, 112)],
    "general": [(64, 64, 64), (48, 296, 256)],
    "u-net-2d": [(64, 64, 64), (48, 296, 256)],
    "u-net-3d": [(64, 64, 64), (48, 160, 160)],
    "v-net": [(64, 64, 64), (48, 128, 128)],
    "wide-u-net": [(64, 64, 64), (48, 112, 112)],
}
REPEATS = 2  # each side's best run counts


@dataclass(frozen=True)
class Run:
    codes: float  # seconds
    codebook: float
    error: float  # the mean squared distance of the features from their centroids


def run_peer(peer: engines.Peer, volume: Floats) -> tuple[Run, Floats, Floats]:
    """Also returns the features and the centroids. Each library runs in one stretch, so that their thread pools
    do not compete. Fitting, which takes long and varies little, is timed once."""
    fit, times = None, []
    for _ in range(REPEATS):
        seconds, features = peer.features(volume)
        fit = fit or codebook.by_faiss(codebook.draw(features, 1))
        start = time.perf_counter()
        codes = codebook.nearest(features, fit.centroids)
        times.append(seconds + time.perf_counter() - start)
    assert fit
    return Run(min(times), fit.seconds, error_of(features, fit.centroids, codes)), features, fit.centroids


def error_of(features: Floats, centroids: Floats, codes: np.ndarray) -> float:
    every = slice(None, None, 7)
    return float(np.square(features[every] - centroids[codes[every]]).sum(1).mean())


def run_voxroom(path: Path, volume: Floats, threads: int, features: Floats) -> Run:
    """The error is that of voxroom's codes and codebook on the peer's features, so wrong work would show."""
    with tempfile.TemporaryDirectory() as out:
        nibabel.save(nibabel.Nifti1Image(volume.T, np.eye(4)), scan := Path(out, "volume.nii"))
        command = [VOXROOM, "process", str(scan), "--out", out, "--model", str(path), "--json", "--backend", "cpu"]
        (result,) = json.loads(subprocess.check_output([*command, "--threads", str(threads)]))
        centroids = np.array(json.loads(Path(result["analysis"]).read_text())["codebook"], np.float32)
        codes = np.asarray(nibabel.Nifti1Image.from_filename(result["codes"]).dataobj).T.ravel()
        return Run(result["seconds"]["codes"], result["seconds"]["codebook"], error_of(features, centroids, codes))


def race(path: Path, peer: engines.Peer, volume: Floats, threads: int) -> list[object]:
    """Prints a row of features plus codes, and returns one of the codebook's fit."""
    peer.features(volume[:1] if peer.flat else volume)  # warms up, or compiles, for this size
    theirs, features, centroids = run_peer(peer, volume)
    runs = [run_voxroom(path, volume, threads, features) for _ in range(REPEATS)]
    codes, whole = min(run.codes for run in runs), min(run.codes + run.codebook for run in runs)
    job, millions = [path.stem, "×".join(map(str, volume.shape[::-1])), threads], volume.size / 1e6
    ratios = theirs.codes / codes, (theirs.codes + theirs.codebook) / whole, runs[0].error / theirs.error
    print_row(*job, millions / codes, millions / theirs.codes, peer.name, *ratios)

    ours, unseen = codebook.by_voxroom(codebook.draw(features, 1), threads), codebook.draw(features, 2)
    error = codebook.squared_errors(unseen, ours.centroids).mean() / codebook.squared_errors(unseen, centroids).mean()
    return [*job, ours.seconds, theirs.codebook, theirs.codebook / ours.seconds, float(error)]


def print_tables(names: list[str], thread_counts: list[int]) -> None:
    job = "Network", "Volume", "Threads"
    title = "Features and codes, in million voxels a second"
    print_head(title, *job, "voxroom", "Peer", "Its engine", "Ratio", "With codebook", "Error ÷ peer's")
    fits = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            network = NETWORKS[name]()
            onnx.save(network.model, path := Path(folder, f"{name}.onnx"))
            small, large = map(head_crop, SIZES[name])
            for threads in thread_counts:
                faiss.omp_set_num_threads(threads)
                peer = engines.fastest(path, network.margin, small, threads)
                race(path, peer, small, threads)
                fits.append(race(path, peer, large, threads))
    print_head("Codebook fit, in seconds", *job, "voxroom", "faiss", "Ratio", "Error ÷ faiss's")
    for row in fits:
        print_row(*row)
