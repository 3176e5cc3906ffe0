"""The losses. Their rows are regions: two to a photograph, the whole and then a part; so four to a material."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from network.model import TILTS


def region_masks(photographs: int, cells: int) -> Tensor:
    """Masks, (photographs, 2, cells, cells), of each whole photograph and of a random square 4 to 8 cells wide."""
    side, axis = torch.randint(4, 9, (photographs, 1)), torch.arange(cells)
    starts = (torch.rand(2, photographs, 1) * (cells - side + 1)).floor()
    rows, columns = (axis >= starts) & (axis < starts + side)
    part = (rows[:, :, None] & columns[:, None]).float()
    return torch.stack([torch.ones_like(part), part], 1)


def matching(log_odds: Tensor, pattern: Tensor) -> Tensor:
    """Each region must pick the other photograph of its material from all the whole photographs.

    `log_odds` is (4m regions, 2m wholes). `pattern`, (m,), is each material's main pattern: materials that share one
    may be too alike to count as rivals. The second term anchors the log odds at zero.
    """
    regions = torch.arange(len(log_odds))
    own = log_odds[regions, (regions // 2) ^ 1]
    related = pattern.repeat_interleave(4)[:, None] == pattern.repeat_interleave(2)
    rivals = log_odds.masked_fill(related, -1e4).logsumexp(1)
    return (F.softplus(rivals - own) + 0.05 * (F.softplus(-own) + F.softplus(rivals))).mean()


def lighting(light: Tensor, tilt: Tensor, slant: Tensor) -> Tensor:
    """How far `light`, (4m, TILTS + 1), is from each photograph's `tilt` and `slant`, (m, 2) in radians."""
    tilt, slant = tilt.flatten().repeat_interleave(2), slant.flatten().repeat_interleave(2)
    bins = torch.arange(TILTS) * 2 * math.pi / TILTS
    target = (200 * torch.cos(bins - tilt[:, None])).softmax(1)  # a deviation of 4°
    return F.cross_entropy(light[:, :TILTS], target) + F.smooth_l1_loss(light[:, TILTS], 2 * slant - 1.5, beta=0.2)


def crowding(vectors: Tensor) -> Tensor:
    """Minus the logarithm of the number of directions that unit `vectors` use."""
    return (vectors.T @ vectors / len(vectors)).square().sum().log()
