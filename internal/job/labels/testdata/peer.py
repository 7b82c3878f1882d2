"""Has highdicom write segmentations of a series, in which segment n has the pixels whose value % 5 is n.

Usage: peer.py SOURCES OUT
"""

import sys
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
from pydicom.sr.codedict import codes
from pydicom.uid import ExplicitVRLittleEndian, RLELossless


def main() -> None:
    images = [pydicom.dcmread(path) for path in sorted(Path(sys.argv[1]).iterdir())]
    for image in images:
        image.SliceThickness, image.StudyID, image.ReferringPhysicianName = 2.5, "", ""
    numbers = np.stack([image.pixel_array % 5 for image in images]).astype(np.uint8)
    numbers[numbers > 2] = 0
    shares = np.stack([np.where(numbers == n, 0.6, 0.4) for n in (1, 2)], axis=-1)
    segments = [
        hd.seg.SegmentDescription(n, f"segment {n}", codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL") for n in (1, 2)
    ]
    for kind, pixels, syntax in [
        ("BINARY", numbers, ExplicitVRLittleEndian),
        ("FRACTIONAL", shares, RLELossless),
        ("LABELMAP", numbers, ExplicitVRLittleEndian),
    ]:
        seg = hd.seg.Segmentation(
            images, pixels, kind, segments, hd.UID(), 2, hd.UID(), 1, "-", "-", "-", "-", transfer_syntax_uid=syntax
        )
        seg.save_as(Path(sys.argv[2]) / f"{kind}.dcm")


main()
