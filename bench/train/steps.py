"""Times a training step of voxroom beside PyTorch's, on the same network, batch and cores.

voxroom's step is the difference between a long and a short `voxroom train`, so it includes cutting and altering the
crops. PyTorch is given one batch that is already in memory, in the better of its two layouts.
"""

import os
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import nibabel
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

VOXROOM = Path(__file__).resolve().parents[2] / "bin" / "voxroom"
BATCH, CLASSES, TARGETS = 4, 2, 18
RECIPE = """classes = ["rest", "bright"]
normalisation = {{ method = "percentile", low = 0.5, high = 99.5 }}
training = {{ architecture = "{architecture}", steps = {steps}, hold_out = [] }}
scans = [{{ patient = "noise", images = ["scan.nii"], labels = "labels.nii" }}]
"""


class Block(nn.Module):
    """Convolution, batch norm, a skip if there is one, and PReLU."""

    def __init__(self, inputs: int, outputs: int, depth: int, side: int) -> None:
        super().__init__()
        self.conv = nn.Conv3d(inputs, outputs, (depth, side, side), padding="same", bias=False)
        self.norm = nn.BatchNorm3d(outputs)
        self.prelu = nn.PReLU(outputs)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        x = self.norm(self.conv(x))
        return self.prelu(x if skip is None else x + skip)


class UNet(nn.Module):
    crop = (5, 80, 80)
    layout = torch.channels_last_3d

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Block(1, 16, 3, 3),
                Block(16, 32, 1, 3),
                nn.Sequential(Block(32, 32, 1, 3), Block(32, 32, 3, 3)),
                nn.Sequential(Block(32, 32, 1, 3), Block(32, 32, 3, 3), Block(32, 32, 3, 3)),
            ]
        )
        self.narrow = nn.ModuleList([nn.Identity(), nn.Identity(), Block(32, 16, 1, 3)])
        self.up = nn.ModuleList([Block(32, 32, 1, 3), Block(32, 32, 3, 1), Block(16, 16, 1, 3)])
        self.last = nn.Sequential(Block(16, 16, 1, 3), Block(16, 32, 1, 1))
        self.restored = nn.Sequential(nn.Conv3d(32, 16, 1, bias=False), nn.Conv3d(16, TARGETS, 1))
        self.logits = nn.Conv3d(32, CLASSES, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for depth, layer in enumerate(self.down):
            x = layer(functional.avg_pool3d(x, (1, 2, 2)) if depth else x)
            skips.append(x)
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            x = up(functional.interpolate(narrow(x), scale_factor=(1, 2, 2), mode="trilinear"), skip)
        x = self.last(x)
        return cross_entropy(self.logits(x)) + self.restored(x).square().mean()


class PaperCNN(nn.Module):
    crop = (245, 245)
    layout = torch.channels_last

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for i, (inputs, outputs) in enumerate(pairwise([1] + [64] * 6)):
            layers += [nn.Conv2d(inputs, outputs, 3, 1 if i else 2, bias=False), nn.BatchNorm2d(64), nn.PReLU(64)]
            if i % 2:
                layers.append(nn.MaxPool2d(2, 1 if i == 5 else 2))
        layers += [nn.Conv2d(64, 200, 4, dilation=2), nn.PReLU(200), nn.Dropout(), nn.Conv2d(200, CLASSES, 1)]
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return cross_entropy(self.layers(x))


def cross_entropy(logits: Tensor) -> Tensor:
    return functional.cross_entropy(logits, torch.zeros_like(logits[:, 0], dtype=torch.long))


def peer_step(network: type[UNet] | type[PaperCNN], threads: int) -> float:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    times = []
    for layout in torch.contiguous_format, network.layout:
        model = network().to(memory_format=layout)  # type: ignore[call-overload,unused-ignore]
        batch = torch.randn(BATCH, 1, *network.crop).contiguous(memory_format=layout)
        optimiser = torch.optim.AdamW(model.parameters(), fused=True)
        for step in range(10):
            if step == 2:
                start = time.perf_counter()
            optimiser.zero_grad()
            model(batch).backward()
            optimiser.step()
        times.append((time.perf_counter() - start) / 8)
    return min(times)


def own_step(architecture: str, threads: int, folder: Path) -> float:
    """Fitting the correction takes the same time in every run of 100 steps or more."""
    seconds = []
    for steps in 100, 160:
        recipe = folder / "recipe.toml"
        recipe.write_text(RECIPE.format(architecture=architecture, steps=steps))
        start = time.perf_counter()
        subprocess.run([VOXROOM, "train", recipe, "--replace", f"--threads={threads}"], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    return (seconds[1] - seconds[0]) / 60


def main() -> None:
    print(f"PyTorch {torch.__version__}\n")
    print("| Network | Threads | voxroom, ms | PyTorch, ms | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder, scan = Path(name), np.random.default_rng(1).normal(size=(160, 160, 64)).astype(np.float32)
        nibabel.Nifti1Image(scan, np.eye(4)).to_filename(folder / "scan.nii")
        nibabel.Nifti1Image((scan > 1).astype(np.uint8), np.eye(4)).to_filename(folder / "labels.nii")
        networks: dict[str, type[UNet] | type[PaperCNN]] = {"u-net": UNet, "cnn": PaperCNN}
        for architecture, network in networks.items():
            for threads in sorted({1, len(os.sched_getaffinity(0))}):
                own, peer = own_step(architecture, threads, folder), peer_step(network, threads)
                print(f"| {architecture} | {threads} | {own * 1000:.0f} | {peer * 1000:.0f} | {peer / own:.1f} |")


if __name__ == "__main__":
    main()
