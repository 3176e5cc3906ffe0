"""The network's arithmetic, rearranged to suit onnxruntime's CPU kernels. The results are the same."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from network.model import Network


def fused(network: Network) -> Network:
    """A copy of `network` with each batch norm folded into the layer before it."""
    network = copy.deepcopy(network).eval()
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        if isinstance(layers[1], nn.BatchNorm2d):
            layers[0], layers[1] = fuse_conv_bn_eval(layers[0], layers[1]), nn.Identity()
        elif isinstance(layers[1], nn.BatchNorm1d) and layers[1].affine:
            layers[0], layers[1] = fuse_linear_bn_eval(layers[0], layers[1]), nn.Identity()
    return network.requires_grad_(False)


def _interpolation(blocks: int) -> Tensor:
    """The smoothing and upsampling of `model.local_mean` along one axis, as a (blocks, 8 × blocks) matrix."""
    smoothed = F.avg_pool2d(torch.eye(blocks)[None, None], (1, 5), 1, (0, 2), count_include_pad=False)
    return F.interpolate(smoothed, scale_factor=(1.0, 8.0), mode="bilinear").flatten(0, 2)


def normalised(grey: Tensor) -> Tensor:
    """`model.normalised` of (n, rows, columns) in 0..255, by sums and matrix products: ordinary pooling is slow.

    Returns (n, rows, 2, columns + 4), with the first layer's padding at the left and right.
    """
    n, rows, columns = grey.shape[0], grey.shape[1] // 8, grey.shape[2] // 8
    down, across = _interpolation(rows).T, _interpolation(columns)

    def local_mean(x: Tensor, plus: float = 0) -> Tensor:
        strips = x.view(-1, 8, 8 * columns).sum(1)
        blocks = (strips.view(-1, 8) @ torch.full((8, 1), 1 / 64)).view(n, rows, columns)
        return down @ ((blocks + plus) @ across)

    ratio = torch.log(grey / local_mean(grey, 0.004 * 255) + 0.25)
    ratio = ratio - local_mean(ratio)
    deviation = local_mean(ratio * ratio, 1e-4).sqrt()
    margin = torch.zeros(n, 8 * rows, 2)
    both = torch.cat([margin, ratio / deviation, margin, margin, deviation.log() + 2, margin], 2)
    return both.view(n, 8 * rows, 2, -1)


def _packed(first: nn.Conv2d) -> nn.Conv2d:
    """The first layer, reading four pixels and writing two at a time: the quick kernels need more than two channels."""
    pair = torch.cat([F.pad(first.weight, (0, 3)), F.pad(first.weight, (2, 1))])
    packed = nn.Conv2d(8, len(pair), (5, 2), (2, 1), (2, 0))
    packed.weight.data = pair.view(-1, 2, 5, 2, 4).permute(0, 1, 4, 2, 3).reshape(-1, 8, 5, 2)
    packed.bias.data = first.bias.repeat(2)
    return packed


def _pooling(channels: int, size: int) -> nn.Conv2d:
    """Average pooling as a depthwise convolution, which is quicker in 8 bits."""
    pooling = nn.Conv2d(channels, channels, size, size, groups=channels, bias=False)
    nn.init.constant_(pooling.weight, size**-2)
    return pooling


class Cells(nn.Module):
    """`Network.cells` of a `fused` network, from uint8 (n, rows, columns) to features with channels last.

    `gains` is what `quantise.equalise` multiplied each feature by.
    """

    def __init__(self, network: Network, gains: Tensor) -> None:
        super().__init__()
        self.register_buffer("scales", 1 / gains)
        first = network.stages[0][0][0]
        self.first, self.channels = _packed(first), first.out_channels
        self.stages, self.wide, self.weight = network.stages[1:], network.wide, network.weight
        self.poolings = nn.ModuleList(_pooling(self.stages[k][0][0].out_channels, 4 >> k) for k in (0, 1))

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        # In 8 bits onnxruntime keeps channels last, so the permutations round each convolution cost nothing.
        n, rows = grey.shape[:2]
        x = normalised(grey.float()).view(n, rows, 2, -1, 4).transpose(2, 3).reshape(n, rows, -1, 8)
        x = self.first(x.permute(0, 3, 1, 2)).relu().permute(0, 2, 3, 1)
        x, maps = x.reshape(n, rows // 2, -1, self.channels).permute(0, 3, 1, 2), []
        for down, *residuals in self.stages:
            x = down(x).relu()
            for residual in residuals:
                x = (x + residual(x)).relu()
            maps.append(x)
        features = [self.poolings[0](maps[0]), self.poolings[1](maps[1]), x, self.wide(x).relu()]
        weights = self.weight(x).squeeze(1).sigmoid() + 1e-3
        return torch.cat([part.permute(0, 2, 3, 1) for part in features], 3) * self.scales, weights


class _Product(nn.Module):
    """A linear layer that is exported as a matrix product, since onnxruntime quantises no other in blocks."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.register_buffer("matrix", layer.weight.T.contiguous())
        self.bias = layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.matrix if self.bias is None else x @ self.matrix + self.bias


class Head(nn.Module):
    """`Network.head` of a `fused` network, as a module."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        for layers in (self.network.first, self.network.second, self.network.vector, self.network.light[0]):
            layers[0] = _Product(layers[0])

    def forward(self, means: Tensor, cells: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.head(means, cells))
