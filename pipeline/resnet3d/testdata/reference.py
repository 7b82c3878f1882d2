"""Prints, as JSON, PyTorch's features of a small volume: timm's own layers, each made a plain 3D one.

usage: reference.py [WEIGHTS.safetensors] > reference.json    (needs torch and timm)

Without weights it uses the made-up ones that the Go test makes too, and the tests need no PyTorch.
"""

import json
import sys
import zlib

import timm
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional


def made_up(name, shape):
    steps = torch.arange(shape.numel()) + zlib.crc32(name.encode()) % 1000
    values = ((steps * steps * 7 + steps * 13) % 1009 / 1009 - 0.5).reshape(shape)
    return values / 4 if len(shape) == 4 else values + name.endswith(("running_var", "weight"))


def inflate(module):
    for name, old in module.named_children():
        if isinstance(old, nn.Conv2d):
            taps = old.kernel_size[0]
            new = nn.Conv3d(old.in_channels, old.out_channels, taps, padding=old.padding[0], bias=False)
            new.weight.data = old.weight[:, :, None].repeat(1, 1, taps, 1, 1) / taps
        elif isinstance(old, nn.BatchNorm2d):
            new = nn.BatchNorm3d(old.num_features)
            new.load_state_dict(old.state_dict())
        else:
            new = inflate(old)
        setattr(module, name, new)
    return module


@torch.no_grad()
def main():
    whole = timm.create_model("resnet50")
    invented = {name: made_up(name, value.shape) for name, value in whole.state_dict().items()}
    whole.load_state_dict(load_file(sys.argv[1]) if sys.argv[1:] else invented)
    network = inflate(nn.Sequential(whole.conv1, whole.bn1, whole.act1, *whole.layer1[:2])).eval()
    network[0].padding = (0, 0, 0)  # the volume comes with a border of black
    torch.manual_seed(1)
    grey = (torch.rand(4, 3, 5) * 64).round() / 64
    mean, deviation = (torch.tensor(whole.pretrained_cfg[key]).view(1, 3, 1, 1, 1) for key in ("mean", "std"))
    features = network((functional.pad(grey, [3] * 6) - mean) / deviation)[0].movedim(0, -1)
    values = [float(f"{value:.6g}") for value in features.flatten().tolist()]
    case = {"dims": list(grey.shape), "input": grey.flatten().tolist(), "features": values}
    json.dump(case, sys.stdout, separators=",:")


if __name__ == "__main__":
    main()
