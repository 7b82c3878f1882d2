"""Print the seconds that a random forest needs to learn SCAN's MARKS and label every voxel.

It learns from the most marked slice alone, and the time to label that slice is multiplied by their number.
The filter bank is not timed, as it could be computed before the first stroke.
"""

import sys
import time

import nibabel
import numpy as np
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

FILTERS = (ndimage.gaussian_filter, ndimage.gaussian_gradient_magnitude, ndimage.gaussian_laplace)
SCALES = (0.7, 1.6, 3.5, 5.0)
REACH = 10  # slices


def main() -> None:
    scan, marks = (np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj) for path in sys.argv[1:])
    marked = int(np.count_nonzero(marks, axis=(0, 1)).argmax())
    first = max(marked - REACH, 0)
    slab = scan[..., first : marked + REACH + 1].astype(np.float32)
    features = np.stack([apply(slab, scale)[..., marked - first].ravel() for apply in FILTERS for scale in SCALES], 1)
    classes = marks[..., marked].ravel()

    start = time.perf_counter()
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(features[classes > 0], classes[classes > 0])
    learnt = time.perf_counter()
    forest.predict(features)
    print(learnt - start + (time.perf_counter() - learnt) * scan.shape[2])


if __name__ == "__main__":
    main()
