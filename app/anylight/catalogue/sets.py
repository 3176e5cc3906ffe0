"""From what a user sent as a photometric set to its files and their lights."""

import re
from collections import Counter
from collections.abc import Sequence

from anylight.catalogue import inputs
from anylight.catalogue.capture import Files, Reading, header_of
from anylight.catalogue.results import Encoding
from anylight.errors import InvalidInputError
from anylight.imaging.header import Header
from anylight.imaging.upload import Source, Upload
from anylight.settings import Settings
from anylight.surface import lightfile
from anylight.surface.checks import check_lights
from anylight.surface.lights import Light

ASSUMED = "No lights were given, so tilts 0, 90, 180 and 270 at slant 45 were assumed, in upload order."
IN_ORDER = "The light file's names do not pair with the images', so lights were taken in upload order."
_NOT_A_SHOT = re.compile("mask|card|chart|checker", re.IGNORECASE)


class LightOrderError(InvalidInputError):
    """The lights do not fit the images, and others do: `tilts` and `slants`, in degrees and in upload order."""

    def __init__(self, message: str, tilts: Sequence[float] = (), slants: Sequence[float] = ()) -> None:
        super().__init__(message)
        self.tilts, self.slants = list(tilts), list(slants)


def check_order(reading: Reading) -> None:
    """Refuse new lights that are plainly in the wrong order."""
    if better := reading.better_lights:
        tilts, slants = ([round(angle, 1) for angle in angles] for angles in zip(*better, strict=True))
        listed = [",".join(f"{angle:g}" for angle in angles) for angles in (tilts, slants)]
        raise LightOrderError(
            "These lights do not fit these images: the files seem shuffled, or an axis is mirrored. "
            f"The slopes make a true surface with tilts={listed[0]} and slants={listed[1]} in upload order "
            "(or with each tilt turned by 180). Check the rig and send those.",
            tilts,
            slants,
        )


def _size(header: Header) -> tuple[int, ...]:
    """The same whichever way the camera thought it was held."""
    return tuple(sorted((header.width, header.height), reverse=True))


def _of_another_size(uploads: dict[int, Upload], settings: Settings) -> dict[int, str]:
    """The pictures whose size is not the commonest, each with the reason to leave it out."""
    sizes = {n: _size(header_of(upload, settings)) for n, upload in uploads.items()}
    [(usual, _)] = Counter(sizes.values()).most_common(1)
    reason = "the images differ in size, and it is {} by {}, not {} by {}"
    return {n: reason.format(*size, *usual) for n, size in sizes.items() if size != usual}


def _in_order(uploads: Sequence[Upload], count: int, settings: Settings) -> dict[int, str]:
    """The pictures to leave out so that `count` lights pair with the rest; none if that cannot be done."""
    if len(uploads) <= count:
        return {}
    odd = _of_another_size(dict(enumerate(uploads)), settings)
    named = {n: "it has no light" for n, upload in enumerate(uploads) if _NOT_A_SHOT.search(upload.filename)}
    return next((extra for extra in (odd, named | odd) if len(uploads) - len(extra) == count), {})


def light_file(file: Source, tilts: Sequence[float], slants: Sequence[float]) -> list[tuple[str, Light]]:
    """Its names and lights. It is refused if angles were given too."""
    if len(tilts) or len(slants):
        raise InvalidInputError("Give either a lights file or tilts and slants, not both.")
    return lightfile.read(Upload.of(file))


def _from_file(
    uploads: Sequence[Upload], rows: Sequence[tuple[str, Light]], settings: Settings
) -> tuple[dict[int, Light], dict[int, str], list[str]]:
    """The lights by the pictures' positions, why other pictures are left out, and any warnings."""
    if paired := lightfile.by_name([upload.filename for upload in uploads], rows):
        lights, warnings = {n: light for n, light in enumerate(paired[0]) if light}, paired[1]
        left_out = {n: "the light file does not name it" for n in range(len(uploads)) if n not in lights}
    else:
        left_out, warnings = _in_order(uploads, len(rows), settings), [IN_ORDER] if rows[0][0] else []
        if len(rows) != len(uploads) - len(left_out):
            raise InvalidInputError(
                f"The light file lists {len(rows)} lights for {len(uploads)} images, and their names do not pair "
                "them. Give one line for each image."
            )
        kept = (n for n in range(len(uploads)) if n not in left_out)
        lights = {n: light for n, (_, light) in zip(kept, rows, strict=True)}
    left_out |= _of_another_size({n: uploads[n] for n in lights}, settings)
    left_out |= {
        n: "its light is at or below the horizon" for n, light in lights.items() if round(light.slant, 3) >= 90
    }
    return {n: light for n, light in lights.items() if n not in left_out}, left_out, warnings


def _from_angles(
    uploads: Sequence[Upload], tilts: Sequence[float], slants: Sequence[float], settings: Settings
) -> tuple[dict[int, Light], dict[int, str], list[str]]:
    """As `_from_file`."""
    left_out, warnings = _in_order(uploads, len(tilts) or 4, settings), []
    kept = [n for n in range(len(uploads)) if n not in left_out]
    if len(kept) == 4 and not len(tilts) and not len(slants):
        tilts, slants, warnings = (0, 90, 180, 270), (45,), [ASSUMED]
    if len(tilts) != len(kept) or len(slants) not in (1, len(kept)):
        raise InvalidInputError(
            f"There are {len(uploads)} images, {len(tilts)} tilts and {len(slants)} slants. "
            "Give a tilt for each image, and one slant for all or one for each; or a lights file."
        )
    for n, reason in _of_another_size({n: uploads[n] for n in kept}, settings).items():
        raise InvalidInputError(f"{uploads[n].filename} cannot be used: {reason}. Send the shots as they were taken.")
    angles = zip(kept, tilts, list(slants) * len(kept), strict=False)
    return {n: Light(inputs.tilt(tilt) or 0, inputs.slant(slant) or 0) for n, tilt, slant in angles}, left_out, warnings


def _cards(cards: Sequence[Source], kept: Sequence[int], sent: int, like: Header, settings: Settings) -> list[Upload]:
    """The blank cards of the pictures that are kept."""
    if len(cards) not in (0, sent, len(kept)):
        raise InvalidInputError(f"There are {len(cards)} blank cards for {sent} images. Give one for each, in order.")
    uploads = [Upload.of(card) for n, card in enumerate(cards) if len(cards) < sent or n in kept]
    for card in uploads:
        if _size(header_of(card, settings)) != _size(like):
            raise InvalidInputError(
                f"The blank card {card.filename} is not {like.width} by {like.height} like the images. "
                "Send the shots as they were taken."
            )
    return uploads


def set_files(
    images: Sequence[Source],
    tilts: Sequence[float],
    slants: Sequence[float],
    lights: Source | None,
    encoding: Encoding | None,
    crop: inputs.Crop,
    settings: Settings,
    cards: Sequence[Source] = (),
) -> tuple[Files, list[str]]:
    """Check a set from its headers alone. Gives the files that are kept, each with its light, and any warnings.

    With no `encoding`, reading the files picks one. `cards` are pictures of a blank card, one for each image.
    """
    if not 3 <= len(images) <= settings.max_set_images:
        raise InvalidInputError(f"A set takes from 3 to {settings.max_set_images} images, not {len(images)}.")
    uploads, encoding = [Upload.of(image) for image in images], inputs.encoding(encoding)
    if lights is None:
        kept, left_out, warnings = _from_angles(uploads, tilts, slants, settings)
    else:
        kept, left_out, warnings = _from_file(uploads, light_file(lights, tilts, slants), settings)
    notes = [f"{uploads[n].filename} was left out: {reason}." for n, reason in sorted(left_out.items())]
    if len(kept) < max(3, len(left_out)):
        raise InvalidInputError(f"Only {len(kept)} of the {len(uploads)} images can be used. {notes[0]}")
    check_lights(list(kept.values()))
    capture = {"encoding": encoding or "srgb", "lights_assumed": ASSUMED in warnings}
    files = Files.of("set", [uploads[n] for n in kept], crop, settings, **capture)
    for image, light in zip(files.capture.images, kept.values(), strict=True):
        image.tilt, image.slant = round(light.tilt, 3), round(light.slant, 3)
    blanks = _cards(cards, list(kept), len(uploads), files.headers[0], settings)
    return files._replace(cards=blanks, pick_encoding=encoding is None), warnings + notes
