"""Whether a picture's alpha cuts a shape out of it, and what is left if it does."""

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.box import MIN_SIDE
from anylight.imaging.filters import stacked
from anylight.imaging.picture import Picture
from anylight.imaging.raster import Corners, Raster
from anylight.imaging.regions import largest_box


def _is_cut_out(colours: Array, alpha: Array, white: float) -> bool:
    """From rows spread over a picture: `colours` is (rows, columns, channels) and `alpha` is (rows, columns).

    Textures for games and 3D keep height or roughness in alpha. That takes all values, and has the material under
    its lowest. A cut-out is opaque but for its edges, or hides one flat colour, or fades to nothing all round.
    """
    clear, opaque = alpha <= 0.02 * alpha.max(), alpha >= 0.95 * alpha.max()
    if not clear.any():
        return False
    hides_nothing = clear.mean() > 0.01 and colours[clear].std(axis=0).max() < white / 255
    if alpha.max() < white / 4:  # unused, or low values of something else, if there is a picture under it
        return bool(hides_nothing)
    solid = opaque.sum() / (~clear).sum()
    border = np.concatenate([clear[0], clear[-1], clear[:, 0], clear[:, -1]])
    return bool(solid > 0.5 or hides_nothing or (solid > 0.1 and border.mean() > 0.9))


def apply_alpha(raster: Raster) -> None:
    """Drop an alpha that is no cut-out. Give a cut-out's holes the mean colour, before shrinking can mix them in."""
    cut, (width, height) = raster.cut, raster.size
    step = max(1, width // 1024)
    rows = [cut((0, int(row), width, int(row) + 1)) for row in np.linspace(0, height - 1, min(height, 96))]
    sample = np.concatenate([stacked(planes)[:, ::step] for planes in rows])
    colours, alpha = sample[..., :-1], sample[..., -1]
    if not _is_cut_out(colours, alpha, raster.white):
        raster.cut, raster.alpha = lambda corners: cut(corners)[:-1], False
        return
    half = alpha.max() / 2
    mean = colours[alpha >= half].mean(axis=0)
    fills = mean.tolist() if rows[0][0].mode == "F" else [tuple(np.rint(mean).astype(int).tolist())]

    def filled(corners: Corners) -> list[Image.Image]:
        *planes, levels = cut(corners)
        holes = Image.fromarray(np.asarray(levels) <= half).convert("L")
        for plane, fill in zip(planes, fills, strict=True):
            plane.paste(fill, mask=holes)
        return [*planes, holes]

    raster.cut = filled


def without_transparency(picture: Picture, holes: Image.Image) -> Picture:
    """Keep the largest opaque rectangle, or everything where none is left, as in lace. `holes` is 255 where clear."""
    shown = 1 - np.asarray(holes).mean() / 255
    if not shown:
        raise InvalidInputError("The picture is wholly transparent. Send one with opaque pixels.")
    if shown == 1:
        return picture
    grid = (min(128, holes.width), min(128, holes.height))
    part = largest_box(np.asarray(holes.resize(grid, Image.Resampling.BOX)) == 0)
    region = picture.region.inner(part)
    return picture.within(region) if region.short >= MIN_SIDE and part.width * part.height >= shown / 6 else picture
