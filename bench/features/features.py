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
    "u-net-3d": [(64, 64, 64), (64, 160, 160)],
    "v-net": [(64, 64, 64), (64, 160, 160)],
}
REPEATS = 2  # each side's best run counts


@dataclass(frozen=True)
class Run:
    codes: float  # seconds
    codebook: float
    error: float  # the mean squared distance of the features from their centroids


def run_peer(peer: engines.Peer, volume: Floats) -> tuple[Run, Floats, codebook.Fit]:
    """Each library runs in one stretch, so that their thread pools do not compete."""
    seconds, features = peer.features(volume)
    fit = codebook.by_faiss(codebook.draw(features, 1))
    start = time.perf_counter()
    codes = codebook.nearest(features, fit.centroids)
    seconds += time.perf_counter() - start
    return Run(seconds, fit.seconds, error_of(features, fit.centroids, codes)), features, fit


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


def race(path: Path, margin: int, volume: Floats, threads: int) -> list[object]:
    """Prints a row of features plus codes, and returns one of the codebook's fit."""
    faiss.omp_set_num_threads(threads)
    peer = engines.fastest(path, margin, volume, threads)
    ours, theirs, fits = [], [], []
    for _ in range(REPEATS):
        run, features, their_fit = run_peer(peer, volume)
        theirs.append(run)
        ours.append(run_voxroom(path, volume, threads, features))
        fits.append(codebook.by_voxroom(codebook.draw(features, 1), threads))
        unseen = codebook.draw(features, 2)
        del features
    our_codes, their_codes = (min(run.codes for run in runs) for runs in (ours, theirs))
    our_whole, their_whole = (min(run.codes + run.codebook for run in runs) for runs in (ours, theirs))
    job, millions = [path.stem, "×".join(map(str, volume.shape[::-1])), threads], volume.size / 1e6
    ratios = their_codes / our_codes, their_whole / our_whole, ours[0].error / theirs[0].error
    print_row(*job, millions / our_codes, millions / their_codes, peer.name, *ratios)

    our_seconds, their_seconds = min(fit.seconds for fit in fits), min(run.codebook for run in theirs)
    our_error, their_error = (codebook.squared_errors(unseen, fit.centroids).mean() for fit in (fits[0], their_fit))
    return [*job, our_seconds, their_seconds, their_seconds / our_seconds, float(our_error / their_error)]


def print_tables(names: list[str], thread_counts: list[int]) -> None:
    job = "Network", "Volume", "Threads"
    title = "Features and codes, in million voxels a second"
    print_head(title, *job, "voxroom", "Peer", "Its engine", "Ratio", "With codebook", "Error ÷ peer's")
    fits = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            network = NETWORKS[name]()
            onnx.save(network.model, path := Path(folder, f"{name}.onnx"))
            for size in SIZES[name]:
                rows = [race(path, network.margin, head_crop(size), threads) for threads in thread_counts]
            fits += rows
    print_head("Codebook fit, in seconds", *job, "voxroom", "faiss", "Ratio", "Error ÷ faiss's")
    for row in fits:
        print_row(*row)
