"""One self-contained HTML page of an evaluation."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2

from anylight.catalogue.catalogue import Catalogue
from anylight.evaluation.run import Outcome
from anylight.methods.names import NAMES
from anylight.store import records

MOST_MISSES = 40  # shown for each method; the JSON lists them all
LARGEST_MATRIX = 40


def _miss(catalogue: Catalogue, method: str, colour: bool, outcome: Outcome) -> dict[str, Any]:
    """The query beside the first sample of its true class, and beside the view that won."""
    query, result = outcome.query, outcome.result
    if not result.matches or method not in NAMES:  # a baseline has nothing to explain by
        return {"outcome": outcome}
    with catalogue.database.read() as connection:
        true_id = records.sample_ids(connection, records.with_label(connection, query.label)[0].id)[0]
    explain, best = partial(catalogue.explain, query.file, method=method, colour=colour), result.matches[0]
    return {"outcome": outcome, "true": explain(true_id), "chosen": explain(best.sample_id, best.view)}


def _matrix(confusion: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """In a large suite, only the classes that are confused most."""
    counts = {(cell["true"], cell["chosen"]): cell["count"] for cell in confusion}
    worst_first = sorted(counts, key=lambda pair: (pair[0] == pair[1], -counts[pair]))
    labels = sorted(list(dict.fromkeys(label for pair in worst_first for label in pair))[:LARGEST_MATRIX])
    return {"labels": labels, "counts": counts}


def report(
    catalogue: Catalogue, name: str, outcomes: Mapping[str, Sequence[Outcome]], scores: Mapping[str, Any], colour: bool
) -> str:
    methods = {
        method: {
            "scores": scores[method],
            "matrix": _matrix(scores[method]["confusion"]),
            "misses": [
                _miss(catalogue, method, colour, o) for o in [o for o in each if o.known and o.rank != 0][:MOST_MISSES]
            ],
        }
        for method, each in outcomes.items()
    }
    template = files("anylight.evaluation").joinpath("report.html").read_text("utf-8")
    return str(
        jinja2.Template(template, autoescape=True, trim_blocks=True).render(name=name, colour=colour, methods=methods)
    )
