"""Times a 512×512×300 CT from its last file having settled to its analysis being ready."""

import json
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import codebook
import engines
import faiss
import numpy as np
import SimpleITK
from inputs import CODES, HELPERS, ROOT, VOXROOM, Floats, print_head, print_row
from scipy import linalg, ndimage, spatial
from settled import time_daemon

REPEATS = 2  # each side's best run counts


def fiedler_order(affinity: np.ndarray) -> np.ndarray:
    degrees = np.diag(affinity.sum(1))
    return np.argsort(linalg.eigh(degrees - affinity, degrees, subset_by_index=[1, 1])[1][:, 0])


def tree(centroids: Floats, codes: np.ndarray) -> Any:
    if len(codes) <= 2:
        return codes.tolist()
    distances = spatial.distance.cdist(centroids[codes], centroids[codes])
    order = codes[fiedler_order(np.exp(-np.square(distances / distances.mean())))]
    return [tree(centroids, half) for half in np.array_split(order, 2)]


def run_peer(scan: Path, model: dict[str, Any], dims: list[int], threads: int) -> float:
    """Like voxroom, it runs the network on the box around the body, and searches no code for the air in that."""
    start = time.perf_counter()
    reader = SimpleITK.ImageSeriesReader()
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(scan)))
    image = reader.Execute()
    spacing = np.multiply(image.GetSpacing(), image.GetSize()) / dims
    place = image.GetOrigin(), spacing.tolist(), image.GetDirection()
    image = SimpleITK.Resample(
        image, dims, SimpleITK.Transform(), SimpleITK.sitkLinear, *place, -1000, SimpleITK.sitkFloat32
    )
    values = SimpleITK.GetArrayViewFromImage(image)
    (box,) = ndimage.find_objects((values > -950).view(np.uint8))
    box = tuple(slice(axis.start, axis.start + (axis.stop - axis.start) // 8 * 8) for axis in box)
    inside, low, high = (values[box] > -950).ravel(), model["normalisation"]["low"], model["normalisation"]["high"]
    volume = np.clip((values[box] - low) / (high - low), -0.4, 1.4)

    path = ROOT / "config/builtin" / (model["network"].removeprefix("builtin:") + ".onnx")
    features = engines.onnx_runtime(path, threads)(volume[None, None])[inside.reshape(volume.shape)]
    centroids = codebook.by_faiss(codebook.draw(features, 1), CODES - 1).centroids
    found = np.full(inside.shape, CODES - 1, np.uint8)
    found[inside] = codebook.nearest(features, centroids)
    codes = np.full(values.shape, CODES - 1, np.uint8)
    codes[box] = found.reshape(volume.shape)

    order = fiedler_order(np.exp(-np.square(1 - np.nan_to_num(np.corrcoef(centroids.T)))))
    analysis = {"codebook": centroids.tolist(), "order": order.tolist(), "tree": tree(centroids, np.arange(CODES - 1))}
    codes.tofile(scan.with_name("codes.raw"))
    scan.with_name("analysis.json").write_text(json.dumps(analysis))
    return time.perf_counter() - start


def print_table(threads: int) -> None:
    faiss.omp_set_num_threads(threads)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([HELPERS / "scanner", scan := Path(folder, "ct")], check=True)
        (result,) = json.loads(subprocess.check_output([VOXROOM, "process", scan, "--out", folder, "--json"]))
        dims = json.loads(Path(result["analysis"]).read_text())["grid"]["dims"]
        model = tomllib.loads((ROOT / f"config/builtin/{result['model']}.toml").read_text())
        if model["normalisation"]["method"] != "hounsfield":
            raise RuntimeError(f"the CT got the model {result['model']}")
        runs = [(*time_daemon(VOXROOM, scan, "cpu"), run_peer(scan, model, dims, threads)) for _ in range(REPEATS)]
    ours, peaks, theirs = zip(*runs, strict=True)
    print_head(
        "A CT of 512×512×300, settled to ready", "Model", "Working grid", "voxroom, s", "Peer, s", "Ratio", "Peak MB"
    )
    print_row(
        result["model"], "×".join(map(str, dims)), min(ours), min(theirs), min(theirs) / min(ours), max(peaks) >> 20
    )
