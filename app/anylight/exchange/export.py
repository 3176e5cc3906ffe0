"""Write a catalogue as plain files, from which `anylight add` rebuilds it: see `restore`."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Capture
from anylight.errors import ConflictError, NotFoundError, about
from anylight.exchange import manifests
from anylight.exchange.sheets import as_csv
from anylight.imaging.upload import Upload
from anylight.store import files, records
from anylight.surface.lights import Light

MANIFEST, RIGS, CARDS = "manifest.csv", "anylight-rigs.json", "cards"
# Only a manifest with this column has the columns after it. In any other, such names are the user's own metadata.
MARK = "anylight_sample"
COLUMNS = (
    *manifests.COLUMNS,
    MARK,
    *("metadata", "class_tags", "class_metadata", "cover", "synced", "discontinued", "origin", "created_at"),
    *("filename", "lights_assumed", "encoding", "mm_per_pixel", "rig", "card"),
)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\b", re.IGNORECASE)  # names that Windows reserves


def is_manifest(path: Path) -> bool:
    """Whether this is an export's manifest, perhaps renamed or saved again as CSV."""
    if path.suffix.lower() != ".csv" or not os.path.isfile(path):
        return False
    with about(path.name), Upload.of(path).open() as file:
        return MARK.encode() in file.readline(4096)


def _names(capture: Capture) -> list[str]:
    """The originals' own names, as far as every file system takes them."""
    names = [re.sub(r"[^\w.-]", "_", image.filename)[-60:].strip(".") for image in capture.images]
    usable = all(name and not _DEVICE.match(name) and not name.lower().endswith(".lp") for name in names)
    if usable and len({name.casefold() for name in names}) == len(names):
        return names
    return [f"{n}-{name}".removesuffix(".lp") for n, name in enumerate(names, 1)]


def _json(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) if fields else ""


def _rows(row: records.Row, capture: Capture, paths: Sequence[str]) -> Iterator[list[object]]:
    """A row for each of a sample's pictures."""
    flags = {"cover": row.id == row.cover_id, "synced": row.synced, "discontinued": row.discontinued}
    cells = {
        MARK: row.id,
        "key": row.key,
        "label": row.label,
        "role": capture.kind,
        "tags": ",".join(records.own_tags(row)),
        "crop": " ".join(map(str, capture.crop or ())),  # with commas, a spreadsheet might take it for one number
        "metadata": _json(row.metadata),
        "class_tags": ",".join(row.class_tags),
        "class_metadata": _json(row.class_metadata),
        "origin": row.origin,
        "created_at": f"{row.created_at.isoformat()}Z",
        **{name: "yes" * on for name, on in (flags | {"lights_assumed": capture.lights_assumed}).items()},
        **capture.model_dump(include={"encoding", "mm_per_pixel", "rig"}),
    }
    for image, path, card in zip(capture.images, paths, capture.cards or [""] * len(paths), strict=True):
        own = cells | image.model_dump() | {"file": path, "card": card and f"{CARDS}/{card}"}
        yield [own[name] for name in COLUMNS]


def _write_originals(connection: sa.Connection, folder: Path, sample_id: int, capture: Capture) -> list[str]:
    """Gives their paths. A set gets a light file too, for other programs."""
    (own := folder / "originals" / str(sample_id)).mkdir(parents=True)
    for n, name in enumerate(names := _names(capture)):
        with files.open_file(connection, sample_id, f"image{n}") as stored, (own / name).open("wb") as file:
            shutil.copyfileobj(stored, file)
    if capture.kind == "set":
        vectors = [Light(image.tilt or 0, image.slant or 0).vector for image in capture.images]
        lines = [f"{name} {x:.6f} {y:.6f} {z:.6f}\n" for name, (x, y, z) in zip(names, vectors, strict=True)]
        (own / "lights.lp").write_text(f"{len(lines)}\n{''.join(lines)}", "utf-8")
    return [f"originals/{sample_id}/{name}" for name in names]


def export(catalogue: Catalogue, folder: str | os.PathLike[str]) -> int:
    """Write every original, the rigs and `manifest.csv` into a new or empty folder. Gives the number of samples."""
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ConflictError(f"{folder} is not empty. Name a new folder, so that nothing is overwritten.")
    rigs, count, unfinished = catalogue.rigs(), 0, folder / f"{MANIFEST}.part"
    cards = {card for rig in rigs for card in rig.cards}
    # The byte order mark tells Excel that this is UTF-8.
    with catalogue.database.read() as connection, unfinished.open("w", encoding="utf-8-sig", newline="") as manifest:
        manifest.write(",".join(COLUMNS) + "\n")
        for sample_id in tqdm(records.sample_ids(connection), "exporting", leave=False, disable=None, delay=0.5):
            try:
                capture = Capture(**(row := records.sample(connection, sample_id)).capture)
                paths = _write_originals(connection, folder, sample_id, capture)
            except NotFoundError:  # deleted meanwhile
                continue
            manifest.write(as_csv(_rows(row, capture, paths)))
            cards.update(capture.cards)
            count += 1
        for card in cards:
            (folder / CARDS).mkdir(exist_ok=True)
            with files.open_card(connection, card) as stored, (folder / CARDS / card).open("wb") as file:
                shutil.copyfileobj(stored, file)
    (folder / RIGS).write_text(json.dumps([rig.model_dump() for rig in rigs], indent=1), "utf-8")
    unfinished.rename(folder / MANIFEST)  # last, so that half an export cannot pass for a whole one
    return count
