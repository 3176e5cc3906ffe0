"""Recompute outdated vectors in the background, while searches go on."""

import logging
import threading
from contextlib import suppress

from anylight.catalogue.catalogue import Catalogue
from anylight.errors import AnylightError, DiskFullError, StorageError, UnavailableError

INTERVAL_S = 30
log = logging.getLogger(__name__)


def catch_up(catalogue: Catalogue, stopping: threading.Event, interval: float = INTERVAL_S) -> None:
    """Look every `interval` seconds until `stopping` is set: a process of an older release may still be adding."""
    failed: set[int] = set()
    while not stopping.is_set():
        with suppress(UnavailableError), catalogue.capacity.one_worker("catch-up", 0):  # another may be at it
            try:
                _recompute(catalogue, stopping, failed)
            except AnylightError as error:
                log.warning("Outdated vectors must wait: %s", error)
        stopping.wait(interval)


def _recompute(catalogue: Catalogue, stopping: threading.Event, failed: set[int]) -> None:
    """One pass. Samples whose fault is their own join `failed`, and are not tried again."""
    waiting = [sample_id for sample_id in catalogue.outdated() if sample_id not in failed]
    for done, sample_id in enumerate(waiting):
        if stopping.is_set():
            return
        if done % 100 == 0:
            log.info("Recomputing vectors: %d samples to go", len(waiting) - done)
        try:
            catalogue.reindex(sample_id)
        except (UnavailableError, DiskFullError, StorageError):
            raise
        except Exception as error:  # one sample must not stop the rest
            failed.add(sample_id)
            log.warning(
                "Sample %d keeps its old vectors: %s", sample_id, error, exc_info=not isinstance(error, AnylightError)
            )
