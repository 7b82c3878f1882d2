"""Where the benchmark finds its programs and its scan, and how it prints."""

from functools import cache
from pathlib import Path

import nibabel
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
VOXROOM = str(ROOT / "bin/voxroom")
HELPERS = ROOT / "build/bench"  # the Go programs beside this file, which `make bench` builds
HEAD_MRI = "/usr/share/mricron/templates/ch2better.nii.gz"  # Debian's mricron-data
CODES = 256

Floats = NDArray[np.float32]


@cache
def head() -> Floats:
    scan = np.asarray(nibabel.Nifti1Image.from_filename(HEAD_MRI).dataobj, np.float32).T
    return scan / scan.max()


def head_crop(size: tuple[int, int, int]) -> Floats:
    """Returns the middle of a head MRI, from 0 to 1, in slices, rows and columns."""
    spans = zip(head().shape, size, strict=True)
    return np.ascontiguousarray(head()[tuple(slice((have - want) // 2, (have + want) // 2) for have, want in spans)])


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")
