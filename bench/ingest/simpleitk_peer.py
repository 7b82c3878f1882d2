"""SimpleITK's side of the ingest benchmark: reads SOURCE and writes TARGET.

SOURCE is a file, or a folder with one DICOM series. A TARGET that does not end in .nii is
compressed. Prints the seconds taken once SimpleITK was loaded.
"""

import sys
import time
from pathlib import Path
from typing import Any

import SimpleITK

sitk: Any = SimpleITK  # it has no type annotations


def convert(source: str, target: str) -> None:
    if Path(source).is_dir():
        reader = sitk.ImageSeriesReader()
        reader.SetFileNames(reader.GetGDCMSeriesFileNames(source))
        image = reader.Execute()
    else:
        image = sitk.ReadImage(source)
    sitk.WriteImage(image, target, useCompression=not target.endswith(".nii"))


if __name__ == "__main__":
    start = time.perf_counter()
    convert(sys.argv[1], sys.argv[2])
    print(time.perf_counter() - start)
