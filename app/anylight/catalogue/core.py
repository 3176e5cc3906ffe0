"""What all the use cases share: the database, the index, the methods and the cores."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC
from functools import cache
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self

import numpy as np
import sqlalchemy as sa
from threadpoolctl import threadpool_limits

from anylight import fitted
from anylight.catalogue.capacity import Capacity
from anylight.catalogue.capture import Files
from anylight.catalogue.entries import NOTE, Entries, Entry
from anylight.catalogue.results import Capture, Material, Sample
from anylight.catalogue.scoring import Calibration
from anylight.errors import InvalidInputError, NotFoundError, about
from anylight.imaging.header import Header, inspect
from anylight.imaging.upload import Upload
from anylight.methods.contract import Description, Method
from anylight.methods.cooccurrence import Cooccurrence
from anylight.methods.invariant import Invariant
from anylight.methods.network import Network
from anylight.methods.reciprocal import Reciprocal
from anylight.methods.views import ViewSource, ViewSpec
from anylight.settings import Settings
from anylight.store import records
from anylight.store.database import Database
from anylight.store.index import Index, unpack
from anylight.timing import stage


@cache
def calibration(method: str) -> Calibration:
    return Calibration(fitted.load(f"score-{method}"))


def _index_for(database: Database) -> Index:
    if database.embedded:
        from anylight.store.faiss_index import FaissIndex

        return FaissIndex(database)
    from anylight.store.pgvector_index import PgvectorIndex  # an optional dependency

    return PgvectorIndex()


class Core:
    def __init__(self, data: str | Path | None = None, settings: Settings | None = None) -> None:
        """Open a catalogue, making it if need be. Without `settings`, the `ANYLIGHT_*` variables apply."""
        settings = settings or Settings.load()
        self.settings = replace(settings, data=Path(data), database_url="") if data else settings
        threadpool_limits(1, "blas")  # the matrices are small, and `Capacity` shares out the cores
        self.database = Database(self.settings)
        self.index = _index_for(self.database)
        self.capacity = Capacity(self.settings)
        self.network = Network(settings.model, fitted.load("ranges"), settings.threads, self.capacity.alone)
        self.invariant = Invariant(self.network, fitted.load("projection"))
        self.methods: dict[str, Method] = {m.name: m for m in (self.invariant, Reciprocal(), Cooccurrence())}
        self._up_to_date: set[tuple[str, str]] = set()

    def close(self) -> None:
        self.index.close()
        self.capacity.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _method(self, name: str) -> Method:
        if name not in self.methods:
            raise InvalidInputError(f"There is no method {name!r}. Choose from {', '.join(self.methods)}.")
        return self.methods[name]

    def _inspect(self, upload: Upload) -> Header:
        with about(upload.filename):
            return inspect(upload, self.settings)

    def _describe(self, source: ViewSource, methods: Iterable[Method]) -> dict[Method, Entry]:
        methods = list(methods)

        def describe(spec: ViewSpec) -> dict[Method, tuple[ViewSpec, Description]]:
            view = source.view(spec)
            return {method: (spec, method.describe(view)) for method in methods if spec.kind in method.kinds}

        with stage("describe_views"):
            specs = [spec for spec in source.specs() if any(spec.kind in method.kinds for method in methods)]
            views = self.capacity.map(describe, specs)
        return {method: Entry.of([view[method] for view in views if method in view]) for method in methods}

    def _entries(self, connection: sa.Connection, ids: Sequence[int], method: Method) -> Entries:
        rows = records.read_vectors(connection, ids, method)
        return Entries.of(
            unpack(b"".join(row[2] for row in rows), method),
            np.frombuffer(b"".join(row[3] for row in rows), "<f4").reshape(-1, NOTE),
            [row[0] for row in rows],
            [row[1] for row in rows],
            [len(row[3]) // (4 * NOTE) for row in rows],
        )

    def _outdated(self, connection: sa.Connection, method: Method) -> int:
        if (method.name, method.version) in self._up_to_date:
            return 0
        if not (count := len(records.outdated(connection, method))):
            self._up_to_date.add((method.name, method.version))
        return count

    def _spool(self, sample_id: int, name: str) -> IO[bytes]:
        """A stored file, in memory if it is small. The caller closes it."""
        with ExitStack() as on_error, self.database.read() as connection:
            file = on_error.enter_context(SpooledTemporaryFile(1 << 20))
            for chunk in records.read_file(connection, sample_id, name):
                file.write(chunk)
            if not file.tell():
                raise NotFoundError(f"Sample {sample_id} has no such picture, or was deleted. List the samples to see.")
            file.seek(0)
            on_error.pop_all()
            return file

    def _stored_files(self, sample: Capture, sample_id: int, closing: ExitStack) -> Files:
        uploads = [
            Upload(image.filename, closing.enter_context(self._spool(sample_id, f"image{n}")))
            for n, image in enumerate(sample.images)
        ]
        # What was stored under generous limits must still open under tight ones.
        lenient = replace(self.settings, max_upload_mb=1 << 30, max_megapixels=1 << 30, max_aspect=1 << 30)
        return Files(sample, uploads, [inspect(upload, lenient) for upload in uploads])

    def _thumbnail_url(self, sample_id: int) -> str:
        return f"{self.settings.root_path.rstrip('/')}/v1/samples/{sample_id}/thumbnail"

    def _sample(self, row: records.Row) -> Sample:
        return Sample(
            **row.capture,
            id=row.id,
            class_id=row.class_id,
            label=row.label,
            tags=records.tags_of(row),
            metadata=row.metadata,
            created_at=row.created_at.replace(tzinfo=UTC),
            thumbnail_url=self._thumbnail_url(row.id),
        )

    def _material(self, row: records.Row) -> Material:
        url = self._thumbnail_url(row.first)
        return Material(id=row.id, label=row.label, sample_count=row.sample_count, thumbnail_url=url)

    def sample(self, sample_id: int) -> Sample:
        with self.database.read() as connection:
            return self._sample(records.sample(connection, sample_id))

    def material(self, class_id: int) -> Material:
        with self.database.read() as connection:
            return self._material(records.material(connection, class_id))
