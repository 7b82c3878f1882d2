"""Reads an export with other programs' libraries, and prints each structure's voxels as LPS positions.

Usage: oracle.py EXPORT SOURCES
"""

import json
import sys
from pathlib import Path

import highdicom as hd
import nibabel as nib
import numpy as np
import pydicom


def by_source_images(seg: hd.seg.Segmentation, sources: list[pydicom.Dataset], number: int) -> list[list[float]]:
    """Places a segment's pixels by the geometry of the images that its frames refer to."""
    points = []
    for image in sources:
        uid = image.SOPInstanceUID
        pixels = seg.get_pixels_by_source_instance(
            [uid], segment_numbers=[number], assert_missing_frames_are_empty=True
        )
        place = hd.spatial.PixelToReferenceTransformer.for_image(image)
        points += place(np.argwhere(pixels[0, :, :, 0])[:, ::-1]).tolist()
    return points


def by_own_frames(seg: hd.seg.Segmentation, number: int) -> list[list[float]]:
    points = []
    for frame, groups in enumerate(seg.PerFrameFunctionalGroupsSequence, start=1):
        if groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber == number:
            place = hd.spatial.PixelToReferenceTransformer.for_image(seg, frame_number=frame)
            points += place(np.argwhere(seg.get_stored_frame(frame))[:, ::-1]).tolist()
    return points


def by_labels(folder: Path, number: int) -> list[list[float]]:
    points = []
    for path in folder.glob("labels*.nii.gz"):
        image = nib.Nifti1Image.from_filename(path)
        ras = nib.affines.apply_affine(image.affine, np.argwhere(np.asarray(image.dataobj) == number))
        points += (ras * [-1, -1, 1]).tolist()
    return points


def main() -> None:
    folder = Path(sys.argv[1])
    sources = [pydicom.dcmread(path) for path in sorted(Path(sys.argv[2]).iterdir())]
    seg = hd.seg.segread(folder / "segmentation.dcm")
    for keyword in ("PatientName", "PatientID", "StudyInstanceUID", "FrameOfReferenceUID", "AccessionNumber"):
        assert seg.get(keyword) == sources[0].get(keyword), keyword
    structures = [
        {
            "Name": seg.get_segment_description(number).segment_label,
            "Readings": {
                "source images": by_source_images(seg, sources, number),
                "own frames": by_own_frames(seg, number),
                "NIfTI": by_labels(folder, number),
            },
        }
        for number in seg.segment_numbers
    ]
    json.dump(structures, sys.stdout)


main()
