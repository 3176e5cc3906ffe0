"""From what a user sent as a photometric set to its files and their lights."""

from collections.abc import Sequence
from typing import get_args

from anylight.catalogue import inputs
from anylight.catalogue.capture import Files, Reading
from anylight.catalogue.results import Encoding
from anylight.errors import InvalidInputError
from anylight.imaging.upload import Source, Upload
from anylight.settings import Settings
from anylight.surface.checks import check_lights
from anylight.surface.lightfile import lights_for
from anylight.surface.lights import Light

ASSUMED = "No lights were given, so tilts 0, 90, 180 and 270 at slant 45 were assumed, in upload order."


def _set_lights(
    uploads: Sequence[Upload], tilts: Sequence[float], slants: Sequence[float], file: Source | None
) -> tuple[list[Light], list[str]]:
    count = len(uploads)
    if file is not None:
        if len(tilts) or len(slants):
            raise InvalidInputError("Give either a lights file or tilts and slants, not both.")
        return lights_for([upload.filename for upload in uploads], Upload.of(file))
    if count == 4 and not len(tilts) and not len(slants):
        return [Light(tilt, 45) for tilt in (0, 90, 180, 270)], [ASSUMED]
    if len(tilts) != count or len(slants) not in (1, count):
        raise InvalidInputError(
            f"There are {count} images, {len(tilts)} tilts and {len(slants)} slants. "
            "Give a tilt for each image, and one slant for all or one for each; or a lights file."
        )
    pairs = zip(tilts, list(slants) * count, strict=False)
    return [Light(inputs.tilt(tilt) or 0, inputs.slant(slant) or 0) for tilt, slant in pairs], []


def check_order(reading: Reading) -> None:
    if better := reading.better_lights:
        tilts, slants = (",".join(f"{angle:.4g}" for angle in angles) for angles in zip(*better, strict=True))
        raise InvalidInputError(
            "These lights do not fit these images: the files seem shuffled, or an axis is mirrored. "
            f"The slopes make a true surface with tilts={tilts} and slants={slants} in upload order "
            "(or with each tilt turned by 180). Check the rig and send those."
        )


def set_files(
    images: Sequence[Source],
    tilts: Sequence[float],
    slants: Sequence[float],
    lights: Source | None,
    encoding: Encoding,
    crop: inputs.Crop,
    settings: Settings,
) -> tuple[Files, list[str]]:
    """Check a set from its headers alone. Gives its files, each with its light, and any warnings."""
    if not 3 <= len(images) <= settings.max_set_images:
        raise InvalidInputError(f"A set takes from 3 to {settings.max_set_images} images, not {len(images)}.")
    if encoding not in get_args(Encoding):
        raise InvalidInputError("The encoding must be srgb or linear.")
    uploads = [Upload.of(image) for image in images]
    directions, warnings = _set_lights(uploads, tilts, slants, lights)
    check_lights(directions)
    files = Files.of("set", uploads, crop, settings, encoding=encoding, lights_assumed=ASSUMED in warnings)
    first = files.headers[0]
    for image, header, light in zip(files.capture.images, files.headers, directions, strict=True):
        image.tilt, image.slant = round(light.tilt, 3), round(light.slant, 3)
        if sorted((header.width, header.height)) != sorted((first.width, first.height)):
            raise InvalidInputError(
                f"The images differ in size: {image.filename} is {header.width} by {header.height} and "
                f"{uploads[0].filename} is {first.width} by {first.height}. Send the shots as they were taken."
            )
    return files, warnings
