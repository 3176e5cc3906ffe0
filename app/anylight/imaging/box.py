"""Rectangles, in the pixels of a picture as it is displayed."""

import re
from typing import NamedTuple

from anylight.errors import InvalidInputError

MIN_SIDE = 32


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def parse(cls, text: str) -> "Box":
        """Read `left,top,width,height`, with or without spaces and brackets."""
        parts = re.split(r"\s*[,;]\s*|\s+", text.strip().strip("[]()").strip())
        if len(parts) != 4 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", part) for part in parts):
            raise InvalidInputError(
                f"The crop {text[:60]!r} is not four numbers, none negative. "
                "Give left,top,width,height in pixels, such as 10,20,300,200."
            )
        return cls(*(round(float(part)) for part in parts))

    @property
    def short(self) -> float:
        return min(self.width, self.height)

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.left + self.width, self.top + self.height

    def whole(self) -> tuple[int, int, int, int]:
        """The nearest box of whole pixels."""
        left, top, right, bottom = map(round, self.corners)
        return left, top, right - left, bottom - top

    def scaled(self, x: float, y: float) -> "Box":
        return Box(self.left * x, self.top * y, self.width * x, self.height * y)

    def inner(self, other: "Box") -> "Box":
        """`other`, given in fractions of this box, in the units of this box."""
        left, top, width, height = other.scaled(self.width, self.height)
        return Box(self.left + left, self.top + top, width, height)

    def part(self, width: float, height: float, x: float = 0.5, y: float = 0.5) -> "Box":
        """A box of at most this size, `x` and `y` of the way from the top left to the bottom right."""
        width, height = min(width, self.width), min(height, self.height)
        return Box(self.left + x * (self.width - width), self.top + y * (self.height - height), width, height)

    def unturned(self, size: tuple[int, int], orientation: int) -> "Box":
        """Where this box of a displayed picture of `size` lies in the pixels stored with that EXIF `orientation`."""
        left, top, width, height = self
        if orientation in (2, 3, 6, 7):
            left = size[0] - left - width
        if orientation in (3, 4, 7, 8):
            top = size[1] - top - height
        return Box(top, left, height, width) if orientation > 4 else Box(left, top, width, height)

    def check_crop(self, width: int, height: int) -> None:
        left, top, right, bottom = self.corners
        if not (left >= 0 and top >= 0 and right <= width and bottom <= height):
            raise InvalidInputError(
                f"The crop reaches outside the picture, which is {width} by {height} pixels as displayed. "
                "Give left,top,width,height within it."
            )
        if self.short < MIN_SIDE:
            raise InvalidInputError(f"The crop is too small: give at least {MIN_SIDE} pixels each way.")


WHOLE = Box(0, 0, 1, 1)  # as a part given in fractions
