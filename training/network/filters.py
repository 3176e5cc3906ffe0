"""Operations on batches of square pictures, (n, side, side). Lengths are in pixels, and filters wrap round."""

import math

import torch
from torch import Tensor


def standardised(x: Tensor) -> Tensor:
    """Each picture with zero mean and unit deviation."""
    return (x - x.mean((-2, -1), keepdim=True)) / (x.std((-2, -1), keepdim=True) + 1e-6)


def frequencies(side: int) -> tuple[Tensor, Tensor]:
    """The horizontal and vertical frequencies of a real spectrum, in cycles per pixel."""
    return torch.fft.rfftfreq(side)[None, None], torch.fft.fftfreq(side)[None, :, None]


def filtered(x: Tensor, gain: Tensor) -> Tensor:
    """`x` with its spectrum multiplied by `gain`, which is given at `frequencies`."""
    return torch.fft.irfft2(torch.fft.rfft2(x) * gain, x.shape[-2:])


def gaussian(side: int, sigma: Tensor | float) -> Tensor:
    """The gain of a Gaussian blur."""
    u, v = frequencies(side)
    return torch.exp(-2 * math.pi**2 * sigma**2 * (u * u + v * v))


def blurred(x: Tensor, sigma: Tensor | float) -> Tensor:
    return filtered(x, gaussian(x.shape[-1], sigma))


def turned(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    """Coordinates along and across the direction `angle`, in radians from x towards y."""
    return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()


def slope(height: Tensor) -> Tensor:
    """Each picture's root-mean-square slope, (n, 1, 1)."""
    across, down = height[:, 1:, 1:] - height[:, 1:, :-1], height[:, 1:, 1:] - height[:, :-1, 1:]
    return (across**2 + down**2).mean((1, 2), keepdim=True).sqrt() + 1e-6
