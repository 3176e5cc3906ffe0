"""Pictures of generated surfaces."""

import io
import time
from functools import cache
from pathlib import Path

import numpy as np

from anylight.imaging.colour import encode, to_image
from anylight.imaging.upload import Upload
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from anylight.surface.render import Surface

MATERIALS = {"plaster": 1, "cells": 3, "weave": 5, "grains": 3, "fibres": 1, "ribs": 9}
RIG = [Light(tilt, 50) for tilt in (0, 90, 180, 270)]
HERE, ELSEWHERE = np.s_[:192, :192], np.s_[192:, 192:]


@cache
def surface(kind, size=384):
    return generate(MATERIALS[kind], size, kind)


def matt(kind, depth=1.0):
    """The same relief, with no paint."""
    return Surface.from_height(surface(kind).height * depth, np.full((384, 384, 3), 0.4, np.float32))


def pixels(kind, tilt=30, slant=45, part=HERE, size=384):
    return studio(surface(kind, size)[part], Light(tilt, slant), np.random.default_rng(0))


def dyed(colour, light=(30, 45), part=HERE, kind="weave"):
    cloth = matt(kind)
    coloured = Surface(cloth.height, cloth.albedo * np.float32(colour), cloth.normals)
    return studio(coloured[part], Light(*light), np.random.default_rng(0))


def exemplar(kind):
    return Upload(f"{kind}.png", encode(pixels(kind)))


def query_pixels(kind, tilt=125, slant=60):
    """Another patch under another light."""
    return pixels(kind, tilt, slant, ELSEWHERE)


def query(kind, tilt=125, slant=60):
    return encode(query_pixels(kind, tilt, slant))


def photometric(kind, lights=RIG, part=np.s_[:256, :256]):
    return [Upload(f"shot{n}.png", encode(pixels(kind, *light, part))) for n, light in enumerate(lights)]


def light_file(lights=RIG, folder=""):
    """For the pictures of `photometric`."""
    lines = [f"{folder}shot{n}.png {' '.join(map(str, light.vector))}" for n, light in enumerate(lights)]
    return "\n".join([str(len(lights)), *lines]).encode()


def add_set(catalogue, kind, **options):
    return catalogue.add_set(photometric(kind), kind, **{"tilts": [0, 90, 180, 270], "slants": [50], **options})


def saved(image, kind="PNG", **options):
    (to_image(image) if isinstance(image, np.ndarray) else image).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def part(data, name="picture.png"):
    """As httpx sends a file."""
    return (data.name, data.content) if isinstance(data, Upload) else (name, data)


def write(files, folder=Path()):
    """Save bytes or uploads, given by their paths within `folder`."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(part(data)[1])
    return folder


def until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")
