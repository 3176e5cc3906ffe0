"""The network. One pass gives a grid of cells; the weighted mean of any cells gives a vector and the light."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CHECKPOINT = Path(__file__).with_name("checkpoint.pt")
CELL = 16  # pixels
TILTS = 72  # bins round the circle
STAGES = ((24, 0), (48, 1), (80, 2), (128, 3))  # channels and residual layers, at strides 2, 4, 8 and 16
WIDE, HIDDEN, VECTOR = 384, 768, 256
FEATURES = sum(channels for channels, _ in STAGES[1:]) + WIDE


class Regions(NamedTuple):
    """What the network says of m regions."""

    vectors: Tensor  # (m, VECTOR), of unit length
    spreads: Tensor  # (m,), each vector's uncertainty
    light: Tensor  # (m, TILTS + 1): the logits of the tilt's bins, then 2 × slant − 1.5 in radians
    hidden: Tensor  # (m, HIDDEN)


def local_mean(x: Tensor) -> Tensor:
    """The smooth mean of (n, 1, rows, columns) over about 40 pixels, in the same shape."""
    coarse = F.avg_pool2d(F.avg_pool2d(x, 8), 5, 1, 2, count_include_pad=False)
    return F.interpolate(coarse, scale_factor=8.0, mode="bilinear")


def normalised(grey: Tensor) -> Tensor:
    """From (n, 1, rows, columns) in 0..1, two channels: local contrast at unit deviation, and that deviation's log."""
    ratio = torch.log(grey / (local_mean(grey) + 0.004) + 0.25)
    ratio = ratio - local_mean(ratio)
    deviation = (local_mean(ratio * ratio) + 1e-4).sqrt()
    return torch.cat([ratio / deviation, deviation.log() + 2], 1)


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


class Network(nn.Module):
    """2.2 million weights, and 0.34 G multiply-adds at 224 px."""

    def __init__(self) -> None:
        super().__init__()
        self.stages, inputs = nn.ModuleList(), 2
        for level, (channels, repeats) in enumerate(STAGES):
            down = _convolution(inputs, channels, 3 if level else 5, stride=2)
            self.stages.append(nn.ModuleList([down, *(_convolution(channels, channels) for _ in range(repeats))]))
            inputs = channels
        self.wide = _convolution(inputs, WIDE, 1)
        self.weight = nn.Conv2d(inputs, 1, 1)
        self.scale = nn.BatchNorm1d(FEATURES)
        self.first, self.second = _dense(FEATURES, HIDDEN), _dense(HIDDEN, HIDDEN)
        self.vector = nn.Sequential(nn.Linear(HIDDEN, VECTOR, bias=False), nn.BatchNorm1d(VECTOR, affine=False))
        self.spread = nn.Linear(HIDDEN, 1)
        self.light = nn.Sequential(_dense(FEATURES, 256), nn.Linear(256, TILTS + 1))
        self.odds = nn.Parameter(torch.tensor([0.5, 1.0]))

    def cells(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """Describe each cell of (n, 1, rows, columns) pictures: sRGB in 0..1, with sides that are multiples of CELL.

        Returns features, (n, FEATURES, rows / CELL, columns / CELL), and weights, the same with one channel.
        """
        with torch.autocast(grey.device.type, enabled=False):
            x = normalised(grey)
        x, maps = x.contiguous(memory_format=torch.channels_last), []
        for down, *residuals in self.stages:
            x = down(x).relu()
            for residual in residuals:
                x = (x + residual(x)).relu()
            maps.append(x)
        features = [F.avg_pool2d(maps[1], 4), F.avg_pool2d(maps[2], 2), x, self.wide(x).relu()]
        return torch.cat(features, 1), self.weight(x).float().sigmoid() + 1e-3

    def head(self, means: Tensor, cells: Tensor) -> Regions:
        """Describe regions from their cells' weighted `means`, (m, FEATURES), and how many `cells` each has, (m,)."""
        x = self.scale((means + 1e-3).sqrt())
        hidden = self.first(x)
        hidden = hidden + self.second(hidden)
        spreads = 0.025 * torch.exp(1.5 * torch.tanh(self.spread(hidden)[:, 0] / 16) - 0.15 * (cells / 100).log())
        return Regions(F.normalize(self.vector(hidden), dim=1), spreads, self.light(x), hidden)

    def regions(self, features: Tensor, weights: Tensor, masks: Tensor) -> Regions:
        """Describe the regions that `masks`, (n, k, rows, columns) of 0 and 1, cut from `cells`: n × k in all."""
        shares = (masks * weights).flatten(2)
        means = shares @ features.float().flatten(2).transpose(1, 2) / shares.sum(2, keepdim=True)
        return self.head(means.flatten(0, 1), masks.sum((2, 3)).flatten())

    def log_odds(self, a: Tensor, spreads_a: Tensor, b: Tensor, spreads_b: Tensor) -> Tensor:
        """The log odds that each of the vectors `a` shows the same material as each of `b`: (len(a), len(b))."""
        spread = spreads_a[:, None] + spreads_b[None]
        return 4 * self.odds[0] + (a @ b.T - 1) / spread - 4 * self.odds[1] * (spread / 0.05).log()


def load(path: Path = CHECKPOINT) -> Network:
    """The network of a checkpoint, ready for inference."""
    network = Network()
    network.load_state_dict(torch.load(path, map_location="cpu"))
    return network.eval()


def save(network: Network, path: Path) -> None:
    """Write a checkpoint, with matrices in half precision to halve its size."""
    torch.save({name: (x.half() if x.ndim > 1 else x).cpu() for name, x in network.state_dict().items()}, path)
