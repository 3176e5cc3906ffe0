"""A suite: what to add, and the queries with their true answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from anylight.errors import InvalidInputError, about
from anylight.exchange.folders import Contents, listing
from anylight.exchange.manifests import ROLES
from anylight.exchange.sheets import read_sheet
from anylight.imaging.upload import Upload


class Shot(NamedTuple):
    role: str  # `exemplar`, `set` or `query`
    label: str
    file: Upload
    tilt: float | None = None
    slant: float | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    shots: Sequence[Shot]

    def having(self, role: str, label: str | None = None) -> list[Shot]:
        return [shot for shot in self.shots if shot.role == role and label in (None, shot.label)]


def _from_sheet(path: Path) -> list[Shot]:
    shots = []
    for row in read_sheet(path, Shot._fields).rows:
        with about(row.where):
            role = row.cells.get("role", "").lower()
            if role not in ROLES or "label" not in row.cells:
                raise InvalidInputError("Each row needs a `label`, and a `role` of exemplar, set or query.")
            shots.append(Shot(role, row.cells["label"], Upload.of(row.file), row.number("tilt"), row.number("slant")))
    return shots


def _from_folders(path: Path) -> list[Shot]:
    """A folder per class: its first picture by name is the exemplar, and the others are queries."""
    contents = Contents()
    shots = [
        Shot("query" if n else "exemplar", folder.name, Upload.of(file))
        for folder in listing(path, contents).folders
        for n, file in enumerate(listing(folder, contents).pictures)
    ]
    for folder, cause in contents.unreadable.items():  # a score without that class would mislead
        raise InvalidInputError(f"{folder} cannot be read: {cause}. Give it permission, or move it out of the suite.")
    return shots


def _with_shots(shots: Sequence[Shot], count: int) -> list[Shot]:
    """Give each class that has exemplars `count` of them: its first ones, and then its first queries."""
    if count < 1:
        raise InvalidInputError("The number of shots must be 1 or more.")
    labels, found = {shot.label for shot in shots if shot.role == "exemplar"}, []
    taken: Counter[str] = Counter()
    for shot in sorted(shots, key=lambda shot: shot.role == "query"):
        if shot.role != "set" and shot.label in labels and taken[shot.label] < count:
            taken[shot.label] += 1
            found.append(shot._replace(role="exemplar"))
        elif shot.role != "exemplar":
            found.append(shot)
    return found


def read_suite(path: Path, shots: int | None = None) -> Suite:
    found = _from_folders(path) if path.is_dir() else _from_sheet(path)
    suite = Suite(path.resolve().stem, found if shots is None else _with_shots(found, shots))
    if not 0 < len(suite.having("query")) < len(suite.shots):
        raise InvalidInputError(
            f"{path} needs both something to add and queries. "
            f"In a folder, give each class a folder of {(shots or 1) + 1} or more pictures."
        )
    return suite
