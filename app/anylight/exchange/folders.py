"""Folders as computers and RTI tools leave them: which files are exemplars, which are sets, and which neither."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from anylight.imaging.formats import SUFFIXES

LIGHT_SUFFIXES = (".lp", ".lps")
# Hidden files, and what systems and file servers keep beside a user's own.
_SYSTEM = re.compile(
    r"\..*|__macosx|lost\+found|system volume information|found\.\d{3}|thumbs\.db|desktop\.ini"
    r"|\$recycle\.bin|recycle[rd]|[#@]recycle|recycle bin|network recycle bin|network trash folder|trashbox"
    r"|temporary items|[#~]snapshot|@recently-snapshot|@(eadir|__thumb|transcode|sharebin|tmp)",
    re.IGNORECASE | re.DOTALL,
)
_EXPORTS, _ASSEMBLY = "jpeg-exports", "assembly-files"  # where RTIBuilder keeps the pictures and their lights
_RTIBUILDER = {_ASSEMBLY, "original-captures", "cropped-files", "finished-files"}


@dataclass(frozen=True)
class PhotometricSet:
    name: str
    folder: Path
    pictures: list[Path]
    light_files: list[Path]  # several only where nothing tells which is meant


@dataclass
class Contents:
    """What was found under some folders, in the order of a file manager."""

    samples: list[Path | PhotometricSet] = field(default_factory=list)  # a path is an exemplar
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by what they are
    unreadable: dict[Path, str] = field(default_factory=dict)  # folders, with the cause

    @property
    def pictures(self) -> list[Path]:
        return [path for s in self.samples for path in (s.pictures if isinstance(s, PhotometricSet) else [s])]

    def notes(self) -> list[str]:
        """A line for each unreadable folder, and one for each kind of thing that was skipped."""
        return [
            *(f"failed: {folder}: The folder cannot be read: {cause}." for folder, cause in self.unreadable.items()),
            *(f"note: skipped {kind}: {len(paths)}, such as {paths[0]}" for kind, paths in self.skipped.items()),
        ]


@dataclass
class Listing:
    """One folder's own entries."""

    pictures: list[Path] = field(default_factory=list)
    light_files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # with links to folders


def _natural(name: str) -> list[str]:
    """Sorts `2` before `10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def listing(folder: Path, contents: Contents) -> Listing:
    """Sort a folder's entries. What is of no use is recorded in `contents`, as is a folder that cannot be read."""
    found = Listing()
    try:
        names = sorted(os.listdir(folder), key=lambda name: (_natural(name), name))
    except OSError as error:
        contents.unreadable[folder] = error.strerror or str(error)
        return found
    for name in names:
        suffix = (path := folder / name).suffix.lower()
        # Opening a pipe would hang. A broken link is kept, so that it fails by name.
        is_file = os.path.isfile(path) or not os.path.exists(path)
        if _SYSTEM.fullmatch(name):
            contents.skipped["hidden or system files and folders"].append(path)
        elif os.path.isdir(path):
            found.folders.append(path)
        elif is_file and suffix in SUFFIXES:
            found.pictures.append(path)
        elif is_file and suffix in LIGHT_SUFFIXES:
            found.light_files.append(path)
        else:
            contents.skipped["files without the extension of a picture"].append(path)
    return found


def set_name(folder: Path) -> str:
    """The name of the set whose pictures are in `folder`: its own, or its RTIBuilder project's."""
    folder = folder.resolve()
    return (folder.parent if folder.name.lower() == _EXPORTS else folder).name


def _set(folder: Path, pictures: list[Path], light_files: list[Path]) -> PhotometricSet:
    name = set_name(folder)
    named = [path for path in light_files if path.stem.casefold() == name.casefold()] or light_files
    return PhotometricSet(name, folder, pictures, [path for path in named if path.suffix.lower() == ".lp"] or named)


def _project_lights(project: Path) -> list[Path] | None:
    """The light files of an RTIBuilder project, or None if the folder is not one."""
    own = listing(project, Contents())
    inner = {path.name.lower(): path for path in own.folders}
    if _EXPORTS not in inner or not (own.light_files or inner.keys() & _RTIBUILDER):
        return None
    assembled = listing(inner[_ASSEMBLY], Contents()).light_files if _ASSEMBLY in inner else []
    # Cropping writes the same lights again, under a longer name.
    first = [path for path in assembled if all(other.stem.startswith(path.stem) for other in assembled)]
    return first or assembled or own.light_files


def walk(*roots: Path, as_sets: bool = False) -> Contents:
    """Find the samples in some folders and all below them. A root that is no folder is taken for an exemplar.

    A folder with a light file is a set, as is an RTIBuilder project; with `as_sets`, so is any folder of pictures.
    Links to folders are not followed, as they may loop or lead to what was not meant.
    """
    contents, waiting = Contents(), list(roots[::-1])
    while waiting:
        if not os.path.isdir(folder := waiting.pop()):
            contents.samples.append(folder)
            continue
        own, real = listing(folder, contents), folder.resolve()
        project = _project_lights(real.parent) if real.name.lower() == _EXPORTS else None
        if any(path.name.lower() == _EXPORTS for path in own.folders) and _project_lights(folder) is not None:
            others = [path for path in own.folders if path.name.lower() in _RTIBUILDER]
            if unused := [path for path in others if path.name.lower() != _ASSEMBLY] + own.pictures:
                contents.skipped["other parts of RTIBuilder projects"] += unused
            own = Listing(folders=[path for path in own.folders if path not in others])
        if own.pictures and (own.light_files or project is not None or as_sets):
            contents.samples.append(_set(folder, own.pictures, own.light_files or project or []))
        elif own.light_files:
            contents.skipped["light files with no pictures beside them"] += own.light_files
        else:
            contents.samples += own.pictures
        for path in own.folders:
            if os.path.islink(path):
                contents.skipped["linked folders (name them to have them read)"].append(path)
        waiting += [path for path in own.folders[::-1] if not os.path.islink(path)]
    return contents
