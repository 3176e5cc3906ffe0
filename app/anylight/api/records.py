"""List, read, edit and delete classes and samples."""

from typing import Annotated

from fastapi import APIRouter, Query

from anylight.api.forms import ClassEdit, Merge, OpenCatalogue, SampleEdit
from anylight.catalogue.results import Group, Match, Material, MaterialPage, MethodName, Sample, SamplePage

router = APIRouter(prefix="/v1")
Text = Annotated[str, Query(description="Part of a label or, for samples, of a file name; in any case.")]
Tags = Annotated[list[str], Query(default_factory=list, description="All must hold.")]
Count = Annotated[int, Query(ge=1)]
Offset = Annotated[int, Query(ge=0)]


@router.get("/classes", tags=["classes"], summary="List classes, newest first")
def list_classes(
    catalogue: OpenCatalogue, tags: Tags, text: Text = "", limit: Count = 50, offset: Offset = 0
) -> MaterialPage:
    return catalogue.materials(text, tags, limit, offset)


@router.get("/classes/{class_id}", tags=["classes"], summary="Read a class")
def get_class(catalogue: OpenCatalogue, class_id: int) -> Material:
    return catalogue.material(class_id)


@router.patch("/classes/{class_id}", tags=["classes"], summary="Rename a class")
def edit_class(catalogue: OpenCatalogue, class_id: int, edit: ClassEdit) -> Material:
    return catalogue.rename(class_id, edit.label)


@router.delete("/classes/{class_id}", tags=["classes"], summary="Delete a class with its samples", status_code=204)
def delete_class(catalogue: OpenCatalogue, class_id: int) -> None:
    catalogue.delete_class(class_id)


@router.post("/classes/{class_id}/merge", tags=["classes"], summary="Move other classes' samples into this one")
def merge_classes(catalogue: OpenCatalogue, class_id: int, merge: Merge) -> Material:
    return catalogue.merge(class_id, merge.class_ids)


@router.get("/groups", tags=["classes"], summary="Propose which classes show one material")
def propose_groups(catalogue: OpenCatalogue) -> list[Group]:
    """Changes nothing. It makes one index search for each sample, so large catalogues take minutes."""
    return catalogue.groups()


@router.get("/samples", tags=["samples"], summary="List samples, newest first")
def list_samples(
    catalogue: OpenCatalogue,
    tags: Tags,
    text: Text = "",
    class_id: int | None = None,
    limit: Count = 50,
    offset: Offset = 0,
) -> SamplePage:
    return catalogue.samples(text, tags, class_id, limit, offset)


@router.get("/samples/{sample_id}", tags=["samples"], summary="Read a sample")
def get_sample(catalogue: OpenCatalogue, sample_id: int) -> Sample:
    return catalogue.sample(sample_id)


@router.patch("/samples/{sample_id}", tags=["samples"], summary="Change a sample's class, tags or metadata")
def edit_sample(catalogue: OpenCatalogue, sample_id: int, edit: SampleEdit) -> Sample:
    return catalogue.edit_sample(sample_id, **dict(edit))


@router.delete("/samples/{sample_id}", tags=["samples"], summary="Delete a sample", status_code=204)
def delete_sample(catalogue: OpenCatalogue, sample_id: int) -> None:
    """Its class goes too, if this was the last sample."""
    catalogue.delete_sample(sample_id)


@router.get("/samples/{sample_id}/similar", tags=["samples"], summary="Find the other classes most like a sample")
def similar_samples(
    catalogue: OpenCatalogue,
    sample_id: int,
    tags: Tags,
    top_k: Count = 3,
    method: MethodName = "invariant",
    colour: bool = True,
) -> list[Match]:
    return catalogue.similar(sample_id, top_k=top_k, method=method, tags=tags, colour=colour)
