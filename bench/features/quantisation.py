"""Measures how the quantisation error falls from 32 to 512 codes, as Cheng et al. do in their Fig. 8 and 18."""

import subprocess
import tempfile
from pathlib import Path

import codebook
import faiss
import nibabel
import numpy as np
from inputs import VOXROOM, Floats, print_head, print_row

CROP = 160, 160, 24  # columns, rows and slices from the middle of a scan


def features_of(model: str, scan: Path) -> Floats:
    with tempfile.TemporaryDirectory() as out:
        image, crop, features = (
            nibabel.Nifti1Image.from_filename(scan),
            Path(out, "crop.nii"),
            Path(out, "features.nii"),
        )
        spans = zip(image.shape, CROP, strict=True)
        middle = tuple(slice(max(have - want, 0) // 2, (have + want) // 2) for have, want in spans)
        nibabel.save(image.slicer[middle], crop)
        command = [VOXROOM, "process", str(crop), "--out", out, "--model", model, "--features", str(features)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        planar = np.asarray(nibabel.Nifti1Image.from_filename(features).dataobj, np.float32)
        return np.ascontiguousarray(planar.reshape(-1, planar.shape[-1], order="F"))


def print_table(cases: list[list[str]], threads: int) -> None:
    """Errors are on voxels that the fit did not see, as a share of those of a single code."""
    faiss.omp_set_num_threads(threads)
    print_head("Quantisation", "Model", "Codes", "Mean error", "Mean squared error", "÷ faiss's", "Fit, s", "faiss, s")
    for model, scan in cases:
        seen, unseen = np.array_split(np.random.default_rng(1).permutation(features_of(model, Path(scan))), 2)
        seen, unseen = seen[: codebook.SAMPLE], unseen[: codebook.SAMPLE]
        spread = np.square(unseen - seen.mean(0)).sum(1)
        for codes in 32, 64, 128, 256, 512:
            ours, theirs = codebook.by_voxroom(seen, threads, codes), codebook.by_faiss(seen, codes)
            our_errors, their_errors = (codebook.squared_errors(unseen, fit.centroids) for fit in (ours, theirs))
            mean, square = np.sqrt(our_errors).mean() / np.sqrt(spread).mean(), our_errors.mean() / spread.mean()
            shares = map(float, (mean, square, our_errors.mean() / their_errors.mean()))
            print_row(Path(model).stem, codes, *shares, ours.seconds, theirs.seconds)
