"""A picture made ready to be searched with or added: margins trimmed, at the working size."""

import numpy as np

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.box import WHOLE, Box
from anylight.imaging.filters import local_mean, resized
from anylight.imaging.picture import Picture
from anylight.imaging.regions import without_margins
from anylight.methods.views import WORKING_SIDE, Kind, View, ViewSpec, working_scale

LONGEST = 2 * WORKING_SIDE
CLOSE_SIDE = 160
FINE = 0.3  # the share of a texture's variance that the working size must lose for a close view to be taken


def view_of(picture: Picture, box: Box, scale: float, longest: int = LONGEST, colour: Array | None = None) -> View:
    """A box of a picture at `scale` view pixels per picture pixel; only its middle if that is over `longest`.

    `colour` is a signature to give it in place of its own.
    """
    box = box.part(longest / scale, longest / scale)
    return View(ViewSpec(Kind.PHOTO, *box, scale), picture.window(box, scale, colour is None), colour=colour)


def working_view(picture: Picture) -> View:
    """The picture's region, shrunk if larger to the working size."""
    return view_of(picture, picture.region, working_scale(picture.region))


def close_view(picture: Picture, view: View, colour: Array) -> View | None:
    """The middle at up to twice the working view's scale, if much of its texture is too fine for that view."""
    zoom = min(2, picture.resolution / view.spec.scale)
    if zoom < 1.5:
        return None
    close = view_of(picture, picture.region, zoom * view.spec.scale, CLOSE_SIDE, colour)
    rows, columns = close.grey.shape
    kept = resized(resized(close.grey, round(rows / zoom), round(columns / zoom)), rows, columns)
    return close if (close.grey - kept).var() > FINE * (close.grey - local_mean(close.grey, 8)).var() else None


def tile_view(picture: Picture, view: View) -> View | None:
    """One tile, if the picture is the same tile repeated 2 to 4 times each way, as texture libraries show them."""
    small = resized(view.grey, 36, 36)
    edges = np.diff(np.diff(small, axis=0), axis=1)  # slow shading cancels here
    allowed = 0.45 * np.abs(edges).sum() / edges.size
    for count in (4, 3, 2):
        step = 36 // count
        if all(np.abs(gaps := e[step:] - e[:-step]).sum() < allowed * gaps.size for e in (edges, edges.T)):
            tile = view.spec.box.inner(Box(0, 0, 1 / count, 1 / count))
            return view_of(picture, tile, min(working_scale(tile), picture.resolution))
    return None


def check_not_blank(picture: Picture, view: View) -> None:
    step = 1 / 255 if picture.planes[0].mode != "F" else 1 / 4095
    if np.ptp(view.grey[::8, ::8]) > 16 * step:  # nearly always, and quick to see
        return
    if view.grey.max() < 2.5 * step:
        raise InvalidInputError("The picture is black. Take it again with more light.")
    if view.grey.std() < step / 4:
        # A very fine texture is gone at the working size, but not close up.
        side = WORKING_SIDE / picture.resolution
        if picture.window(picture.region.part(side, side), picture.resolution).std(axis=(0, 1)).max() < step / 4:
            raise InvalidInputError("The picture is blank: it shows no texture. Send a sharp photo of the surface.")


def prepare(picture: Picture) -> tuple[Picture, View]:
    """The picture without its flat margins, and the working view of that."""
    view = working_view(picture)
    is_strip = view.spec.width * view.spec.height < 0.99 * picture.region.width * picture.region.height
    frame = view_of(picture, picture.region, view.spec.scale, 20 * LONGEST) if is_strip else view
    if (part := without_margins(frame.grey)) != WHOLE:
        picture = picture.within(frame.spec.box.inner(part))
        view = working_view(picture)
    check_not_blank(picture, view)
    return picture, view
