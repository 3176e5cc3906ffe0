"""Put a suite through a temporary catalogue: the code that serves users."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.presenting import lighting
from anylight.catalogue.results import AddedSample, SearchResult
from anylight.errors import InvalidInputError, about
from anylight.evaluation.baselines import nearest
from anylight.evaluation.suite import Shot, Suite
from anylight.matching.light import UNKNOWN
from anylight.methods.baselines import BASELINES
from anylight.methods.names import DEFAULT, NAMES
from anylight.progress import in_threads
from anylight.settings import Settings
from anylight.surface.lights import angle_between


class Outcome(NamedTuple):
    query: Shot
    result: SearchResult
    rank: int | None  # of the true class, from 0; None if it is not among the matches
    known: bool  # the true class is in the catalogue
    tilt_error: float | None  # None if the truth is not known
    calibrated: bool = True  # otherwise the result's scores and verdict mean nothing


def _add_set(catalogue: Catalogue, shots: Sequence[Shot]) -> AddedSample:
    tilts, slants = ([angle for angle in angles if angle is not None] for angles in list(zip(*shots, strict=True))[3:])
    return catalogue.add_set([shot.file for shot in shots], shots[0].label, tilts=tilts, slants=slants)


@contextmanager
def filled(suite: Suite, settings: Settings, baselines: Sequence[str] = ()) -> Iterator[Catalogue]:
    """A catalogue of the suite's samples, which the named baselines index too."""
    with TemporaryDirectory() as folder, Catalogue(folder, settings) as catalogue:
        catalogue.methods |= {each.name: each() for each in BASELINES if each.name in baselines}
        jobs: list[Callable[[], AddedSample]] = [
            partial(catalogue.add_exemplar, shot.file, shot.label, tilt=shot.tilt, slant=shot.slant)
            for shot in suite.having("exemplar")
        ]
        labels = dict.fromkeys(shot.label for shot in suite.having("set"))
        jobs += [partial(_add_set, catalogue, suite.having("set", label)) for label in labels]
        list(in_threads(lambda job: job(), jobs, settings.threads, "adding"))
        yield catalogue


def ask(
    catalogue: Catalogue, suite: Suite, method: str = DEFAULT, colour: bool = True, calibrated: bool = True
) -> list[Outcome]:
    """Tilt is scored modulo 360 against sets and 180 against exemplars. No answer is the worst error."""
    settings, is_baseline = catalogue.settings, method not in NAMES
    search = nearest(catalogue, method) if is_baseline else partial(catalogue.search, method=method, colour=colour)
    periods = {inputs.label(s.label, settings): 180 for s in suite.having("exemplar")}
    periods |= {inputs.label(s.label, settings): 360 for s in suite.having("set")}

    def one(query: Shot) -> Outcome:
        label = inputs.label(query.label, settings)
        try:
            result = search(query.file)
        except InvalidInputError as error:  # a refused query is a miss, and the report says why
            with about(query.file.filename):
                query.file.size()  # but a missing file is a fault of the suite
            result = SearchResult(
                verdict="no_match", matches=[], light=lighting(UNKNOWN), region=[0] * 4, warnings=[str(error)]
            )
        labels, period = [match.label for match in result.matches], periods.get(label, 180)
        tilt = result.light.tilt
        wrong = None
        if query.tilt is not None and not is_baseline:
            wrong = period / 2 if tilt is None else angle_between(tilt, query.tilt, period)
        return Outcome(
            query._replace(label=label),
            result,
            labels.index(label) if label in labels else None,
            label in periods,
            wrong,
            calibrated and not is_baseline,
        )

    return list(in_threads(one, suite.having("query"), settings.threads, method))
