"""`anylight evaluate`."""

import json
from argparse import Namespace

from anylight.cli.output import note, table
from anylight.cli.upkeep import bring_up_to_date
from anylight.evaluation.report import report
from anylight.evaluation.run import ask, filled
from anylight.evaluation.scores import query_row, summarise
from anylight.evaluation.selection import select_on
from anylight.evaluation.suite import read_suite
from anylight.exchange.sheets import as_csv
from anylight.methods.cooccurrence import Cooccurrence
from anylight.methods.names import NAMES
from anylight.settings import Settings


def evaluate(options: Namespace, settings: Settings) -> None:
    suite, methods = read_suite(options.suite, options.shots), dict.fromkeys(options.method or NAMES)
    with filled(suite, settings, list(methods)) as catalogue:
        if options.select:
            catalogue.methods["cooccurrence"] = Cooccurrence(select_on(catalogue))
            bring_up_to_date(catalogue)
            note("note: Scores are calibrated for the usual features, so cooccurrence is given no scores or verdicts.")
        outcomes = {
            method: ask(catalogue, suite, method, options.colour, not (options.select and method == "cooccurrence"))
            for method in methods
        }
        scores = {method: summarise(suite, each) for method, each in outcomes.items()}
        if options.report:
            queries = [query_row(method, outcome) for method, each in outcomes.items() for outcome in each]
            files = {
                "report.html": report(catalogue, suite.name, outcomes, scores, options.colour),
                "report.json": json.dumps(scores, indent=1),
                "queries.csv": as_csv([list(queries[0]), *(list(row.values()) for row in queries)]),
            }
            options.report.mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (options.report / name).write_text(text, "utf-8", "replace")
            note(f"Wrote {', '.join(files)} to {options.report}.")
    rows = [
        (method, s["queries"], *(s[key] and s[key]["percent"] for key in ("top1", "top3")), s["tilt_median"])
        for method, s in scores.items()
    ]
    print(
        json.dumps(scores)
        if options.json
        else table([("method", "queries", "top-1 %", "top-3 %", "median tilt error °"), *rows])
    )
