"""`anylight rig` and `surface`."""

from argparse import Namespace
from collections.abc import Sequence
from typing import get_args

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Rig
from anylight.catalogue.surfaces import MapName
from anylight.cli.opening import existing
from anylight.cli.options import angles, camera, pictures
from anylight.cli.output import note, table
from anylight.settings import Settings


def _table(rigs: Sequence[Rig]) -> str:
    def listed(values: Sequence[float]) -> str | None:
        return ",".join(f"{value:g}" for value in values) or None

    rows = [(r.name, r.encoding, r.mm_per_pixel, len(r.cards), listed(r.tilts), listed(r.slants)) for r in rigs]
    return table([("name", "encoding", "mm per pixel", "cards", "tilts", "slants"), *rows])


def save_rig(options: Namespace, settings: Settings) -> None:
    cards = pictures(options.cards)[0] if options.cards else []
    with Catalogue(settings=settings) as catalogue:
        rig = catalogue.save_rig(options.name, lights=options.lights, cards=cards, **angles(options), **camera(options))
    print(_table([rig]))


def list_rigs(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        rigs = catalogue.rigs()
    for line in [rig.model_dump_json() for rig in rigs] if options.json else [_table(rigs)]:
        print(line)


def delete_rig(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        catalogue.delete_rig(options.name)
    print(f"Deleted the rig {options.name}. Its samples keep the values that they were captured with.")


def surface(options: Namespace, settings: Settings) -> None:
    cutoff = inputs.number(options.cutoff, "cut-off") if options.cutoff else None
    with Catalogue(settings=existing(settings)) as catalogue:
        recovered = catalogue.surface(options.sample, options.size)
    found = recovered.roughness(cutoff)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        for name in get_args(MapName):
            for suffix in ("png", "tiff"):
                (options.out / f"{name}.{suffix}").write_bytes(recovered.file(name, suffix == "tiff"))
        (options.out / "roughness.json").write_text(found.model_dump_json(indent=1))
        note(f"Wrote height, normals and albedo as PNG and TIFF, and roughness.json, to {options.out}.")
    lengths = {"pixel size": found.pixel_size, "cut-off": found.cutoff, "Sa": found.sa, "Sq": found.sq}
    rows = [
        ("size", f"{found.width} by {found.height} pixels"),
        *((name, f"{value:.4g} {found.unit}") for name, value in lengths.items()),
        ("Ssk", f"{found.ssk:.3f}"),
        ("Sku", f"{found.sku:.3f}"),
    ]
    print(found.model_dump_json() if options.json else table(rows))
