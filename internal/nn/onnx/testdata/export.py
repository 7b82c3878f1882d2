"""Exports small U-Nets, written the ways that people write them, with both of PyTorch's exporters.

usage: export.py DIR    (needs torch and onnxscript)

The files in pytorch/ were made so, and the tests need no PyTorch. Each has random weights. NAME-static
keeps the example's size, NAME-dynamic frees its spatial axes.
"""

import sys
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional


def layers(rank, *names):
    return [getattr(nn, f"{name}{rank}d") for name in names]


def block(rank, inputs, outputs, activation, **options):
    conv, norm = layers(rank, "Conv", "BatchNorm")
    return nn.Sequential(conv(inputs, outputs, 3, **{"padding": 1, **options}), norm(outputs), activation)


class PadToSkip(nn.Module):
    """Bilinear with aligned corners, padded to the size of the skip; a sigmoid head."""

    def __init__(self):
        super().__init__()
        self.top, self.middle = block(2, 1, 4, nn.ReLU(True), bias=False), block(2, 4, 6, nn.ReLU(True))
        self.bottom, self.up = block(2, 6, 6, nn.ReLU()), nn.Upsample(None, 2, "bilinear", align_corners=True)
        self.ups = nn.ModuleList([block(2, 12, 4, nn.ReLU()), block(2, 8, 4, nn.ReLU())])
        self.head = nn.Conv2d(4, 1, 1)

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(functional.max_pool2d(top, 2))
        x = self.bottom(functional.max_pool2d(middle, 2))
        for skip, layer in zip([middle, top], self.ups, strict=True):
            x = self.up(x)
            dy, dx = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
            x = layer(torch.cat([skip, functional.pad(x, [dx // 2, dx - dx // 2, dy // 2, dy - dy // 2])], dim=1))
        return x, torch.sigmoid(self.head(x))


class ResizeToSkip(nn.Module):
    """Strided and dilated, reflected at the edges, resized to the size of the skip; a softmax head."""

    def __init__(self, rank):
        super().__init__()
        self.linear = "bilinear" if rank == 2 else "trilinear"
        self.top = block(rank, 1, 4, nn.LeakyReLU(0.1), padding_mode="reflect")
        self.middle = block(rank, 4, 5, nn.ReLU6(), stride=2)
        self.pool = layers(rank, "AvgPool")[0](2)
        self.bottom = block(rank, 5, 5, nn.ELU(), dilation=2, padding=2)
        self.ups = nn.ModuleList([block(rank, 10, 3, nn.GELU()), block(rank, 7, 4, nn.SiLU())])
        self.head = nn.Sequential(layers(rank, "Dropout")[0](), layers(rank, "Conv")[0](4, 3, 1), nn.Softmax(1))

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(4 * top)
        x = functional.interpolate(self.bottom(self.pool(middle)), size=middle.shape[2:])
        x = self.ups[0](torch.cat([x, middle], 1))
        x = functional.interpolate(x, size=top.shape[2:], mode=self.linear, align_corners=False)
        x = self.ups[1](torch.cat([x, top], 1))
        return x, self.head(x)


class Residual(nn.Module):
    """3D, with transposed convolutions and an attention gate; at first only the plane is halved."""

    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.3, 0.6]))
        self.top, self.shortcut = block(3, 2, 4, nn.PReLU(4)), nn.Conv3d(2, 4, 1)
        self.middle = nn.Sequential(nn.MaxPool3d((1, 2, 2)), block(3, 4, 5, nn.PReLU(), padding="same"))
        self.bottom = nn.Sequential(nn.Conv3d(5, 6, 2, 2), nn.Hardswish(), nn.ConvTranspose3d(6, 5, 3, 2, 1, 1))
        self.up = nn.Sequential(nn.BatchNorm3d(5), nn.ReLU(), nn.ConvTranspose3d(5, 4, (1, 2, 2), (1, 2, 2)))
        self.gate = nn.Sequential(nn.Conv3d(4, 1, 1), nn.Sigmoid())
        self.last = block(3, 8, 3, nn.Tanh(), padding_mode="replicate")

    def forward(self, x):
        x = (x - self.mean.view(1, -1, 1, 1, 1)) / 0.8
        top = self.top(x) + self.shortcut(x)
        middle = self.middle(top)
        up = self.up(self.bottom(middle) + middle)
        return functional.log_softmax(self.last(torch.cat([top * self.gate(up + top), up], 1)), 1)


class CropSkip(nn.Module):
    """Unpadded, as U-Net first was: the middle of the skip is cut out. The output is 12 smaller."""

    def __init__(self):
        super().__init__()
        self.top, self.last = block(2, 1, 4, nn.Mish(), padding=0), block(2, 8, 3, nn.Hardtanh(), padding=0)
        self.bottom = nn.Sequential(
            nn.MaxPool2d(2),
            block(2, 4, 6, nn.SELU(), padding=0),
            block(2, 6, 6, nn.GELU("tanh"), padding=0),
            nn.ConvTranspose2d(6, 4, 2, 2),
        )

    def forward(self, x):
        top = self.top(x)
        up = self.bottom(top)
        (height, width), (rows, columns) = top.shape[-2:], up.shape[-2:]
        y, x = (height - rows) // 2, (width - columns) // 2
        return self.last(torch.cat([top[:, :, y : y + rows, x : x + columns], up], 1))


def main():
    torch.manual_seed(1)
    for name, network, shape in [
        ("pad-to-skip", PadToSkip(), (1, 1, 24, 40)),
        ("resize-to-skip-2d", ResizeToSkip(2), (1, 1, 24, 40)),
        ("resize-to-skip-3d", ResizeToSkip(3), (1, 1, 8, 12, 36)),
        ("resize-to-skip-odd", ResizeToSkip(3), (1, 1, 5, 11, 37)),
        ("residual", Residual(), (1, 2, 6, 12, 36)),
        ("crop-skip", CropSkip(), (1, 1, 28, 52)),
    ]:
        network(2 * torch.randn(shape))  # moves batch norm's statistics
        network.eval()
        free = [axis for axis in range(len(shape)) if axis != 1]
        for variant, options in {
            "static": {},
            "dynamic": {"dynamic_shapes": (dict.fromkeys(free, torch.export.Dim.AUTO),)},
            "script-static": {"dynamo": False},
            "script-dynamic": {"dynamo": False, "dynamic_axes": {"x": {axis: f"size{axis}" for axis in free}}},
            "script-opset-11": {"dynamo": False, "opset_version": 11},
        }.items():
            if "odd" in name and variant != "static":
                continue
            path = Path(sys.argv[1], f"{name}-{variant}.onnx")
            torch.onnx.export(network, (torch.randn(shape),), path, input_names=["x"], verbose=False, **options)
            forget_sources(path)


def forget_sources(path):
    """Drops the stack traces, which name this machine's files and outweigh the network."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    for part in [graph, *graph.node, *graph.value_info, *graph.input, *graph.output]:
        del part.metadata_props[:]
    path.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
