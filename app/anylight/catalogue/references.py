"""Samples' reference images, kept for a while since preparing them for registration is slow."""

import zlib

import sqlalchemy as sa

from anylight.errors import NotFoundError
from anylight.matching.references import ReferenceImages
from anylight.store import files, records


class RecentReferences:
    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], ReferenceImages] = {}

    def get(self, connection: sa.Connection, sample_id: int) -> ReferenceImages | None:
        """None if the sample has gone. Any process may correct its lights, so they are part of what is looked up."""
        try:
            key = sample_id, zlib.crc32(repr(records.sample(connection, sample_id).capture).encode())
            images = self._kept.pop(key, None) or ReferenceImages.from_bytes(
                files.read(connection, sample_id, "relief")
            )
        except NotFoundError:
            return None
        self._kept = dict([*list(self._kept.items())[-11:], (key, images)])
        return images
