"""A swatch in a scene, as customers photograph it. Each maker gives a `change(image, rng)` for `suites.changed`."""

import csv
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from anylight.imaging.colour import to_image
from anylight.surface.camera import read_surface, studio
from anylight.surface.lights import Light
from suites import floats, scans


@cache
def _sources(data):
    with open(data / "suites" / "swatches.csv", newline="") as file:
        return [data / "suites" / row["file"] for row in csv.DictReader(file) if row["role"] == "exemplar"] + scans(
            data
        )


def background(data, size, rng):
    """Any of the `swatches` exemplars or the `test` surfaces."""
    path = _sources(data)[rng.integers(len(_sources(data)))]
    if path.is_dir():
        return ImageOps.fit(to_image(studio(read_surface(path), Light(rng.uniform(0, 360), 40), rng)), size)
    return ImageOps.fit(Image.open(path).convert("RGB"), size)


def plain(size, rng):
    return to_image(rng.uniform(0.15, 0.9) + rng.normal(0, 0.004, (size[1], size[0], 3)))


def room(data, size, rng):
    """A floor and a wall that meet at a slant."""
    scene, mask = background(data, size, rng), Image.new("1", size)
    ImageDraw.Draw(mask).polygon(
        [(0, 0), (size[0], 0), *((x, rng.uniform(0.1, 0.5) * size[1]) for x in (size[0], 0))], 1
    )
    scene.paste(background(data, size, rng), mask=mask)
    return scene


def folded(image, rng):
    """Waves of shading, and the cloth bunched up with them."""
    pixels = floats(image)
    phase = np.arange(image.width) / image.width * rng.uniform(8, 16) + rng.uniform(0, 6)
    columns = np.clip(np.arange(image.width) + 0.03 * image.width * np.sin(phase), 0, image.width - 1).astype(int)
    return to_image(pixels[:, columns] * (0.8 + 0.3 * np.cos(phase + 1))[:, None])


def _thumb(scene, box, rng):
    """A hand that holds the swatch by its lower edge."""
    left, _, right, bottom = box
    x, width = rng.uniform(left, right), right - left
    mask = Image.new("L", scene.size)
    ImageDraw.Draw(mask).ellipse((x - 0.12 * width, bottom - 0.3 * width, x + 0.12 * width, bottom + 0.4 * width), 255)
    ImageDraw.Draw(mask).ellipse((x - 0.4 * width, bottom + 0.02 * width, x + 0.3 * width, bottom + width), 255)
    skin = (
        np.array([0.85, 0.62, 0.5])
        * rng.uniform(0.4, 1)
        * floats(mask.filter(ImageFilter.GaussianBlur(8)))[..., None] ** 0.4
    )
    scene.paste(to_image(skin), mask=mask)


def swatch_on(ground, share=0.5, turned=False, fold=False, held=False):
    """The picture `share` of the frame wide, anywhere on `ground(size, rng)`."""

    def change(image, rng):
        scene = ground((round(image.width / share), round(image.height / share)), rng).copy()
        swatch = (folded(image, rng) if fold else image).convert("RGBA")
        swatch = swatch.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, True) if turned else swatch
        left, top = (int(rng.integers(whole - own + 1)) for whole, own in zip(scene.size, swatch.size, strict=True))
        scene.paste(swatch, (left, top), swatch)
        if held:
            _thumb(scene, (left, top, left + swatch.width, top + swatch.height), rng)
        return scene

    return change


def swatch_scenes(data):
    def textured(size, rng):
        return background(data, size, rng)

    return {
        "half the frame, on any texture": swatch_on(textured),
        "half the frame, on a plain desk": swatch_on(plain),
        "turned, on any texture": swatch_on(textured, turned=True),
        "folded, on any texture": swatch_on(textured, 0.6, fold=True),
        "held in a hand": swatch_on(textured, 0.6, held=True),
        "lying in a room": swatch_on(lambda size, rng: room(data, size, rng)),
    }


def side_by_side(a, b):
    return Image.fromarray(np.hstack([np.asarray(a), np.asarray(b.resize(a.size))]))


def tiled(image, _):
    return Image.fromarray(np.tile(np.asarray(image), (3, 3, 1)))
