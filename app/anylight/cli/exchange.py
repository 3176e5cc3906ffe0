"""`anylight sync` and `export`."""

from argparse import Namespace

from anylight.catalogue.catalogue import Catalogue
from anylight.cli.opening import existing, exists, scratch_unless
from anylight.cli.options import chosen
from anylight.cli.output import note
from anylight.exchange import export as exporting
from anylight.exchange import sync as syncing
from anylight.exchange.products import Change
from anylight.settings import Settings


def _in_words(change: Change) -> str:
    pictures = {"+": change.pictures_added, "-": change.pictures_removed}
    what = [*change.fields, *(f"{sign}{n} picture{'s' * (n > 1)}" for sign, n in pictures.items() if n)]
    return f"{change.action}: {change.key}" + f" ({', '.join(what)})" * bool(what)


def sync(options: Namespace, settings: Settings) -> int:
    given = chosen(options, "file_column", "label_column", "dry_run", "clear_out")
    with (
        scratch_unless(exists(settings), settings) as looked_at,
        Catalogue(settings=looked_at if options.dry_run else settings) as catalogue,
    ):
        report = syncing.sync(catalogue, options.sheet, options.key, **given)
    for change in report.changes:
        if change.action not in ("unchanged", "skipped"):
            print(_in_words(change))
    for text in (*report.notes, *(f"{change.key}: {each}" for change in report.changes for each in change.warnings)):
        note(f"note: {text}")
    for text in report.failures:
        note(f"failed: {text}")
    counts = ", ".join(f"{count} {action}" for action, count in report.counts.items())
    print(counts + ". This was a dry run: nothing was changed." * options.dry_run)
    return len(report.failures)


def export(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        count = exporting.export(catalogue, options.folder)
    print(f"{count} samples written. To rebuild the catalogue: anylight add {options.folder / exporting.MANIFEST}")
