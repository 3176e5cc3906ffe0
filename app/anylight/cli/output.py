"""What the commands share. A command returns how many inputs it could not use."""

import sys
from collections.abc import Sequence

from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.errors import NotFoundError
from anylight.evaluation.run import in_threads
from anylight.settings import Settings
from anylight.store.database import FILE


def note(text: str) -> None:
    tqdm.write(text.encode(errors="replace").decode(), sys.stderr)


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def existing(settings: Settings) -> Settings:
    """For commands that only read: a mistyped folder must not pass for an empty catalogue."""
    if not settings.database_url and not (settings.data.expanduser() / FILE).exists():
        raise NotFoundError(f"There is no catalogue in {settings.data}. Make one with `anylight add`, or give --data.")
    return settings


def bring_up_to_date(catalogue: Catalogue, everything: bool = False) -> int:
    waiting = catalogue.outdated(everything)
    return len(list(in_threads(catalogue.reindex, waiting, catalogue.settings.threads, "describing again")))
