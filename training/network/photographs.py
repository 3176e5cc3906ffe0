"""Pairs of rendered grey photographs of random materials, each with its own patch, pose, light and camera.

A material is two patterns laid over each other, with random relief, paint and gloss. Maps are (n, RENDER, RENDER), with
x to the right, y down and z towards the camera. Angles are in radians, and tilt is anticlockwise as displayed.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from network.camera import capture
from network.draws import chance, log_uniform, normal, sign, uniform
from network.filters import blurred, turned
from network.pairing import Pairing, both
from network.patterns import SIDE

RENDER = 192  # pixels, before the camera samples them


class Pairs(NamedTuple):
    """Two photographs of each of m materials."""

    pattern: Tensor  # (m,), the index of each material's main pattern
    grey: Tensor  # uint8 (m, 2, rows, columns)
    tilt: Tensor  # (m, 2)
    slant: Tensor  # (m, 2)


class Pose(NamedTuple):
    """The camera. It stands `oblique` from the vertical, towards `azimuth`, which is clockwise as displayed."""

    oblique: Tensor
    azimuth: Tensor
    zoom: Tensor
    turn: Tensor
    along: Tensor  # where each pixel falls on the surface, along the azimuth
    across: Tensor


def _pose(pairing: Pairing) -> Pose:
    n, axis = pairing.photographs, torch.arange(RENDER) - RENDER / 2
    oblique = pairing.pose(torch.acos(1 - 0.4 * uniform(n) ** 3))
    azimuth = pairing.pose(uniform(n, 0, 2 * math.pi))
    along, across = turned(axis[None, None], axis[None, :, None], azimuth)
    depth = 1 + along / RENDER * oblique.sin() * uniform(n, 0, 0.45)
    zoom = 2 ** uniform(n, -0.2, 0.2)
    along, across = along / depth / zoom * oblique.cos() ** -0.6, across / depth / zoom * oblique.cos() ** 0.4
    upright = both(chance(pairing.materials, 0.3)) > 0
    turn = torch.where(upright, torch.randint(4, (n, 1, 1)) * math.pi / 2, uniform(n, 0, 2 * math.pi))
    return Pose(oblique, azimuth, zoom, pairing.pose(turn) + normal(n, 0.03) - azimuth, along, across)


def _patches(patterns: Tensor, pose: Pose, scale: Tensor, turn: Tensor) -> tuple[Tensor, Tensor]:
    """The heights and shades of two random patches of each pattern, as the camera sees them."""
    m, n = len(patterns), 2 * len(patterns)
    x, y = turned(pose.along, pose.across, pose.turn + both(turn))
    mirror, scale = both(sign(m)), both(scale)
    grid = torch.stack([mirror * x / scale + uniform(n, -140, 140), y / scale + uniform(n, -140, 140)], -1) * (2 / SIDE)
    sampled = F.grid_sample(patterns.float(), grid.view(m, 2 * RENDER, RENDER, 2), "bicubic", "reflection", False)
    height, shade = sampled.reshape(m, 2, 2, RENDER, RENDER).transpose(1, 2).flatten(0, 1).unbind(1)
    return height * scale * pose.zoom, shade


def _surface(main: Tensor, overlay: Tensor, scanned: Tensor, pose: Pose, pairing: Pairing) -> tuple[Tensor, ...]:
    """Maps of height, albedo and the main pattern's shade. Materials that are `scanned` always keep their paint."""
    m, roughly = pairing.materials, pairing.roughly
    scale, overlay_scale = log_uniform(m, 0.8, 1.6), log_uniform(m, 0.75, 2.2)
    overlay_turn = uniform(m, 0, 2 * math.pi) * chance(m, 0.5)
    height, shade = _patches(main, pose, scale, torch.zeros(m, 1, 1))
    overlay_height, overlay_shade = _patches(overlay, pose, overlay_scale, overlay_turn)
    printed = chance(m, 0.15)
    relief = log_uniform(m, 0.12, 1.2) * (1 - 0.9 * printed)
    mix = log_uniform(m, 0.15, 1.2) * chance(m, 0.5)
    height = (height + roughly(mix, 0.225) * overlay_height) * roughly(relief / (1 + mix * mix).sqrt(), 0.3)
    painted = (chance(m, 0.6) + printed + scanned).clamp(max=1)
    paint = log_uniform(m, 0.03, 0.6) ** (1 - 0.5 * printed) * painted * torch.where(scanned, sign(m, 0.9), sign(m))
    tone = shade * roughly(paint, 0.3)
    tone = tone + overlay_shade * roughly(log_uniform(m, 0.01, 0.35) * sign(m) * chance(m, 0.7), 0.3)
    return height, tone.clamp(-2.5, 1.3).exp(), shade


def _shifted(x: Tensor, right: Tensor, down: Tensor) -> Tensor:
    """At each pixel, the value of `x` this many pixels away."""
    axis = torch.arange(RENDER) + 0.5
    grid = torch.stack(torch.broadcast_tensors(axis + right, axis[:, None] + down), -1) / RENDER * 2 - 1
    return F.grid_sample(x[:, None], grid, "bilinear", "reflection", False)[:, 0]


def _direction(tilt: Tensor, slant: Tensor) -> Tensor:
    return torch.stack([slant.sin() * tilt.cos(), -slant.sin() * tilt.sin(), slant.cos()])


def _unshadowed(height: Tensor, tilt: Tensor, slant: Tensor, softness: Tensor) -> Tensor:
    """How much of the lamp each pixel sees, from 0 to 1."""
    rises = [(_shifted(height, d * tilt.cos(), -d * tilt.sin()) - height) / d for d in (1.5, 3.0, 5.5, 10.0, 18.0)]
    return torch.sigmoid((1 / slant.tan() - torch.stack(rises).amax(0)) / softness)


def _shaded(surface: tuple[Tensor, ...], tilt: Tensor, slant: Tensor, pose: Pose, pairing: Pairing) -> Tensor:
    """The linear light that reaches the camera."""
    (height, albedo, shade), m, n = surface, pairing.materials, pairing.photographs
    camera, roughly = pairing.camera, pairing.roughly
    lamp, view = _direction(tilt, slant), _direction(-pose.azimuth, pose.oblique)
    slope_y, slope_x = torch.gradient(height, dim=(1, 2))
    upwards = (1 + slope_x**2 + slope_y**2).rsqrt()

    def facing(direction: Tensor) -> Tensor:
        return ((direction[2] - slope_x * direction[0] - slope_y * direction[1]) * upwards).clamp(min=0)

    # The lamp and a fill light.
    lit = _unshadowed(height, tilt, slant, camera(log_uniform(n, 0.02, 0.25)))
    diffuse = facing(lamp) ** roughly(log_uniform(m, 0.6, 1.3), 0.15) * lit
    fill = _direction(pairing.lamp(uniform(n, 0, 2 * math.pi)), pairing.lamp(uniform(n, 0, 1.2)))
    diffuse = diffuse + facing(fill) * camera(uniform(n, 0, 0.6) * chance(n, 0.2)) * slant.cos()

    # Ambient light, which hollows get less of; then scattering under the surface.
    prominence = height - blurred(height, both(log_uniform(m, 2, 8)))
    sky = torch.sigmoid(1 + prominence * both(log_uniform(m, 0.4, 2.5)))
    ambient = camera(log_uniform(n, 0.004, 0.5) + chance(n, 0.15) * log_uniform(n, 0.5, 8))
    diffuse = diffuse * (1 + both(uniform(m) * chance(m, 0.5)) * (sky - 1)) + ambient * sky * (1 + upwards) / 2
    scattered = blurred(diffuse, both(log_uniform(m, 1, 5)))
    diffuse = torch.lerp(diffuse, scattered, both(uniform(m, 0, 0.85) * chance(m, 0.5)))

    # GGX highlights, and the sheen of cloth.
    cosine, width = facing(F.normalize(lamp + view, dim=0)), roughly(log_uniform(m, 0.07, 0.6), 0.3) ** 2
    highlight = (width / (cosine**2 * (width - 1) + 1).clamp(min=1e-4)) ** 2 * lit
    gloss = roughly(log_uniform(m, 0.08, 6) * chance(m, 0.55), 0.75) * torch.exp(shade * both(normal(m, 0.3)))
    sheen = (1 - facing(view)) ** 2 * roughly(log_uniform(m, 0.1, 2) * chance(m, 0.2), 0.75)

    parallax = (height - blurred(height, 12.0)) * pose.oblique.sin() * 0.8
    image = (albedo + sheen) * diffuse + gloss * highlight
    return _shifted(image, parallax * pose.azimuth.cos(), parallax * pose.azimuth.sin())


class Photographer:
    """Renders materials from generated `patterns` and from `scans`, which are the base of `scan_share` of them."""

    def __init__(self, patterns: Tensor, scans: Tensor | None = None, scan_share: float = 0.15) -> None:
        self.patterns, self.scans, self.scan_share = patterns, scans, scan_share

    def _choose(self, count: int, scan_share: float) -> tuple[Tensor, Tensor]:
        """Random indices, of which the negative ones are scans, and their patterns."""
        indices = torch.randint(len(self.patterns), (count,))
        chosen = self.patterns[indices]
        if self.scans is not None:
            scanned, scans = torch.rand(count) < scan_share, torch.randint(-len(self.scans), 0, (count,))
            indices[scanned], chosen[scanned] = scans[scanned], self.scans[scans[scanned]]
        return indices, chosen

    def pairs(self, count: int) -> Pairs:
        """Make up `count` materials, and photograph each twice."""
        (indices, main), (_, overlay) = self._choose(count, self.scan_share), self._choose(count, 0.2)
        pairing = Pairing(count)
        pose = _pose(pairing)
        surface = _surface(main, overlay, indices[:, None, None] < 0, pose, pairing)
        tilt = pairing.lamp(uniform(2 * count, 0, 2 * math.pi))
        slant = pairing.lamp(uniform(2 * count, 5, 81).deg2rad())
        grey = capture(_shaded(surface, tilt, slant, pose, pairing), slant, pairing)
        return Pairs(indices, grey.unflatten(0, (count, 2)), tilt.view(count, 2), slant.view(count, 2))
