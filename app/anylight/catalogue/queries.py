"""From a query's file to its described parts."""

from typing import NamedTuple

from anylight.catalogue.capture import header_of
from anylight.catalogue.rigs import Setup
from anylight.errors import about
from anylight.imaging import decode
from anylight.imaging.box import Box
from anylight.imaging.header import Header
from anylight.imaging.picture import Picture
from anylight.imaging.upload import Source, Upload
from anylight.methods.contract import Method, Part
from anylight.methods.query import prepare
from anylight.methods.views import View
from anylight.settings import Settings
from anylight.surface.flatfield import corrected
from anylight.timing import stage

QUERY_SIDE = 360  # the least that is decoded: enough for a part of the picture, and for a set's reference images
SCALED_SIDE = 1024  # the same where the true scale is known, and a close view may be the one that fits


class Query(NamedTuple):
    sent: Picture
    picture: Picture  # without its margins
    view: View  # of that, at the working size
    parts: list[Part]


class QueryFile(NamedTuple):
    """A query, not yet decoded."""

    upload: Upload
    header: Header
    crop: Box | None
    setup: Setup
    card: tuple[Upload, Header] | None
    side: int

    @classmethod
    def of(cls, image: Source, crop: Box | None, setup: Setup, settings: Settings, position: int = 0) -> "QueryFile":
        """`position` is the picture's among those sent, which chooses its blank card."""
        card = (setup.cards[position], header_of(setup.cards[position], settings)) if setup.cards else None
        side = SCALED_SIDE if setup.mm_per_pixel else QUERY_SIDE
        return cls(upload := Upload.of(image), header_of(upload, settings), crop, setup, card, side)

    def memory(self) -> int:
        own = decode.memory(self.header, self.side, self.crop)
        return 3 * own + decode.memory(self.card[1], self.side, self.crop) if self.card else own

    def decoded(self) -> tuple[Picture, Picture, View]:
        linear = self.setup.encoding == "linear"
        with stage("decode"), about(self.upload.filename):
            sent, turn = decode.decode(self.upload, self.header, self.side, self.crop, linear=linear)
            if self.card:
                sent = corrected(
                    sent, decode.decode(*self.card, self.side, self.crop, orientation=turn, linear=linear)[0]
                )
            return sent, *prepare(sent)

    def read(self, method: Method) -> Query:
        return self.described(method, *self.decoded())

    def described(self, method: Method, sent: Picture, picture: Picture, view: View) -> Query:
        scale = self.setup.mm_per_pixel
        with stage("describe_query"):
            parts = method.parts(picture, view, bool(scale))
        if scale:
            parts = [p._replace(regions=[r._replace(mm_per_pixel=scale) for r in p.regions]) for p in parts]
        return Query(sent, picture, view, parts)
