"""Times the daemon from a scan's last file having settled to its analysis being ready.

usage: settled.py VOXROOM SCAN    times the GPU; SCAN is a folder of DICOM files, which is moved and put back
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

SETTLE = 1.0  # seconds
START = 3.0  # seconds that the daemon is given to start, and to check its GPU


def peak_bytes(daemon: psutil.Process) -> int:
    """Adds up the most memory that the daemon and each worker that is alive have held."""
    total = 0
    for process in [daemon, *daemon.children(recursive=True)]:
        try:
            status = Path(f"/proc/{process.pid}/status").read_text()
            total += 1024 * int(status.split("VmHWM:")[1].split()[0])
        except (OSError, IndexError):  # it has just ended
            continue
    return total


def time_daemon(voxroom: str, scan: Path, backend: str) -> tuple[float, int]:
    """The clock starts one settling time after the files appear, however long the daemon takes to notice."""
    with tempfile.TemporaryDirectory(dir=scan.parent) as folder:
        drop, socket, settings = Path(folder, "drop"), Path(folder, "socket"), Path(folder, "voxroom.toml")
        drop.mkdir()
        settings.write_text('backend = "cpu"\n' if backend == "cpu" else "")
        places = [f"--drop={drop}", f"--state={folder}/state", f"--socket={socket}", f"--config={settings}"]
        daemon = psutil.Popen([voxroom, "serve", *places, f"--settle={SETTLE}s"], stderr=subprocess.DEVNULL)
        try:
            time.sleep(START)
            client = httpx.Client(transport=httpx.HTTPTransport(uds=str(socket)))
            scan.rename(drop / scan.name)
            start, peak, state = time.perf_counter() + SETTLE, 0, ""
            while state != "ready":
                time.sleep(0.03)
                peak = max(peak, peak_bytes(daemon))
                for row in client.get("http://voxroom/v1/series").json():
                    if (state := row["state"]) in ("failed", "skipped"):
                        raise RuntimeError(row["reason"])
            seconds = time.perf_counter() - start
            if (status := client.get("http://voxroom/v1/status").json())["backend"] != backend:
                raise RuntimeError(f"the daemon does not use {backend}: {status}")
        finally:
            daemon.terminate()
            daemon.wait()
        (drop / scan.name).rename(scan)
    return seconds, peak


if __name__ == "__main__":
    for _ in range(2):
        seconds, peak = time_daemon(sys.argv[1], Path(sys.argv[2]), "cuda")
        print(f"Settled to ready in {seconds:.2f} s and {peak >> 20} MB")
