"""Fits codebooks to the same sample of features, by voxroom and by faiss."""

import subprocess
import time
from dataclasses import dataclass

import faiss
import numpy as np
from inputs import CODES, HELPERS, Floats

SAMPLE = 256 * CODES  # as many vectors as faiss takes for 256 centroids, and about as many as voxroom does


@dataclass(frozen=True)
class Fit:
    centroids: Floats
    seconds: float


def draw(features: Floats, seed: int) -> Floats:
    return features[np.random.default_rng(seed).choice(len(features), min(SAMPLE, len(features)), replace=False)]


def by_faiss(sample: Floats, codes: int = CODES) -> Fit:
    start = time.perf_counter()
    # Not faiss.Kmeans, whose wrapper mistakes SimpleITK's SWIG types for its own.
    kmeans, index = faiss.Clustering(sample.shape[1], codes), faiss.IndexFlatL2(sample.shape[1])
    kmeans.train(sample, index)
    return Fit(index.reconstruct_n(0, codes), time.perf_counter() - start)


def by_voxroom(sample: Floats, threads: int, codes: int = CODES) -> Fit:
    command = [str(HELPERS / "fit"), f"-dim={sample.shape[1]}", f"-codes={codes}", f"-threads={threads}"]
    done = subprocess.run(command, input=sample.tobytes(), capture_output=True, check=True)
    return Fit(np.frombuffer(done.stdout, np.float32).reshape(-1, sample.shape[1]), float(done.stderr))


def nearest(features: Floats, centroids: Floats) -> np.ndarray:
    index = faiss.IndexFlatL2(centroids.shape[1])
    index.add(centroids)
    return index.search(features, 1)[1][:, 0]


def squared_errors(features: Floats, centroids: Floats) -> Floats:
    return np.square(features - centroids[nearest(features, centroids)]).sum(1)
