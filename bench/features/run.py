"""Races voxroom against its peers, and prints the tables of docs/performance.md."""

import argparse
import os
import platform
import subprocess
from importlib.metadata import version

import features
import quantisation
import ready
from inputs import HEAD_MRI, HELPERS

PARTS = ["features", "ready", "quantisation", "kernels"]


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--networks", nargs="+", choices=list(features.SIZES), default=list(features.SIZES))
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, cores}))
    parser.add_argument(
        "--quantise", nargs=2, action="append", metavar=("MODEL", "SCAN"), help="a model and a NIfTI file"
    )
    arguments = parser.parse_args()

    peers = "onnxruntime", "torch", "faiss-cpu", "simpleitk", "scipy"
    print(f"{cores} cores;", ", ".join(f"{name} {version(name)}" for name in peers))
    if "features" in arguments.parts:
        features.print_tables(arguments.networks, arguments.threads)
    if "ready" in arguments.parts:
        ready.print_table(cores)
    if "quantisation" in arguments.parts:
        quantisation.print_table(arguments.quantise or [["general", HEAD_MRI]], cores)
    if "kernels" in arguments.parts and platform.machine() == "x86_64":
        subprocess.run([HELPERS / "kernels"], check=True)


if __name__ == "__main__":
    main()
