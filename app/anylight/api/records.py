"""List, read, edit and delete classes and samples."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from anylight.api.forms import WHERE, CaptureEdit, ClassEdit, Merge, OpenCatalogue, SampleEdit
from anylight.catalogue.results import Group, Match, Material, MaterialPage, Rig, Sample, SamplePage, Tag
from anylight.methods.names import MethodName

router = APIRouter(prefix="/v1")
Text = Annotated[
    str, Query(description="Words in labels, keys, metadata or file names, whatever their case, accents or order.")
]
Tags = Annotated[list[str], Query(default_factory=list, description="All must hold.")]
Where = Annotated[list[str], Query(default_factory=list, description=WHERE)]
Count = Annotated[int, Query(ge=1)]
Offset = Annotated[int, Query(ge=0)]


async def _likeness(
    tags: Tags,
    where: Where,
    top_k: Count = 3,
    method: MethodName = "invariant",
    colour: bool = True,
    other_colours: Annotated[bool, Query(description="Only the same texture in other colours.")] = False,
) -> dict[str, Any]:
    return {
        "tags": tags,
        "where": where,
        "top_k": top_k,
        "method": method,
        "colour": colour,
        "other_colours": other_colours,
    }


Likeness = Annotated[dict[str, Any], Depends(_likeness)]


@router.get("/classes", tags=["classes"], summary="List classes, newest first")
def list_classes(
    catalogue: OpenCatalogue,
    tags: Tags,
    where: Where,
    text: Text = "",
    key: Annotated[str | None, Query(description="Only the class with this key.")] = None,
    discontinued: Annotated[bool, Query(description="The discontinued classes instead of the others.")] = False,
    limit: Count = 50,
    offset: Offset = 0,
) -> MaterialPage:
    return catalogue.materials(text, tags, limit, offset, where=where, key=key, discontinued=discontinued)


@router.get("/classes/{class_id}", tags=["classes"], summary="Read a class")
def get_class(catalogue: OpenCatalogue, class_id: int) -> Material:
    return catalogue.material(class_id)


@router.patch("/classes/{class_id}", tags=["classes"], summary="Change a class's name, key, tags, metadata or cover")
def edit_class(catalogue: OpenCatalogue, class_id: int, edit: ClassEdit) -> Material:
    return catalogue.edit_class(class_id, **dict(edit))


@router.delete("/classes/{class_id}", tags=["classes"], summary="Delete a class with its samples", status_code=204)
def delete_class(catalogue: OpenCatalogue, class_id: int) -> None:
    catalogue.delete_class(class_id)


@router.post("/classes/{class_id}/merge", tags=["classes"], summary="Move other classes' samples into this one")
def merge_classes(catalogue: OpenCatalogue, class_id: int, merge: Merge) -> Material:
    return catalogue.merge(class_id, merge.class_ids, merge.label)


@router.post("/classes/{class_id}/unmerge", tags=["classes"], summary="Undo the latest merge into this class")
def undo_merge(catalogue: OpenCatalogue, class_id: int) -> list[Material]:
    return catalogue.unmerge(class_id)


@router.get("/classes/{class_id}/similar", tags=["classes"], summary="Find classes like this one, or its other colours")
def similar_classes(catalogue: OpenCatalogue, class_id: int, options: Likeness) -> list[Match]:
    return catalogue.similar_to_class(class_id, **options)


@router.get("/tags", tags=["classes"], summary="List tags, commonest first")
def list_tags(catalogue: OpenCatalogue) -> list[Tag]:
    return catalogue.tags()


@router.get("/groups", tags=["classes"], summary="Propose which classes show one material")
def propose_groups(
    catalogue: OpenCatalogue,
    strictness: Annotated[float, Query(ge=0, le=1, description="Higher gives fewer and surer groups.")] = 0.5,
    duplicates: Annotated[
        bool, Query(description="Only copies of one picture, perhaps resized or saved again.")
    ] = False,
) -> list[Group]:
    """Changes nothing. It makes one index search for each sample, so large catalogues take minutes."""
    return catalogue.groups(strictness, duplicates)


@router.get("/samples", tags=["samples"], summary="List samples, newest first")
def list_samples(
    catalogue: OpenCatalogue,
    tags: Tags,
    where: Where,
    text: Text = "",
    class_id: int | None = None,
    limit: Count = 50,
    offset: Offset = 0,
) -> SamplePage:
    return catalogue.samples(text, tags, class_id, limit, offset, where=where)


@router.get("/samples/{sample_id}", tags=["samples"], summary="Read a sample")
def get_sample(catalogue: OpenCatalogue, sample_id: int) -> Sample:
    return catalogue.sample(sample_id)


@router.patch("/samples/{sample_id}", tags=["samples"], summary="Change a sample's class, tags, metadata or lights")
def edit_sample(catalogue: OpenCatalogue, sample_id: int, edit: SampleEdit) -> Sample:
    return catalogue.edit_sample(sample_id, **dict(edit))


@router.delete("/samples/{sample_id}", tags=["samples"], summary="Delete a sample", status_code=204)
def delete_sample(catalogue: OpenCatalogue, sample_id: int) -> None:
    """Its class goes too, if this was the last sample."""
    catalogue.delete_sample(sample_id)


@router.get("/samples/{sample_id}/similar", tags=["samples"], summary="Find the other classes most like a sample")
def similar_samples(catalogue: OpenCatalogue, sample_id: int, options: Likeness) -> list[Match]:
    return catalogue.similar(sample_id, **options)


@router.get("/rigs", tags=["rigs"], summary="List rigs")
def list_rigs(catalogue: OpenCatalogue) -> list[Rig]:
    return catalogue.rigs()


@router.get("/rigs/{name}", tags=["rigs"], summary="Read a rig")
def get_rig(catalogue: OpenCatalogue, name: str) -> Rig:
    return catalogue.rig(name)


@router.patch("/rigs/{name}", tags=["rigs"], summary="Change a rig; samples keep the values they were captured with")
def edit_rig(catalogue: OpenCatalogue, name: str, edit: CaptureEdit) -> Rig:
    return catalogue.edit_rig(name, **dict(edit))


@router.delete("/rigs/{name}", tags=["rigs"], summary="Delete a rig; its samples stay as they are", status_code=204)
def delete_rig(catalogue: OpenCatalogue, name: str) -> None:
    catalogue.delete_rig(name)
