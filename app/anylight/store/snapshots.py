"""FAISS indexes on disk. A file's name says what it holds; one that fails any check is ignored."""

import logging
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import faiss
import numpy as np

from anylight.arrays import Array
from anylight.imaging.upload import Upload
from anylight.methods.contract import Method

log = logging.getLogger(__name__)


class Mark(NamedTuple):
    """A row of the `changes` table: the index has seen everything up to it."""

    id: int
    token: int


class Snapshot(NamedTuple):
    vectors: Any  # a FAISS index
    colours: Array  # (samples, 8), by sample id
    mark: Mark


def _checksum(path: Path) -> int:
    total = 0
    for chunk in Upload.of(path).chunks():
        total = zlib.crc32(chunk, total)
    return total


def load(folder: Path, method: Method, happened: Callable[[Mark], bool]) -> Snapshot | None:
    for path in folder.glob(f"{method.name}_{method.stored_version}_*.faiss"):
        try:
            change, token, checksum = map(int, path.stem.split("_")[2:])
            if happened(Mark(change, token)) and _checksum(path) == checksum:
                with path.open("rb") as file:  # FAISS cannot open every path by name on Windows
                    colours = np.load(file)
                    return Snapshot(faiss.read_index(faiss.PyCallbackIOReader(file.read)), colours, Mark(change, token))
            log.warning("%s is stale or damaged; building the index again.", path.name)
        except Exception as error:  # whatever is wrong with a cache, the database has the truth
            log.warning("%s cannot be read (%s); building the index again.", path.name, error)
    return None


def save(folder: Path, method: Method, snapshot: Snapshot) -> None:
    index, colours, mark = snapshot
    partial = folder / f"{method.name}_{os.getpid()}.partial"
    try:
        folder.mkdir(exist_ok=True)
        older = list(folder.glob(f"{method.name}_*"))
        with partial.open("wb") as file:
            np.save(file, colours)
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
        name = f"{method.name}_{method.stored_version}_{mark.id}_{mark.token}_{_checksum(partial)}.faiss"
        partial.replace(folder / name)
        for path in older:
            if path.name != name:
                path.unlink(missing_ok=True)
    except Exception as error:  # a full disk, or another process tidying up, costs only a slower start
        log.warning("The index could not be saved: %s", error)
        partial.unlink(missing_ok=True)
