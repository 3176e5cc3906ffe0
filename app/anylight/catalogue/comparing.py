"""Compare two pictures, with no catalogue."""

from collections.abc import Callable, Sequence

from anylight.catalogue import presenting
from anylight.catalogue.queries import Query, QueryFile
from anylight.catalogue.results import Comparison
from anylight.imaging.colour import to_linear
from anylight.matching import light, parts
from anylight.matching.calibration import calibration_of
from anylight.matching.estimate import Estimate
from anylight.matching.ranking import Candidates, Ranking, rank
from anylight.methods import quality
from anylight.methods.contract import Method, Part
from anylight.methods.cores import gathered
from anylight.methods.metadata import Entry
from anylight.methods.query import view_of
from anylight.methods.reciprocal import known_light_distance
from anylight.methods.views import Kind
from anylight.surface.lights import Light

# Each picture is seen at its working size and from farther away. Either may be the closer, so their pairs cover a
# factor of three each way with few and small views.
SCALES = (0.707, 0.5, 0.354)


def _begin_entry(query: Query, method: Method, mm_per_pixel: float | None) -> Callable[[], Entry]:
    """A picture's views as a catalogue of one."""
    whole, picture = query.parts[0].regions[0], query.picture
    count = int((whole.scales == whole.scales[0]).sum())
    own = whole.description._replace(vectors=whole.description.vectors[:count], tilts=whole.description.tilts[:count])
    scales = [s * query.view.spec.scale for s in SCALES if s * min(query.view.grey.shape) >= 64]
    views = [view_of(picture, picture.region, scale, 160, own.colour) for scale in scales if Kind.ZOOM in method.kinds]
    specs, finish = [view.spec for view in (query.view, *views)], method.begin(views)
    return lambda: Entry.of(list(zip(specs, [own, *finish()], strict=True)), mm_per_pixel)


def _best(query_parts: Sequence[Part], entry: Entry, method: Method, colour: bool) -> Ranking:
    candidates = Candidates.each_a_class([entry])
    rankings = [rank(part.regions[:1], candidates, calibration_of(method.name), colour) for part in query_parts]
    return rankings[parts.nearest(query_parts, rankings)[0]]


def compare(
    files: Sequence[QueryFile],
    method: Method,
    given: Sequence[tuple[float | None, float | None]],
    colour: bool,
) -> Comparison:
    """Search each picture in a catalogue that holds only the other, and keep the nearer answer.

    `given` holds each picture's tilt and slant, where known.
    """
    decoded = method.cores.map(QueryFile.decoded, files)
    a, b = queries = [file.described(method, *each) for file, each in zip(files, decoded, strict=True)]
    views_a, views_b = gathered([_begin_entry(query, method, files[0].setup.mm_per_pixel) for query in queries])
    rankings = [_best(a.parts, views_b, method, colour), _best(b.parts, views_a, method, colour)]
    best = min(rankings, key=lambda ranking: (round(ranking.log_distances[0], 4), -ranking.scores[0]))
    distance = float(best.distances[0])
    lights = [Light(tilt, slant) for tilt, slant in given if tilt is not None and slant]
    if known := method.name == "reciprocal" and len(lights) == 2:
        distance = known_light_distance(to_linear(a.view.grey), lights[0], to_linear(b.view.grey), lights[1])
    light_a, light_b = (
        presenting.lighting(light.from_method(r.regions[0], r) if tilt is None else Estimate(tilt, 1, 360, slant))
        for r, (tilt, slant) in zip(rankings, given, strict=True)
    )
    return Comparison(
        verdict=best.verdict,
        score=round(float(best.scores[0]), 4),
        distance=float(f"{distance:.4g}"),
        known_lights=known,
        light_a=light_a,
        light_b=light_b,
        warnings=[
            f"{file.upload.filename}: {text}"
            for file, query, other in zip(files, (a, b), (b, a), strict=True)
            for text in quality.warnings(query.view, best.verdict == "match", quality.sharpness(other.view))
        ],
        texture_score=round(float(best.texture_scores[0]), 4),
        colour_difference=presenting.rounded(best.colour_differences[0]),
    )
