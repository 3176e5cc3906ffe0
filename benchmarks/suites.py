"""Suites made by script from the real ones, from scans and from generated surfaces. All are seeded."""

import csv
import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from anylight.evaluation.suite import Shot, Suite
from anylight.imaging.colour import encode, to_image, to_linear, to_srgb
from anylight.imaging.upload import Upload
from anylight.surface.camera import photograph, random_light, read_surface, shaken, studio
from anylight.surface.generate import generate, log_uniform
from anylight.surface.lights import Light


def content(shot):
    return b"".join(shot.file.chunks())


def opened(shot):
    return Image.open(io.BytesIO(content(shot))).convert("RGB")


def floats(image):
    return np.asarray(image, np.float32) / 255


def saved(image, name="picture", kind="BMP", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return Upload(name, file.getvalue())


def changed(suite, change, roles=("query",), every=1, seed=0):
    """`change(image, rng)` on some roles' pictures, keeping a random one in `every` of the queries."""
    rng, queries = np.random.default_rng(seed), suite.having("query")
    kept = np.sort(rng.permutation(len(queries))[::every]) if every > 1 else range(len(queries))
    shots = [shot for shot in suite.shots if shot.role != "query"] + [queries[n] for n in kept]
    return Suite(
        suite.name,
        [s._replace(file=saved(change(opened(s), rng), s.file.name)) if s.role in roles else s for s in shots],
    )


def scans(data, split="test"):
    with open(data / "surfaces" / "index.csv", newline="") as file:
        return [data / "surfaces" / row["id"] for row in csv.DictReader(file) if row["split"] == split]


def grey(image, _):
    return image.convert("L")


def at_most(side, change):
    """Shrink a large picture first, so that faults in pixels mean the same in every suite."""
    return lambda image, rng: change(ImageOps.contain(image, (side, side)) if max(image.size) > side else image, rng)


def middle(angles):
    """Turn by up to `angles` degrees, and keep what stays in the frame at any angle."""

    def change(image, rng):
        margin = round(min(image.size) * 0.147)
        return ImageOps.crop(image.rotate(rng.uniform(0, angles), Image.Resampling.BICUBIC), margin)

    return change


def cast(image, rng):
    return to_image(to_srgb(to_linear(floats(image)) * [(1.25, 1, 0.72), (0.8, 1, 1.35)][rng.integers(2)]))


def border(image, _):
    return ImageOps.expand(image, image.width // 5, "white")


def ruler_or_label(image, rng):
    draw, (width, height) = ImageDraw.Draw(image), image.size
    if rng.random() < 0.5:
        draw.rectangle((0, 0.82 * height, width, height), "#e8e2c8")
        for n in range(41):
            draw.line(
                (n * width / 40, 0.82 * height, n * width / 40, (0.87 if n % 5 else 0.92) * height),
                "black",
                width // 200,
            )
    else:
        left, top = rng.uniform(0.03, 0.55) * width, rng.uniform(0.03, 0.75) * height
        draw.rectangle((left, top, left + 0.42 * width, top + 0.2 * height), "white")
        draw.text((left + 0.03 * width, top + 0.04 * height), "P-114", "black", font_size=0.12 * height)
    return image


def watermark_or_border(image, rng):
    if rng.random() < 0.5:
        return border(image, rng)
    draw = ImageDraw.Draw(image, "RGBA")
    draw.text(
        (image.width / 2, image.height / 2), "SAMPLE", (255, 255, 255, 110), anchor="mm", font_size=image.width / 5.5
    )
    return image


def perspective(image, rng):
    """The far edge spans the picture and the near one 65% of it."""
    turns, (width, height) = rng.integers(4) * 90, image.size
    corners = (0, 0, 0.175 * width, height, 0.825 * width, height, width, 0)
    return (
        image.rotate(turns)
        .transform(image.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
        .rotate(-turns)
    )


def closer(image, _):
    width, height = image.size
    return image.resize(image.size, Image.Resampling.BICUBIC, (width / 3, height / 3, 2 * width / 3, 2 * height / 3))


def customer_faults():
    return {
        "border": border,
        "ruler or label": ruler_or_label,
        "defocus": lambda image, _: image.filter(ImageFilter.GaussianBlur(2)),
        "motion blur": lambda image, rng: to_image(shaken(floats(image), 7, rng.uniform(0, 180))),
        "perspective": perspective,
        "three times closer": closer,
        "JPEG quality 20": lambda image, _: Image.open(io.BytesIO(saved(image, kind="JPEG", quality=20).content)),
    }


def turned(suite):
    """The CUReT shots that are lit from the right, turned by known angles and cut to what stays in the frame."""
    rng, shots = np.random.default_rng(0), []
    for shot in suite.shots:
        for angle in rng.uniform(0, 360, 4) if shot.file.name.endswith(("081.png", "112.png")) else ():
            image = opened(shot).rotate(angle, Image.Resampling.BICUBIC).crop((30, 30, 170, 170))
            shots.append(Shot("query", shot.label, saved(image), angle))
    return Suite("turned", [s._replace(tilt=None) for s in suite.having("exemplar")] + shots)


def shot(role, label, pixels, light=(None, None)):
    return Shot(role, str(label), Upload(f"{label}.bmp", encode(pixels, "BMP")), *light)


def rendered(name, surfaces, queries):
    """An exemplar from one side of each surface, and hand-held queries of the other side under random light."""
    rng, shots = np.random.default_rng(0), []
    for label, surface in enumerate(surfaces):
        half, gloss = (surface.height.shape[1] // 2, log_uniform(rng, 0.1, 2) * surface.albedo.mean() * rng.integers(2))
        light = Light(rng.uniform(0, 360), 45)
        shots.append(shot("exemplar", label, photograph(surface[:, :half], light, rng, gloss=gloss)))
        for light in (random_light(rng) for _ in range(queries)):
            shots.append(shot("query", label, photograph(surface[:, half:], light, rng, gloss=gloss), light))
    return Suite(name, shots)


def on_rig(name, surfaces, lights):
    """An exemplar from one corner of each surface, and queries of the far corner under `lights(rng)`."""
    rng, shots = np.random.default_rng(0), []
    for label, surface in enumerate(surfaces):
        shots.append(shot("exemplar", label, studio(surface[:224, :224], Light(30, 45), rng)))
        shots += [shot("query", label, studio(surface[-224:, -224:], light, rng), light) for light in lights(rng)]
    return Suite(name, shots)


def generated(classes, hand_held):
    surfaces = (generate(seed, 512) for seed in range(classes))
    return rendered("", surfaces, 1) if hand_held else on_rig("", surfaces, lambda rng: [random_light(rng)])


def scan_renders(data):
    """The `test` scans with their colour: as a rig takes them at the papers' slants, and hand-held."""
    surfaces = [read_surface(path) for path in scans(data)]
    careful = on_rig(
        "`test` scans on a rig", surfaces, lambda rng: [Light(rng.uniform(0, 360), s) for s in (45, 60, 75) * 2]
    )
    return careful, rendered("`test` scans, hand-held", surfaces, 6)
