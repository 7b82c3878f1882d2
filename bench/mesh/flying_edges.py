"""Prints VTK's median milliseconds for a selection's surface, stepped and smoothed, and its vertices."""

import json
import statistics
import sys
import time

import numpy as np
import vtk
from vtkmodules.util import numpy_support


def main() -> None:
    job = json.loads(sys.argv[1])
    if not vtk.vtkSMPTools.SetBackend("STDThread"):
        sys.exit("this VTK has no threads")
    vtk.vtkSMPTools.Initialize(job["Threads"])
    # The margin closes the surface at the volume's faces, as voxroom's is closed.
    inside = np.pad(np.fromfile(job["File"], np.uint8).reshape(job["Dims"][::-1]), 1)
    image = vtk.vtkImageData(dimensions=inside.shape[::-1])
    image.point_data.SetScalars(numpy_support.numpy_to_vtk(inside.ravel()))

    stepped, smooth = [], []
    for _ in range(job["Runs"]):
        edges = vtk.vtkFlyingEdges3D(compute_normals=False, compute_gradients=False, compute_scalars=False)
        edges.SetInputData(image)
        edges.SetValue(0, 0.5)
        sinc = vtk.vtkWindowedSincPolyDataFilter(boundary_smoothing=False, normalize_coordinates=True)
        sinc.SetInputConnection(edges.GetOutputPort())
        began = time.perf_counter()
        edges.Update()
        stepped.append(time.perf_counter() - began)
        sinc.Update()
        smooth.append(time.perf_counter() - began)
    result = {
        "Stepped": 1000 * statistics.median(stepped),
        "Smooth": 1000 * statistics.median(smooth),
        "Vertices": edges.GetOutput().GetNumberOfPoints(),
    }
    print(json.dumps(result))


main()
