"""What the room and the camera do to a render: uneven light, blur, noise, tone curves, clutter and JPEG."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from network.draws import chance, log_uniform, normal, uniform
from network.filters import blurred, filtered, frequencies, gaussian, turned
from network.pairing import Pairing, both

SIZE = 160  # a photograph's side, in pixels


def _coordinates(side: int) -> tuple[Tensor, Tensor]:
    axis = torch.arange(side) / side - 0.5
    return axis[None, None], axis[None, :, None]


def _unevenly_lit(image: Tensor) -> Tensor:
    """Falloff, a hot spot, and now and then the edge of a shadow."""
    n, (x, y) = len(image), _coordinates(image.shape[-1])
    spot = log_uniform(n, 0.4, 5) * chance(n, 0.12)
    spot = spot / (1 + ((x - normal(n, 0.3)) ** 2 + (y - normal(n, 0.3)) ** 2) / log_uniform(n, 0.01, 0.15)) ** 2
    beyond = turned(x, y, uniform(n, 0, 2 * math.pi))[0] - normal(n, 0.25)
    shadow = torch.sigmoid(beyond / log_uniform(n, 0.01, 0.1)) * uniform(n, 0.2, 0.7) * chance(n, 0.05)
    return image * torch.exp(x * normal(n, 0.3) + y * normal(n, 0.3)) * (1 + spot) * (1 - shadow)


def _through_lens(image: Tensor, pairing: Pairing) -> Tensor:
    """Defocus and shake, then sampling at SIZE."""
    n, side = len(image), image.shape[-1]
    sigma = pairing.camera(uniform(n, 0, 0.85)) + normal(n, 0.08)
    sigma = sigma + chance(n, 0.2) * uniform(n) ** 1.5 * 2.2 * both(pairing.difficulty > 0.4)
    along, _ = turned(*frequencies(side), uniform(n, 0, math.pi))
    shake = torch.sinc(along * uniform(n, 2, 10) * chance(n, 0.08) * both(pairing.difficulty > 0.6))
    image = filtered(image, gaussian(side, sigma) * shake)
    return F.interpolate(image[:, None], SIZE, mode="bicubic")[:, 0].clamp(min=0)


def _developed(image: Tensor, slant: Tensor, pairing: Pairing) -> Tensor:
    """From linear light to display values: exposure, noise, a tone curve and sharpening."""
    n, camera = len(image), pairing.camera
    exposure = camera(log_uniform(n, 0.04, 0.5)) * torch.exp(normal(n, 0.2))
    exposure = exposure * (slant.cos() / 0.7) ** camera(chance(n, 0.4))  # a fixed exposure darkens under a low lamp
    image = image * exposure / (image.mean((1, 2), keepdim=True) + 1e-6)
    grain, amount = torch.randn_like(image), camera(log_uniform(n, 0.0004, 0.014))
    grain = torch.lerp(grain, 2 * blurred(grain, 0.7), camera(chance(n, 0.5)))
    image = image + amount * (image + 0.01).sqrt() * grain
    contrast, black = camera(log_uniform(n, 0.75, 1.9)), camera(normal(n, 0.012))
    image = exposure ** (1 / 2.2) * (image.clamp(min=1e-6) / exposure) ** (contrast / 2.2) + black
    image = torch.lerp(image, torch.tanh(image * 1.2), camera(chance(n, 0.3)))
    sharpening = camera(chance(n, 0.35) * uniform(n, 0.2, 1.3))
    return (image + sharpening * (image - blurred(image, camera(log_uniform(n, 0.7, 2.5))))).clamp(0, 1)


def _cluttered(image: Tensor) -> Tensor:
    """Now and then something else at one side: a margin, a label or another material."""
    n = len(image)
    outwards, _ = turned(*_coordinates(SIZE), torch.randint(4, (n, 1, 1)) * math.pi / 2 + normal(n, 0.15))
    covered = (outwards > uniform(n, 0.25, 0.5)) * chance(n, 0.08)
    return torch.lerp(image, torch.where(chance(n, 0.5) > 0, image.roll(7, 0), uniform(n) ** 0.5), covered)


def _compressed(image: Tensor, strength: Tensor) -> Tensor:
    """JPEG's rounding of the cosine transform of each 8 px block."""
    k = torch.arange(8.0)
    basis = torch.cos((2 * k + 1) * k[:, None] * math.pi / 16) / 2
    basis[0] /= math.sqrt(2)
    basis = torch.kron(basis, basis)
    step = ((10 + 2 * (k[:, None] + k).flatten() ** 1.6) * strength[..., None]).clamp(min=1) / 255
    blocks = image.view(len(image), SIZE // 8, 8, SIZE // 8, 8).transpose(2, 3)
    coefficients = (blocks.flatten(3) @ basis.T / step).round() * step
    return (coefficients @ basis).view(blocks.shape).transpose(2, 3).reshape(image.shape)


def capture(image: Tensor, slant: Tensor, pairing: Pairing) -> Tensor:
    """Photograph (n, side, side) renders in linear light, lit from `slant` radians, as uint8 (n, SIZE, SIZE)."""
    n = len(image)
    image = _cluttered(_developed(_through_lens(_unevenly_lit(image), pairing), slant, pairing))
    image = _compressed(image, pairing.camera(log_uniform(n, 0.1, 2.2) * chance(n, 0.4)))
    return (image.clamp(0, 1) * 255).round().byte()
