"""Generated patterns. Each kind takes a count n, and returns heights and shades, both (n, SIDE, SIDE).

They share nothing with `anylight.surface.generate`, whose surfaces therefore stay a fair test of the network.
"""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from network.draws import chance, log_uniform, normal, one_of, sign, uniform
from network.filters import blurred, filtered, frequencies, slope, standardised, turned

SIDE = 512


def _field(n: int, wavelength: Tensor, fall: Tensor | float = 3.0, stretch: Tensor | float = 1.0) -> Tensor:
    """Gaussian noise of unit deviation: white above `wavelength`, and falling as a power below it."""
    u, v = frequencies(SIDE)
    gain = (1 + ((u * stretch) ** 2 + v * v) * wavelength**2) ** (-fall / 2)
    return standardised(filtered(torch.randn(n, SIDE, SIDE), gain))


def _wobbly(n: int, amount: Tensor, wavelength: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's x and y, smoothly displaced by about `amount`."""
    axis = torch.arange(SIDE).float()
    return axis + amount * _field(n, wavelength, 4.0), axis[:, None] + amount * _field(n, wavelength, 4.0)


def _lookup(table: Tensor, rows: Tensor, columns: Tensor) -> list[Tensor]:
    """Each channel of `table`, (n, channels, k, k), at whole coordinates, which wrap round."""
    k = table.shape[-1]
    at = ((rows.long() % k) * k + columns.long() % k).flatten(1)
    return [plane.flatten(1).gather(1, at).view(-1, SIDE, SIDE) for plane in table.unbind(1)]


def _warped(picture: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`picture`, of any size, sampled at coordinates that run from 0 to SIDE."""
    return F.grid_sample(picture[:, None], torch.stack([x, y], -1) / SIDE * 2 - 1, "bicubic", "reflection", False)[:, 0]


def _shaped(field: Tensor) -> Tensor:
    """A standardised field as it is, or made into creases, plateaus, islands, ridges or peaks."""
    n = len(field)
    level = uniform(n, -1.4, 1.4)
    creases = (field - level / 2).abs()
    plateaus = torch.tanh(log_uniform(n, 1, 8) * (field - level))
    islands = torch.maximum(field, level.abs() * 1.3)
    ridges = torch.exp(-((creases * log_uniform(n, 2, 10)) ** 2))
    peaks = torch.exp(field * uniform(n, 0.3, 0.9))
    return one_of(field, field, creases, plateaus, islands, ridges, peaks)


def _from_field(field: Tensor) -> tuple[Tensor, Tensor]:
    field = standardised(field)
    height = _shaped(field)
    return height * sign(len(field)), one_of(height, _shaped(field))


def noise(n: int) -> tuple[Tensor, Tensor]:
    """Warped fractal noise: plaster, stone, paper."""
    stretch = log_uniform(n, 1.3, 14) ** chance(n, 0.3)
    field = _field(n, log_uniform(n, 4, 90), uniform(n, 1.0, 4.5), stretch)
    field = _warped(field, *_wobbly(n, log_uniform(n, 0.5, 14) * chance(n, 0.4), log_uniform(n, 20, 200)))
    return _from_field(field * torch.exp(_field(n, log_uniform(n, 10, 120)) * uniform(n, 0, 0.6) * chance(n, 0.4)))


def bands(n: int) -> tuple[Tensor, Tensor]:
    """Rings and peaks in the spectrum: labyrinths, ripples, crepe, irregular lattices."""
    gain, base = torch.zeros(()), 1 / log_uniform(n, 3.5, 40)
    for k in range(4):
        angle = one_of(torch.full((n, 1, 1), k * math.pi / 2), uniform(n, 0, math.pi))
        along, across = turned(*frequencies(SIDE), angle)
        radius, centre = torch.hypot(along, across) + 1e-6, base * log_uniform(n, 0.5, 2) ** min(k, 1)
        ring = torch.exp(-(((radius / centre).log() / log_uniform(n, 0.04, 0.5)) ** 2))
        lobe = ring * torch.exp(-((across / radius) ** 2) * log_uniform(n, 0.3, 200) * chance(n, 0.65))
        strength = chance(n, 0.55) * uniform(n, 0.3, 1) if k else 1
        gain = gain + strength * lobe / (lobe.norm(dim=(1, 2), keepdim=True) + 1e-3)
    return _from_field(filtered(torch.randn(n, SIDE, SIDE), gain))


def veins(n: int) -> tuple[Tensor, Tensor]:
    """Wood and marble: contour lines of a smooth field, with pores along the grain."""
    x, _ = _wobbly(n, log_uniform(n, 1, 25), log_uniform(n, 60, 400))
    straight = x / log_uniform(n, 5, 70) * chance(n, 0.75)
    figure = _field(n, log_uniform(n, 40, 400), uniform(n, 2, 3.5), log_uniform(n, 1, 10)) * log_uniform(n, 0.1, 1.5)
    phase, skew = (straight + figure) % 1, uniform(n, 0.5, 0.93)
    rings = torch.minimum(phase / skew, (1 - phase) / (1 - skew)).clamp(min=0) ** log_uniform(n, 0.6, 8)
    rings = standardised(rings * torch.exp(_field(n, log_uniform(n, 20, 200)) * uniform(n, 0, 0.6)))
    pores = standardised(_shaped(_field(n, log_uniform(n, 2, 8), uniform(n, 1.5, 3), log_uniform(n, 2, 25))))
    return rings * uniform(n) + pores * sign(n), pores * log_uniform(n, 0.1, 2) * sign(n) - rings


def voronoi(n: int) -> tuple[Tensor, Tensor]:
    """Voronoi cells, from a lattice to a random scatter: leather, cracks, pebbles, crystals, holes."""
    pitch, ones = log_uniform(n, 5, 60), torch.ones(n, 1, 1)
    x, y = _wobbly(n, pitch * log_uniform(n, 0.01, 0.35), pitch * log_uniform(n, 1, 8))
    x, y = x / pitch, y / (pitch * log_uniform(n, 0.7, 3) ** chance(n, 0.35))
    jitter, stagger, seeds = one_of(ones, ones, uniform(n) ** 2), chance(n, 0.5) / 2, torch.rand(n, 5, 128, 128)
    power = one_of(*[2 * ones] * 3, log_uniform(n, 1, 8))
    nearest = second = own = facet = torch.full((n, SIDE, SIDE), 9.0)
    for down in (-1, 0, 1):
        row = y.floor() + down
        staggered = x - stagger * (row % 2)
        for across in (-1, 0, 1):
            column = staggered.floor() + across
            seed_x, seed_y, value, lean_x, lean_y = _lookup(seeds - 0.5, row, column)
            dx, dy = staggered - column - 0.5 - jitter * seed_x, y - row - 0.5 - jitter * seed_y
            distance = (dx.abs() ** power + dy.abs() ** power) ** (1 / power)
            nearer = distance < nearest
            second = torch.where(nearer, nearest, torch.minimum(second, distance))
            own, facet = torch.where(nearer, value + 0.5, own), torch.where(nearer, dx * lean_x + dy * lean_y, facet)
            nearest = torch.minimum(nearest, distance)
    tiles = 1 - torch.exp(-(second - nearest) / log_uniform(n, 0.03, 0.6))
    radius = uniform(n, 0.15, 0.6) * (1 - uniform(n) * own * 0.8)
    spots = (1 - (nearest / radius) ** 2).clamp(min=0) ** uniform(n, 0.3, 1.5)
    uneven_tiles, crystals = tiles * (1 + own * uniform(n)), facet * 3 + tiles * uniform(n, 0, 0.4)
    height = one_of(-2 * nearest**2, tiles, uneven_tiles, crystals, spots, -spots, nearest)
    return height * sign(n, 0.8), one_of(own, own * tiles, _shaped(standardised(own)), height)


def _interlacing(row: Tensor, column: Tensor) -> Tensor:
    """1 where the warp lies over the weft: plain weave, twill, herringbone, basket or a random draft."""
    n = len(row)
    repeat = torch.tensor([2, 2, 2, 2, 3, 3, 4, 4, 5, 6, 8])[torch.randint(11, (n, 1, 1))]
    zigzag = one_of(column, column, column, (column % (4 * repeat) - 2 * repeat).abs())
    move = 1 + (uniform(n) ** 2 * (repeat - 1)).floor()
    twill = ((row + zigzag * move) % repeat < 1 + (uniform(n) * (repeat - 1)).floor()).float()
    draft = (_lookup(torch.rand(n, 1, 8, 8), row % (repeat + 1), column % (repeat + 1))[0] > 0.5).float()
    basket = ((row / 2).floor() + (column / (1 + chance(n, 0.5))).floor()) % 2
    return one_of(twill, twill, twill, twill, draft, basket)


def weave(n: int) -> tuple[Tensor, Tensor]:
    """Woven cloth, of twisted threads that vary in thickness and shade."""
    pitch = log_uniform(n, 3, 30)
    x, y = _wobbly(n, pitch * log_uniform(n, 0.02, 0.35), log_uniform(n, 15, 150))
    x, y = x / pitch, y / (pitch * log_uniform(n, 0.55, 1.8))
    lift = blurred(_interlacing(y.floor(), x.floor()), pitch * uniform(n, 0.15, 0.4)) * log_uniform(n, 0.5, 2)
    slub, width, roundness = log_uniform(n, 0.03, 0.4), uniform(n, 0.6, 1.15), uniform(n, 0.4, 1.3)

    def threads(along: Tensor, across: Tensor, raised: Tensor) -> tuple[Tensor, Tensor]:
        thread, knots, run = across.floor(), torch.randn(n, 1, 256, 256), along / log_uniform(n, 4, 40)
        before, after = (_lookup(knots, thread, run.floor() + k)[0] for k in (0, 1))
        drift = torch.lerp(before, after, run % 1)
        offset = (across % 1 - 0.5) * 2 / (width * (1 + slub * drift).clamp(min=0.3))
        profile = (1 - offset**2).clamp(min=0) ** roundness
        turns = along * uniform(n, 0.3, 1.5) + across * uniform(n, -3, 3) + 7 * drift
        twist = torch.sin(2 * math.pi * turns) * uniform(n, 0, 0.15)
        stripes = _lookup(torch.randn(n, 1, 24, 24), thread % torch.randint(2, 24, (n, 1, 1)), thread * 0)[0]
        shade = stripes * chance(n, 0.2) * 2 + drift * uniform(n) + normal(n)
        return (profile * (1 + slub * drift + twist) + raised) * (profile > 0), shade

    warp, warp_shade = threads(y, x, lift)
    weft, weft_shade = threads(x, y, lift.amax((1, 2), keepdim=True) - lift)
    height = torch.maximum(warp, weft)
    return height, torch.where(warp > weft, warp_shade, weft_shade) + standardised(height) * uniform(n)


def motifs(n: int) -> tuple[Tensor, Tensor]:
    """A random motif, repeated: knits, ribs, embossing, prints."""
    pitch = log_uniform(n, 5, 70)
    x, y = _wobbly(n, pitch * log_uniform(n, 0.005, 0.2), pitch * log_uniform(n, 2, 12))
    x, y = x / pitch, y / (pitch * log_uniform(n, 0.4, 2))
    x = x + chance(n, 0.3) * y.floor() / 2  # a brick repeat
    x = one_of(x % 1, (x % 1 - 0.5).abs())  # a mirrored one
    u, v = frequencies(64)
    ribbed, wavelength = chance(n, 0.2), 64 / (pitch / 6).clamp(1, 5) / uniform(n, 0.7, 1.5)
    gain = torch.exp(-(u**2 + v**2 * (1 + 300 * ribbed)) * wavelength**2)
    motif = _shaped(standardised(filtered(torch.randn(n, 64, 64), gain)))
    height = _warped(motif, x * SIDE, y % 1 * SIDE) * torch.exp(_field(n, pitch * 2) * log_uniform(n, 0.02, 0.4))
    return height * sign(n), height * sign(n)


def heaps(n: int, fibres: bool = False) -> tuple[Tensor, Tensor]:
    """Grains, flakes or fibres, dropped in layers. Each layer is a turned grid with at most one piece to a box."""
    radius = log_uniform(n, 0.8, 4) if fibres else log_uniform(n, 1.5, 16)
    length = log_uniform(n, 4, 22) if fibres else log_uniform(n, 1, 3)
    x, y = _wobbly(n, radius * log_uniform(n, 0.05, 0.5) * (1 + 4 * fibres), radius * log_uniform(n, 3, 30))
    disorder, variety, cover = log_uniform(n, 0.1, 12), uniform(n, 0.05, 0.9), log_uniform(n, 0.04, 2)
    depth, dome, power = radius * log_uniform(n, 0.2, 3), log_uniform(n, 0.2, 1.3), log_uniform(n, 1.2, 5)
    bend, contrast = uniform(n) ** 2 * 4 * fibres, uniform(n, 0.1, 1.2)
    swing = 0.5 * disorder.clamp(max=4) / length.sqrt().clamp(max=3)
    height = shade = torch.zeros(n, SIDE, SIDE)
    for _ in range(14):
        u, v = turned(x + uniform(n, 0, 999), y + uniform(n, 0, 999), normal(n) * disorder)
        largest = radius * torch.exp(normal(n) * variety * 0.5)
        box_width, box_height = largest * length * 2.6, largest * (3.2 + (length - 1) * 0.45)
        u, v = u / box_width, v / box_height
        p, q, shrink, angle, level, tone = _lookup(torch.rand(n, 6, 64, 64), v.floor(), u.floor())
        p, q = p - 0.5, q - 0.5  # these place a piece in its box, and also bend and tip it
        u, v = (u % 1 - 0.5 - p * 0.25) * box_width, (v % 1 - 0.5 - q * 0.35) * box_height
        along, across = turned(u, v, (angle - 0.5) * swing)
        size = largest * (1 - variety * shrink * 0.7)
        along = along / (size * length)
        inside = 1 - along.abs() ** power - (across / size + bend * p * along * along).abs() ** power
        top = (inside.clamp(min=0).sqrt() * size * dome + depth * level + along * size * q).clamp(min=0.01)
        top = top * (inside > 0) * ((tone * 37) % 1 < cover)
        shade, height = torch.where(top > height, 1 + contrast * (tone - 0.5) * 3, shade), torch.maximum(height, top)
    return height * sign(n, 0.95 if fibres else 0.7), shade * sign(n)


def tangles(n: int) -> tuple[Tensor, Tensor]:
    """Noise through a few random rectified filters: structure that none of the other kinds has."""
    x = torch.randn(1, n * 4, SIDE // 16, SIDE // 16)
    for level in range(4):
        x = F.interpolate(x, scale_factor=2, mode="bicubic")
        x = x + torch.randn_like(x) * (log_uniform(n, 0.03, 3) * 0.6**level).repeat_interleave(4, 0)
        kernels = torch.randn(n * 4, 4, 5, 5) + torch.randn(n * 4, 4, 1, 1) * 0.5
        x = standardised(F.conv2d(F.pad(x, [2] * 4, "circular"), kernels, groups=n))
        if level < 3:
            x = standardised((x - normal(n * 4, 0.6)).relu())
    x = x.view(n, 4, SIDE, SIDE)
    return blurred(x[:, 0], uniform(n, 0.5, 2)), one_of(x[:, 0], x[:, 1])


KINDS = (noise, bands, veins, voronoi, weave, motifs, heaps, partial(heaps, fibres=True), tangles)
MIX = (*KINDS, noise, voronoi, weave, heaps)  # the most varied kinds come twice


def _finished(height: Tensor, shade: Tensor) -> Tensor:
    """Soften the edges, and add fine roughness."""
    n = len(height)
    height, shade = blurred(height, uniform(n, 0.45, 1.0)), blurred(shade, uniform(n, 0.3, 0.8))
    rough = _field(n, log_uniform(n, 3, 16), uniform(n, 1.5, 3))
    height = height / slope(height) + rough / slope(rough) * log_uniform(n, 0.05, 0.7)
    height = (height - height.mean((1, 2), keepdim=True)) / slope(height)
    return torch.stack([height, standardised(shade).clamp(-5, 5)], 1).nan_to_num(0, 0, 0)


def generate(count: int) -> Tensor:
    """Patterns as float16 (count, 2, SIDE, SIDE), 1 MiB each: a height of unit slope, a shade of unit deviation."""
    patterns = torch.empty(count, 2, SIDE, SIDE, dtype=torch.half)
    for k, batch in enumerate(patterns.split(min(128, max(1, count // len(MIX))))):
        batch.copy_(_finished(*MIX[k % len(MIX)](len(batch))))
    return patterns
