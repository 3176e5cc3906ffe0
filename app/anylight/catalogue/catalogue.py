"""`Catalogue`: it checks a call's arguments, admits its work, opens its transaction, and calls plain functions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Self

import sqlalchemy as sa
from threadpoolctl import threadpool_limits

from anylight.arrays import Array, unit
from anylight.catalogue import adding, comparing, editing, explaining, grouping, inputs, presenting, results, rigs
from anylight.catalogue.adding import Target
from anylight.catalogue.capacity import Capacity
from anylight.catalogue.capture import MODEL_SIDE, Files, header_of
from anylight.catalogue.inputs import Crop, Metadata, Tags, Where
from anylight.catalogue.queries import QUERY_SIDE, QueryFile
from anylight.catalogue.references import RecentReferences
from anylight.catalogue.results import AddedSample, Capture, Encoding, Match, Material, Rig, Sample, SearchResult
from anylight.catalogue.rigs import Setup
from anylight.catalogue.searching import Searcher
from anylight.catalogue.sets import light_file, set_files
from anylight.catalogue.surfaces import (
    LARGEST_MAP,
    LARGEST_RELIT,
    WORKING_BYTES,
    MapName,
    MeasuredSurface,
    RecentSurfaces,
)
from anylight.errors import ConflictError, InvalidInputError, NotFoundError, about
from anylight.imaging import decode
from anylight.imaging.colour import to_srgb
from anylight.imaging.upload import Source, Upload
from anylight.methods.contract import Method
from anylight.methods.invariant import Invariant
from anylight.methods.names import DEFAULT
from anylight.methods.network import Network
from anylight.methods.registry import all_methods
from anylight.settings import Settings
from anylight.store import details, files, filters, lists, records, vectors
from anylight.store import rigs as stored_rigs
from anylight.store.database import Database
from anylight.store.index import open_index
from anylight.surface.lights import Light
from anylight.surface.render import from_distance, render
from anylight.timing import stage

MOST_QUERY_IMAGES = 16


class Catalogue:
    """A catalogue of materials. Threads may share one, and processes may open the same one.

    >>> with Catalogue("my-catalogue") as catalogue:
    ...     catalogue.add_exemplar("plaster.jpg", "plaster")
    ...     catalogue.search("query.jpg").matches[0].label
    """

    def __init__(self, data: str | Path | None = None, settings: Settings | None = None) -> None:
        """Open a catalogue, making it if need be. Without `settings`, the `ANYLIGHT_*` variables apply."""
        settings = settings or Settings.load()
        self.settings = replace(settings, data=Path(data), database_url="") if data else settings
        threadpool_limits(1, "blas")  # the matrices are small, and `Capacity` shares out the cores
        self.database = Database(self.settings)
        self.index = open_index(self.database)
        self.capacity = Capacity(self.settings)
        self.methods = all_methods(Network(settings.threads), self.capacity)
        self._references, self._surfaces = RecentReferences(), RecentSurfaces()
        self._finish_migration()

    def _finish_migration(self) -> None:
        while True:
            with self.database.read() as connection:
                if not (class_ids := details.not_refreshed(connection)):
                    return
            with self.database.write() as connection:
                editing.refresh(connection, self.index, class_ids)

    def close(self) -> None:
        self.index.close()
        self.capacity.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def invariant(self) -> Invariant:
        method = self.methods[DEFAULT]
        assert isinstance(method, Invariant)
        return method

    def _method(self, name: str) -> Method:
        if name not in self.methods:
            raise InvalidInputError(f"There is no method {name!r}. Choose from {', '.join(self.methods)}.")
        return self.methods[name]

    # Adding

    def add_exemplar(
        self,
        image: Source,
        label: str | None = None,
        *,
        key: str | None = None,
        class_id: int | None = None,
        tilt: float | None = None,
        slant: float | None = None,
        crop: Crop = None,
        tags: Tags = (),
        metadata: Metadata = None,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> AddedSample:
        """Add one photograph. With no label, key or class id, it gets a class of its own, named after its file."""
        with ExitStack() as closing:
            setup = Setup.of(self.database, self.settings, closing, 1, rig, encoding, mm_per_pixel)
            if setup.rig and len(setup.rig.tilts) == 1 and tilt is None:  # with more lamps, any may have been on
                tilt, slant = setup.rig.tilts[0], setup.rig.slants[0] if slant is None else slant
            curve = setup.encoding or "srgb"
            sent = Files.of_exemplar(Upload.of(image), tilt, slant, crop, self.settings, encoding=curve)
            sent = sent._replace(cards=setup.cards)
            return self._add(sent, setup, Target.of(label, key, class_id, self.settings), tags, metadata, [])

    def add_set(
        self,
        images: Sequence[Source],
        label: str | None = None,
        *,
        key: str | None = None,
        class_id: int | None = None,
        tilts: Sequence[float] = (),
        slants: Sequence[float] = (),
        lights: Source | None = None,
        crop: Crop = None,
        tags: Tags = (),
        metadata: Metadata = None,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> AddedSample:
        """Add three or more registered photographs, with their lights as angles, as an `.lp` file or from a rig."""
        if (target := Target.of(label, key, class_id, self.settings)) == Target():
            raise InvalidInputError("A set needs a `label`, or the key or id of its class.")
        with ExitStack() as closing:
            setup = Setup.of(self.database, self.settings, closing, len(images), rig, encoding, mm_per_pixel)
            if setup.rig and lights is None and not len(tilts):
                tilts, slants = setup.rig.tilts, slants if len(slants) else setup.rig.slants
            sent, warnings = set_files(images, tilts, slants, lights, setup.encoding, crop, self.settings, setup.cards)
            return self._add(sent, setup, target, tags, metadata, warnings)

    def _add(
        self, sent: Files, setup: Setup, target: Target, tags: Tags, metadata: Metadata, warnings: list[str]
    ) -> AddedSample:
        names, fields = inputs.tags(tags, self.settings), inputs.metadata(metadata, self.settings)
        sent.capture.rig, sent.capture.mm_per_pixel = setup.rig.name if setup.rig else None, setup.mm_per_pixel
        sent.capture.cards, digest = [card.digest() for card in sent.cards], adding.digest_of(sent)

        def already(connection: sa.Connection) -> AddedSample | None:
            if not (row := adding.duplicate(connection, digest, target)):
                return None
            old = presenting.sample(row, self.settings)
            return AddedSample(**dict(old), created=False, warnings=adding.repeat_warnings(old, sent, names, fields))

        with self.database.read() as connection:
            if found := already(connection):
                return found
        with self.capacity.admit(sent.memory()):
            derived = adding.derive(sent, list(self.methods.values()), self.capacity)
        warnings += derived.warnings
        scope = target.key or target.label or Path(sent.uploads[0].filename).stem
        with stage("store"), self.database.write(None if target.class_id else scope) as connection:
            if found := already(connection):
                return found
            if twin := adding.duplicate(connection, digest, Target()):
                warnings.append(f"The same picture is also in the class {twin.label!r}, so searches will be ambiguous.")
            class_id = adding.class_for(connection, target, sent, digest, self.settings)
            row = adding.write_sample(
                connection, self.index, sent, derived, names, class_id=class_id, digest=digest, metadata=fields
            )
        warnings += ["Its class is discontinued, so searches leave it out."] * row.discontinued
        return AddedSample(**dict(presenting.sample(row, self.settings)), created=True, warnings=warnings)

    def _stored_files(self, sample_id: int, closing: ExitStack) -> Files:
        with self.database.read() as connection:
            row = records.sample(connection, sample_id)
            return adding.stored_files(connection, row.id, Capture(**row.capture), closing)

    def _derive_again(self, stored: Files, new_lights: bool = False) -> adding.Derived:
        with self.capacity.admit(min(stored.memory(), self.settings.memory_mb << 20)):
            return adding.derive(stored, list(self.methods.values()), self.capacity, new_lights)

    def sample_ids(self) -> list[int]:
        """Of every sample, oldest first."""
        with self.database.read() as connection:
            return records.sample_ids(connection)

    def outdated(self) -> list[int]:
        """The samples that `reindex` should be called for, after an upgrade changed a method."""
        with self.database.read() as connection:
            return sorted({n for method in self.methods.values() for n in vectors.outdated(connection, method)})

    def reindex(self, sample_id: int) -> None:
        """Recompute one sample's vectors from its originals. Each is a transaction, so a run can be resumed."""
        with suppress(NotFoundError), ExitStack() as closing:  # it may be deleted meanwhile
            derived = self._derive_again(stored := self._stored_files(sample_id, closing))
            with self.database.write(f"sample {sample_id}") as connection:
                if Capture(**(row := records.sample(connection, sample_id)).capture) == stored.capture:  # or edited
                    records.update_samples(connection, [row.id], capture=derived.capture.model_dump())
                    adding.write_derived(connection, self.index, row.id, derived)
                    self.index.samples_changed(connection, details.refresh_one(connection, row))

    # Searching

    @contextmanager
    def _searcher(self, method: Method, colour: bool, replica: bool = True) -> Iterator[Searcher]:
        with self.database.read(replica) as connection:
            yield Searcher(connection, self.index, method, self.settings, colour, self._references.get)

    @contextmanager
    def _queries(
        self, images: Sequence[Source], crop: Crop, *taken: Any, quick: bool = True
    ) -> Iterator[list[QueryFile]]:
        """Check query files and admit their work. `taken` is their rig, encoding and scale."""
        with ExitStack() as closing:
            setup, box = Setup.of(self.database, self.settings, closing, len(images), *taken), inputs.crop(crop)
            queries = [QueryFile.of(image, box, setup, self.settings, n) for n, image in enumerate(images)]
            with self.capacity.admit(sum(query.memory() for query in queries), search=quick):
                yield queries

    def search(
        self,
        image: Source | Sequence[Source],
        *,
        top_k: int = 3,
        method: str = DEFAULT,
        crop: Crop = None,
        tags: Tags = (),
        where: Where = (),
        colour: bool = True,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> SearchResult:
        """Rank the classes that pass `tags` and `where`, and tell the query's light.

        A list of pictures of one material gives one answer. For many materials, see `search_many`.
        """
        images: Any = image if isinstance(image, list | tuple) and not isinstance(image, Upload) else [image]
        if not 1 <= len(images) <= MOST_QUERY_IMAGES:
            raise InvalidInputError(f"A search takes from 1 to {MOST_QUERY_IMAGES} pictures, not {len(images)}.")
        top_k, chosen = inputs.count(top_k, self.settings.max_top_k, "top_k"), self._method(method)
        wanted = inputs.filter_of(tags, where, self.settings)
        with self._queries(images, crop, rig, encoding, mm_per_pixel, quick=len(images) <= 4) as sent:
            queries = [query.read(chosen) for query in sent]
            with self._searcher(chosen, colour) as searcher:
                return searcher.search(queries, top_k, wanted)

    def search_many(self, images: Iterable[Source], **options: Any) -> list[SearchResult]:
        """One answer for each picture, in order, using all the cores. The options are those of `search`."""
        return self.capacity.map(lambda image: self.search(image, **options), images)

    def similar(
        self,
        sample_id: int,
        *,
        top_k: int = 3,
        method: str = DEFAULT,
        tags: Tags = (),
        where: Where = (),
        colour: bool = True,
        other_colours: bool = False,
    ) -> list[Match]:
        """The other classes most like a stored sample; with `other_colours`, its texture in other colours."""
        top_k, chosen = inputs.count(top_k, self.settings.max_top_k, "top_k"), self._method(method)
        wanted = inputs.filter_of(tags, where, self.settings)
        with self.capacity.admit(0, search=True), self._searcher(chosen, colour, replica=False) as searcher:
            row = records.sample(searcher.connection, sample_id)
            own = vectors.read_one(searcher.connection, row.id, chosen)
            return searcher.similar([own.entry(row.id).as_query()], top_k, wanted, other_colours, row.class_id)

    def similar_to_class(self, class_id: int, **options: Any) -> list[Match]:
        """As `similar`, for a class's cover."""
        with self.database.read() as connection:
            row = records.material(connection, class_id)
        return self.similar(row.cover_id or row.first_id, **options)

    def similar_to_image(
        self,
        image: Source,
        *,
        top_k: int = 3,
        method: str = DEFAULT,
        crop: Crop = None,
        tags: Tags = (),
        where: Where = (),
        colour: bool = True,
        other_colours: bool = False,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> list[Match]:
        """As `similar`, for a photograph."""
        top_k, chosen = inputs.count(top_k, self.settings.max_top_k, "top_k"), self._method(method)
        wanted = inputs.filter_of(tags, where, self.settings)
        with self._queries([image], crop, rig, encoding, mm_per_pixel) as [sent]:
            query = sent.read(chosen)
            with self._searcher(chosen, colour) as searcher:
                regions, ranking, *_ = searcher.find(query)
                own = int(ranking.classes[0]) if other_colours and ranking and ranking.verdict == "match" else 0
                return searcher.similar(regions, top_k, wanted, other_colours, own)

    def compare(
        self,
        image_a: Source,
        image_b: Source,
        *,
        method: str = DEFAULT,
        tilt_a: float | None = None,
        slant_a: float | None = None,
        tilt_b: float | None = None,
        slant_b: float | None = None,
        colour: bool = True,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> results.Comparison:
        """Tell whether two pictures show one material. The catalogue's samples play no part."""
        given = [(inputs.tilt(tilt), inputs.slant(slant)) for tilt, slant in ((tilt_a, slant_a), (tilt_b, slant_b))]
        with self._queries([image_a, image_b], None, rig, encoding, mm_per_pixel) as sent:
            return comparing.compare(sent, self._method(method), given, colour)

    def explain(
        self,
        image: Source,
        sample_id: int,
        view: int | None = None,
        *,
        method: str = DEFAULT,
        crop: Crop = None,
        colour: bool = True,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> results.Explanation:
        """What was compared between a query and a sample, where the material was seen, and the figures."""
        chosen = self._method(method)
        with self._queries([image], crop, rig, encoding, mm_per_pixel) as [sent]:
            query = sent.read(chosen)
        with ExitStack() as closing:
            stored = self._stored_files(sample_id, closing)
            with self.capacity.admit(stored.memory()):
                source = stored.read().source
                with self._searcher(chosen, colour, replica=False) as searcher:
                    return explaining.explain(searcher, query, source, int(sample_id), view, self.invariant)

    def embed(
        self,
        image: Source,
        *,
        method: str = DEFAULT,
        crop: Crop = None,
        rig: str | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> results.Embedding:
        """Vectors of a whole picture, for an index of your own. Nothing is stored."""
        chosen = self._method(method)
        with self._queries([image], crop, rig, encoding, mm_per_pixel) as [sent]:
            view = sent.decoded()[2]
            found = unit(chosen.describe(view).vectors.astype(float))
        region = list(view.spec.box.whole())
        return results.Embedding(
            method=chosen.name, version=chosen.stored_version, vectors=found.round(6).tolist(), region=region
        )

    def vectors(self, method: str = DEFAULT) -> tuple[Array, Array]:
        """Every searched sample's photograph as `embed` gives it: sample ids, (rows,), and vectors, (rows, size)."""
        with self.database.read() as connection:
            return vectors.of_photographs(connection, self._method(method))

    def groups(self, strictness: float = 0.5, duplicates: bool = False) -> list[results.Group]:
        """Classes that seem to show one material, largest group first. Nothing is changed: see `merge`."""
        if not 0 <= strictness <= 1:
            raise InvalidInputError("`strictness` must be from 0 to 1.")
        links: list[grouping.Links] = []
        for sample_id in self.sample_ids():
            # One at a time, so that others get their turn.
            with self.capacity.admit(0), self._searcher(self.invariant, True, replica=False) as searcher:
                links += filter(None, [grouping.links_of(searcher, sample_id, duplicates)])
        with self.database.read() as connection:
            rows = records.classes_by_id(connection, list({each.class_id for each in links}))
        clusters = grouping.groups(links, rows, strictness)
        return [results.Group(classes=[presenting.material(rows[n], self.settings) for n in each]) for each in clusters]

    # Reading

    def sample(self, sample_id: int) -> Sample:
        with self.database.read() as connection:
            return presenting.sample(records.sample(connection, sample_id), self.settings)

    def material(self, class_id: int) -> Material:
        with self.database.read() as connection:
            return presenting.material(records.material(connection, class_id), self.settings)

    def _list_options(self, text: str, tags: Tags, where: Where, limit: int, offset: int) -> dict[str, Any]:
        return {
            "text": text.strip() and inputs.label(text, self.settings, "text"),
            "wanted": inputs.filter_of(tags, where, self.settings),
            "limit": inputs.count(limit, self.settings.max_page, "limit"),
            "offset": inputs.count(offset, 2**31 - 1, "offset", 0),
        }

    def samples(
        self,
        text: str = "",
        tags: Tags = (),
        class_id: int | None = None,
        limit: int = 50,
        offset: int = 0,
        *,
        where: Where = (),
    ) -> results.SamplePage:
        """Newest first. `text` holds words to find in labels, keys, metadata and file names."""
        options = self._list_options(text, tags, where, limit, offset)
        with self.database.read() as connection:
            rows, total = lists.sample_page(connection, class_id=class_id, **options)
        return results.SamplePage(items=[presenting.sample(row, self.settings) for row in rows], total=total)

    def materials(
        self,
        text: str = "",
        tags: Tags = (),
        limit: int = 50,
        offset: int = 0,
        *,
        where: Where = (),
        key: str | None = None,
        discontinued: bool = False,
    ) -> results.MaterialPage:
        """The classes, newest first. One passes a filter if any of its samples does."""
        options, key = self._list_options(text, tags, where, limit, offset), inputs.key(key, self.settings)
        with self.database.read() as connection:
            rows, total = lists.class_page(connection, key=key, discontinued=discontinued, **options)
        return results.MaterialPage(items=[presenting.material(row, self.settings) for row in rows], total=total)

    def tags(self) -> list[results.Tag]:
        """Every tag with its number of classes, commonest first."""
        with self.database.read() as connection:
            return [results.Tag(tag=tag, classes=count) for tag, count in filters.tag_counts(connection)]

    def thumbnail(self, sample_id: int, covers_only: bool = False) -> bytes:
        with self.database.read() as connection:
            if covers_only and ((row := records.sample(connection, sample_id)).id != row.cover_id or row.discontinued):
                raise NotFoundError(f"Sample {sample_id} is not a class's cover, and only covers are public.")
            return files.read(connection, sample_id, "thumbnail")

    def original(self, sample_id: int, position: int = 0) -> IO[bytes]:
        """An uploaded file, byte for byte. Close it after use."""
        with self.database.read() as connection:
            return files.open_file(connection, sample_id, f"image{position}")

    def preview(self, image: Source, orientation: int | None = None) -> results.Preview:
        """`orientation` overrides the file's tag, as the first picture's does within a set."""
        header = header_of(upload := Upload.of(image), self.settings)
        with self.capacity.admit(decode.memory(header, QUERY_SIDE), search=True), about(upload.filename):
            picture, tag = decode.decode(upload, header, QUERY_SIDE, orientation=orientation)
            (*_, width, height), shown = picture.covers.whole(), picture.within(picture.covers).fitted(800)
            return results.Preview(picture=presenting.data_url(shown), width=width, height=height, orientation=tag)

    # Editing

    def edit_sample(
        self,
        sample_id: int,
        *,
        label: str | None = None,
        class_id: int | None = None,
        tags: Tags | None = None,
        metadata: Metadata = None,
        update_metadata: Metadata = None,
        tilts: Sequence[float] | None = None,
        slants: Sequence[float] | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> Sample:
        """Replace what is given; `update_metadata` sets only some fields, and removes those that are None.

        A label or class id moves the sample, and a class left empty is deleted. With new lights, encoding or scale,
        the sample is worked out again from its originals.
        """
        target, derived = Target.of(label, None, class_id, self.settings), None
        if any(value is not None for value in (tilts, slants, encoding, mm_per_pixel)):
            with ExitStack() as closing:
                stored = self._stored_files(sample_id, closing)
                capture = rigs.corrected(stored.capture, tilts, slants, encoding, mm_per_pixel)
                derived = self._derive_again(stored._replace(capture=capture), new_lights=tilts is not None)
        with self.database.write() as connection:
            old = records.sample(connection, sample_id)
            if derived and Capture(**old.capture) != stored.capture:
                raise ConflictError("Another request changed this sample's lights just now. Try again.")
            moved_to = editing.move(connection, old.id, target) if target != Target() else old.class_id
            if tags is not None:
                records.set_tags(connection, old.id, inputs.tags(tags, self.settings))
            if metadata is not None or update_metadata is not None:
                fields = inputs.edited_metadata(old.metadata, metadata, update_metadata, self.settings)
                records.update_samples(connection, [old.id], metadata=fields)
            if derived:
                records.update_samples(connection, [old.id], capture=derived.capture.model_dump())
                adding.write_derived(connection, self.index, old.id, derived)
            elif records.material(connection, moved_to).discontinued != old.discontinued:
                self.index.vectors_changed(connection, [old.id], list(self.methods.values()))
            editing.refresh(connection, self.index, [old.class_id, moved_to])
            return presenting.sample(records.sample(connection, old.id), self.settings)

    def edit_class(
        self,
        class_id: int,
        *,
        label: str | None = None,
        key: str | None = None,
        tags: Tags | None = None,
        metadata: Metadata = None,
        update_metadata: Metadata = None,
        cover: int | None = None,
        discontinued: bool | None = None,
    ) -> Material:
        """Replace what is given, as `edit_sample` does. An empty key removes the key."""
        values: dict[str, Any] = {
            "label": None if label is None else inputs.label(label, self.settings),
            "tags": None if tags is None else inputs.tags(tags, self.settings),
            "cover_id": None if cover is None else int(cover),
            "discontinued": None if discontinued is None else bool(discontinued),
        }
        values = {name: value for name, value in values.items() if value is not None}
        if key is not None:
            values["key"] = inputs.key(key, self.settings)
        with self.database.write() as connection:
            old = records.material(connection, class_id)
            if metadata is not None or update_metadata is not None:
                values["metadata"] = inputs.edited_metadata(old.metadata, metadata, update_metadata, self.settings)
            editing.edit_class(connection, self.index, list(self.methods.values()), old.id, **values)
            return presenting.material(records.material(connection, old.id), self.settings)

    def rename(self, class_id: int, label: str) -> Material:
        return self.edit_class(class_id, label=label)

    def merge(self, class_id: int, others: Sequence[int], label: str | None = None) -> Material:
        """Move other classes' samples into this one, and perhaps rename it. `unmerge` undoes both."""
        label = None if label is None else inputs.label(label, self.settings)
        with self.database.write() as connection:
            editing.merge(connection, self.index, class_id, others, label)
            return presenting.material(records.material(connection, class_id), self.settings)

    def unmerge(self, class_id: int) -> list[Material]:
        """Undo the latest merge into a class. Gives the classes as they now are."""
        with self.database.write() as connection:
            rows = records.classes_by_id(connection, editing.unmerge(connection, self.index, class_id))
            return [presenting.material(row, self.settings) for row in rows.values()]

    def delete_sample(self, sample_id: int) -> None:
        """Its class goes too, if this was the last sample."""
        with self.database.write() as connection:
            row = records.sample(connection, sample_id)
            editing.delete_samples(connection, self.index, row.class_id, [row.id])

    def delete_class(self, class_id: int) -> None:
        with self.database.write() as connection:
            row = records.material(connection, class_id)
            editing.delete_samples(connection, self.index, row.id, records.sample_ids(connection, row.id))

    # Rigs

    def save_rig(
        self,
        name: str,
        *,
        tilts: Sequence[float] = (),
        slants: Sequence[float] = (),
        lights: Source | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
        cards: Sequence[Source] = (),
    ) -> Rig:
        """Make a rig, or replace the one of this name. `cards` are pictures of a blank card, one for each lamp."""
        if lights is not None:
            tilts, slants = zip(*(light for _, light in light_file(lights, tilts, slants)), strict=True)
        name, uploads = inputs.label(name, self.settings, "rig's name"), [Upload.of(card) for card in cards]
        digests = [upload.digest() for upload in uploads if header_of(upload, self.settings)]
        rig = rigs.checked(name, rigs.lights_of(tilts, slants, len(tilts)), encoding, mm_per_pixel, digests)
        with self.database.write() as connection:
            for upload in uploads:
                files.write_card(connection, upload)
            stored_rigs.write(connection, name, rig.model_dump())
        return rig

    def edit_rig(
        self,
        name: str,
        *,
        tilts: Sequence[float] | None = None,
        slants: Sequence[float] | None = None,
        encoding: Encoding | None = None,
        mm_per_pixel: float | None = None,
    ) -> Rig:
        """Replace what is given. Samples keep the values that they were captured with."""
        with self.database.write() as connection:
            old = rigs.read(connection, name, self.settings)
            tilts = old.tilts if tilts is None else tilts
            lights = rigs.lights_of(tilts, old.slants if slants is None else slants, len(tilts))
            scale = old.mm_per_pixel if mm_per_pixel is None else mm_per_pixel
            rig = rigs.checked(old.name, lights, encoding or old.encoding, scale, old.cards)
            stored_rigs.write(connection, rig.name, rig.model_dump())
            return rig

    def rig(self, name: str) -> Rig:
        with self.database.read() as connection:
            return rigs.read(connection, name, self.settings)

    def rigs(self) -> list[Rig]:
        with self.database.read() as connection:
            return [Rig(**settings) for settings in stored_rigs.read(connection)]

    def delete_rig(self, name: str) -> None:
        with self.database.write() as connection:
            stored_rigs.delete(connection, rigs.read(connection, name, self.settings).name)

    # Surfaces

    @contextmanager
    def _surface(self, sample_id: int, size: int | None) -> Iterator[MeasuredSurface]:
        """Admit work on a set's surface. It is shared with other calls, so it must not be changed."""
        size = LARGEST_MAP if size is None else inputs.count(size, LARGEST_MAP, "size", 64)
        if (sample := self.sample(sample_id)).kind != "set":
            raise NotFoundError(f"Sample {sample_id} is one photograph. Only a photometric set has a surface.")
        key = sample.id, size, sample.model_dump_json(include=set(Capture.model_fields))
        with ExitStack() as closing:
            if surface := self._surfaces.get(key):
                memory = surface.height.size * WORKING_BYTES
            else:
                stored = self._stored_files(sample.id, closing)._replace(
                    model_side=size, memory_mb=self.settings.memory_mb
                )
                memory = stored.memory()
            with self.capacity.admit(memory):
                yield surface or self._surfaces.make(
                    key, lambda: MeasuredSurface.of(stored.read(), sample.mm_per_pixel)
                )

    def surface(self, sample_id: int, size: int | None = None) -> MeasuredSurface:
        """A set's height, albedo and normals, at the capture's own size or with a long side of at most `size`."""
        with self._surface(sample_id, size) as surface:
            return surface.copy()

    def surface_map(self, sample_id: int, name: MapName, size: int | None = None, tiff: bool = False) -> bytes:
        """A PNG to look at, or a float TIFF of the values."""
        with self._surface(sample_id, size) as surface:
            return surface.file(name, tiff)

    def roughness(self, sample_id: int, cutoff: float | None = None, size: int | None = None) -> results.Roughness:
        """A set's Sa, Sq, Ssk and Sku. `cutoff` is in the answer's unit; by default it is the map's short side."""
        with self._surface(sample_id, size) as surface:
            return surface.roughness(cutoff)

    def relight(self, sample_id: int, tilt: float, slant: float, distance: float = 1, size: int = MODEL_SIDE) -> Array:
        """A set under another light, with cast shadows, from `distance` times as far away: sRGB floats."""
        light = Light(inputs.tilt(tilt) or 0, inputs.slant(slant) or 0)
        if not 1 <= distance <= 32:
            raise InvalidInputError("The distance is a multiple of the capture's: give from 1 to 32.")
        with self._surface(sample_id, inputs.count(size, LARGEST_RELIT, "size", 64)) as surface:
            return to_srgb(from_distance(render(surface.in_pixels(), light, ambient=0.03), distance))
