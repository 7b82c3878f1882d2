"""Prints the median milliseconds in which VTK's GPU volume mapper draws the job given as JSON."""

import json
import statistics
import sys
import time

import numpy as np
import vtk
from vtkmodules.util import numpy_support


def main() -> None:
    job = json.loads(sys.argv[1])
    image = vtk.vtkImageData(dimensions=job["Dims"], spacing=job["Spacing"])
    image.point_data.SetScalars(numpy_support.numpy_to_vtk(np.fromfile(job["File"], np.uint16)))

    voxel = min(job["Spacing"])
    mapper = vtk.vtkGPUVolumeRayCastMapper(auto_adjust_sample_distances=False, sample_distance=voxel)
    mapper.SetInputData(image)
    opacity = vtk.vtkPiecewiseFunction()
    opacity.AddSegment(job["Clear"], 0, job["Opaque"], 1)
    colour = vtk.vtkColorTransferFunction()
    colour.AddRGBSegment(job["Clear"], 0.55, 0.55, 0.55, job["Opaque"], 0.8, 0.8, 0.8)
    look = vtk.vtkVolumeProperty()
    look.SetScalarOpacity(opacity)
    look.SetScalarOpacityUnitDistance(voxel)
    look.SetColor(colour)
    look.SetInterpolationTypeToLinear()
    look.ShadeOn()

    renderer = vtk.vtkRenderer()
    renderer.AddVolume(vtk.vtkVolume(mapper=mapper, property=look))
    window = vtk.vtkRenderWindow(off_screen_rendering=True, multi_samples=0, size=(job["Side"], job["Side"]))
    window.AddRenderer(renderer)
    camera = renderer.GetActiveCamera()
    camera.SetPosition(0, 1, 0)
    camera.SetViewUp(0, 0, 1)
    camera.ParallelProjectionOn()
    renderer.ResetCamera()
    camera.SetParallelScale(job["Pixel"] * job["Side"] / 2)

    times = []
    for _ in range(job["Views"]):
        renderer.ResetCameraClippingRange()
        began = time.perf_counter()
        window.Render()
        window.WaitForCompletion()
        times.append(time.perf_counter() - began)
        camera.Azimuth(360 / job["Views"])

    capture = vtk.vtkWindowToImageFilter(input=window)
    capture.Update()
    if np.mean(numpy_support.vtk_to_numpy(capture.GetOutput().point_data.GetScalars()) > 0) < 0.02:
        sys.exit("the picture is empty")
    print(1000 * statistics.median(times))


main()
