"""`anylight evaluate`."""

import json
from argparse import Namespace

from anylight.cli.output import note, table
from anylight.evaluation.report import report
from anylight.evaluation.run import ask, filled
from anylight.evaluation.scores import summarise
from anylight.evaluation.selection import select_on
from anylight.evaluation.suite import read_suite
from anylight.methods.cooccurrence import Cooccurrence
from anylight.settings import Settings


def evaluate(options: Namespace, settings: Settings) -> None:
    suite = read_suite(options.suite)
    with filled(suite, settings) as catalogue:
        if options.select:
            catalogue.methods["cooccurrence"] = Cooccurrence(select_on(catalogue))
            for sample_id in catalogue.outdated():
                catalogue.reindex(sample_id)
        outcomes = {method: ask(catalogue, suite, method) for method in options.method or catalogue.methods}
        scores = {method: summarise(suite, each) for method, each in outcomes.items()}
        if options.report:
            options.report.mkdir(parents=True, exist_ok=True)
            (options.report / "report.json").write_text(json.dumps(scores, indent=1))
            (options.report / "report.html").write_text(
                report(catalogue, suite.name, outcomes, scores), "utf-8", "replace"
            )
            note(f"Wrote {options.report / 'report.html'} and report.json.")
    rows = [
        (method, s["queries"], *(s[key] and s[key]["percent"] for key in ("top1", "top3")), s["tilt_median"])
        for method, s in scores.items()
    ]
    print(
        json.dumps(scores)
        if options.json
        else table([("method", "queries", "top-1 %", "top-3 %", "median tilt error °"), *rows])
    )
