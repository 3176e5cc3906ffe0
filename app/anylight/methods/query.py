"""A picture made ready to be searched with or added: margins trimmed, at the working size."""

from anylight.errors import InvalidInputError
from anylight.imaging.box import WHOLE
from anylight.imaging.picture import Picture
from anylight.imaging.regions import without_margins
from anylight.methods.views import WORKING_SIDE, Kind, View, ViewSpec, working_scale

LONGEST = 2 * WORKING_SIDE


def working_view(picture: Picture, side: float = WORKING_SIDE) -> View:
    """The region, shrunk if larger to this short side. A long strip gives its middle."""
    scale = working_scale(picture.region) * side / WORKING_SIDE
    box = picture.region.part(LONGEST / scale, LONGEST / scale)
    return View(ViewSpec(Kind.PHOTO, *box, scale), picture.window(box, scale))


def check_not_blank(picture: Picture, view: View) -> None:
    step = 1 / 255 if picture.planes[0].mode != "F" else 1 / 4095
    if view.grey.max() < 2.5 * step:
        raise InvalidInputError("The picture is black. Take it again with more light.")
    if view.grey.std() < step / 4:
        # A very fine texture is gone at the working size, but not close up.
        side = WORKING_SIDE / picture.resolution
        if picture.window(picture.region.part(side, side), picture.resolution).std(axis=(0, 1)).max() < step / 4:
            raise InvalidInputError("The picture is blank: it shows no texture. Send a sharp photo of the surface.")


def prepare(picture: Picture) -> tuple[Picture, View]:
    view = working_view(picture)
    if (part := without_margins(view.grey)) != WHOLE:
        picture = picture.within(view.spec.box.inner(part))
        view = working_view(picture)
    check_not_blank(picture, view)
    return picture, view
