"""Search by picture or by sample, and compare two pictures."""

from anylight.catalogue import inputs
from anylight.catalogue.capture import KEPT_SIDE
from anylight.catalogue.core import calibration
from anylight.catalogue.entries import Entries
from anylight.catalogue.lighting import Lit, from_method, lighting
from anylight.catalogue.matching import Matching, best_of, until_sure
from anylight.catalogue.results import Comparison, Match, SearchResult
from anylight.catalogue.scoring import Ranking
from anylight.errors import UnavailableError, about
from anylight.imaging import decode
from anylight.imaging.box import Box
from anylight.imaging.colour import to_linear
from anylight.imaging.header import Header
from anylight.imaging.picture import Picture
from anylight.imaging.upload import Source, Upload
from anylight.matching.estimate import Estimate
from anylight.matching.references import Overlap
from anylight.methods import quality
from anylight.methods.contract import Method
from anylight.methods.query import prepare
from anylight.methods.reciprocal import known_light_distance
from anylight.methods.views import View, ViewSource
from anylight.store import records
from anylight.surface.lights import Light
from anylight.timing import stage

QUERY_SIDE = 360  # the least that is decoded: enough for a trimmed picture, and for a set's relief
SETS_TRIED = 6  # how far down an unsure ranking a query's own patch is looked for


def read_query(
    upload: Upload, header: Header, crop: Box | None, side: int = QUERY_SIDE
) -> tuple[Picture, Picture, View]:
    """The picture as sent, the same without its margins, and the working view of that."""
    with stage("decode"), about(upload.filename):
        picture, _ = decode.decode(upload, header, side, crop)
        return picture, *prepare(picture)


class Searching(Matching, Lit):
    def search(
        self,
        image: Source,
        *,
        top_k: int = 3,
        method: str = "invariant",
        crop: inputs.Crop = None,
        tags: inputs.Tags = (),
        colour: bool = True,
    ) -> SearchResult:
        """Rank the classes that have a sample with all of `tags`, and tell the query's light."""
        inputs.count(top_k, self.settings.max_top_k, "top_k")
        chosen, names, box = self._method(method), inputs.tags(tags, self.settings), inputs.crop(crop)
        header = self._inspect(upload := Upload.of(image))
        with self.capacity.admit(decode.memory(header, QUERY_SIDE, box), search=True):
            sent, picture, view = read_query(upload, header, box)
            with self.database.read(replica=True) as connection:
                look, ranking = until_sure(
                    chosen.looks(picture, view),
                    lambda looks: self._rank(connection, chosen, looks, top_k, names, colour),
                )
                region, overlap = look.box, None
                with stage("light"):
                    if ranking and chosen is self.invariant:
                        ranking, overlap = self._own_patch(sent, ranking, colour)
                        region, light = sent.region if overlap else region, self._light(picture, ranking, overlap)
                    else:
                        light = lighting(from_method(look, ranking))
                matches = self._matches(connection, ranking, top_k) if ranking else []
                # The best may have been deleted just now.
                verdict = (
                    ranking.verdict if ranking and matches and matches[0].sample_id == ranking.sample(0) else "no_match"
                )
                warnings = quality.warnings(view)
                if names and not ranking:
                    warnings.append(f"No sample has all the tags {names}. Upper and lower case differ.")
                if missing := self._outdated(connection, chosen):
                    verdict = "ambiguous"
                    warnings.append(f"{missing} samples were not searched: they await `anylight reindex`.")
        return SearchResult(
            verdict=verdict, matches=matches, light=light, region=list(region.whole()), warnings=warnings
        )

    def _own_patch(self, picture: Picture, ranking: Ranking, colour: bool) -> tuple[Ranking, Overlap | None]:
        """A set whose very patch the query shows, in its own colour, outweighs any likeness of texture."""
        best = None
        for position in range(min(len(ranking.rows), 1 if ranking.verdict == "match" else SETS_TRIED)):
            overlap = self._locate(picture, ranking, position)
            if overlap and overlap.place and not (colour and overlap.recoloured):
                return ranking.certain_of(position), overlap
            best = best if position else overlap
        return ranking, best

    def similar(
        self, sample_id: int, *, top_k: int = 3, method: str = "invariant", tags: inputs.Tags = (), colour: bool = True
    ) -> list[Match]:
        """The other classes that are most like a stored sample."""
        inputs.count(top_k, self.settings.max_top_k, "top_k")
        chosen, names = self._method(method), inputs.tags(tags, self.settings)
        with self.capacity.admit(0, search=True), self.database.read() as connection:
            class_id = records.sample(connection, sample_id).class_id
            own = self._entries(connection, [sample_id], chosen)
            if not len(own.samples):
                raise UnavailableError("This sample awaits `anylight reindex` after an upgrade. Try again later.")
            ranking = self._rank(connection, chosen, [own.first_look()], top_k, names, colour, class_id)
            return self._matches(connection, ranking, top_k) if ranking else []

    def compare(
        self,
        image_a: Source,
        image_b: Source,
        *,
        method: str = "invariant",
        tilt_a: float | None = None,
        slant_a: float | None = None,
        tilt_b: float | None = None,
        slant_b: float | None = None,
        colour: bool = True,
    ) -> Comparison:
        """Search each picture in a catalogue that holds only the other, and keep the stronger answer."""
        chosen, uploads = self._method(method), [Upload.of(image_a), Upload.of(image_b)]
        given = [(inputs.tilt(tilt), inputs.slant(slant)) for tilt, slant in ((tilt_a, slant_a), (tilt_b, slant_b))]
        headers = [self._inspect(upload) for upload in uploads]
        with self.capacity.admit(sum(decode.memory(header, KEPT_SIDE) for header in headers)):
            a, b = (read_query(*file, None, KEPT_SIDE)[1:] for file in zip(uploads, headers, strict=True))
            rankings = [self._against(chosen, *a, b[0], colour), self._against(chosen, *b, a[0], colour)]
        best = max(rankings, key=lambda ranking: ranking.merit)
        distance = float(best.distances[0])
        lights = [Light(tilt, slant) for tilt, slant in given if tilt is not None and slant]
        if known := method == "reciprocal" and len(lights) == 2:
            distance = known_light_distance(to_linear(a[1].grey), lights[0], to_linear(b[1].grey), lights[1])
        light_a, light_b = (
            lighting(from_method(ranking.look, ranking) if tilt is None else Estimate(tilt, 1, 360, slant))
            for ranking, (tilt, slant) in zip(rankings, given, strict=True)
        )
        warnings = [
            f"{u.filename}: {text}"
            for u, (_, view) in zip(uploads, (a, b), strict=True)
            for text in quality.warnings(view)
        ]
        return Comparison(
            verdict=best.verdict,
            score=round(float(best.scores[0]), 4),
            distance=float(f"{distance:.5g}"),
            known_lights=known,
            light_a=light_a,
            light_b=light_b,
            warnings=warnings,
        )

    def _against(self, method: Method, picture: Picture, view: View, other: Picture, colour: bool) -> Ranking:
        entry = self._describe(ViewSource([other], []), [method])[method]
        entries, fit = Entries.of(*entry, [1], [1], [len(entry.vectors)]), calibration(method.name)
        ranking = until_sure(method.looks(picture, view), lambda looks: best_of(fit, looks, entries, colour))[1]
        assert ranking
        return ranking
