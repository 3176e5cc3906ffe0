"""A named file, wherever its bytes are. Large ones are never held in memory whole."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, TypeAlias

import numpy as np
import webencodings
from PIL import Image

from anylight.arrays import Array
from anylight.errors import InvalidInputError, TooLargeError, about
from anylight.imaging.pixels import array_file, image_file


@dataclass(frozen=True)
class Upload:
    name: str
    content: Path | bytes | IO[bytes]

    @classmethod
    def of(cls, source: "Source") -> "Upload":
        """From a path, a file's bytes, an open binary file, a NumPy array or a Pillow image."""
        if isinstance(source, Upload):
            return source
        if isinstance(source, bytes | bytearray | memoryview):
            return cls("picture", bytes(source))
        if isinstance(source, str | os.PathLike):
            return cls((path := Path(os.fsdecode(source))).name, path)
        if isinstance(source, np.ndarray):
            return cls(*array_file(source))
        if isinstance(source, Image.Image):
            try:
                name, content = image_file(source)
            except (OSError, ValueError, AssertionError) as error:
                raise InvalidInputError(f"The Pillow image cannot be read ({error}). Is its file closed?") from error
            original = os.fsdecode(getattr(source, "filename", ""))
            return cls(Path(original).stem + Path(name).suffix if original else name, content)
        if hasattr(source, "read"):
            return cls._of_file(source)
        raise InvalidInputError(
            f"A {type(source).__name__} is not a picture. "
            "Give a path, a file's bytes, an open binary file, a NumPy array or a Pillow image."
        )

    @classmethod
    def _of_file(cls, file: IO[bytes]) -> "Upload":
        """A stream that cannot be rewound, such as a download, is read into memory."""
        name = name if isinstance(name := getattr(file, "name", None), str) else "picture"
        try:
            if not isinstance(file.read(0), bytes):
                raise InvalidInputError("The file is open as text. Open it with mode 'rb'.")
            return cls(name, file if hasattr(file, "seekable") and file.seekable() else file.read())
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"The open file cannot be read ({error}). Open it with mode 'rb'.") from error

    @property
    def filename(self) -> str:
        """The name without its folders, fit to store and to print."""
        name = PureWindowsPath(self.name).name
        return "".join(c if c.isprintable() else " " for c in name).strip()[-255:] or "picture"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self.content, bytes):
            yield io.BytesIO(self.content)
        elif isinstance(self.content, Path):
            try:
                file = self.content.open("rb")
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                raise InvalidInputError(f"The file cannot be opened: {cause}. Check its path.") from error
            with file:
                yield file
        else:
            self.content.seek(0)
            yield self.content

    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, os.SEEK_END)

    def chunks(self, size: int = 1 << 20) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(lambda: file.read(size), b"")

    def text(self, most_bytes: int, errors: str = "strict") -> str:
        """UTF-8, or UTF-16 with its byte order mark."""
        with about(self.filename):
            size = self.size()
        if size > most_bytes:
            raise TooLargeError(f"{self.filename} is over {most_bytes >> 10} KB. Is it the right file?")
        try:
            return str(webencodings.decode(b"".join(self.chunks()), "utf-8", errors)[0])
        except UnicodeDecodeError as error:
            raise InvalidInputError(
                f"{self.filename} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)."
            ) from error

    def digest(self) -> str:
        total = hashlib.sha256()
        for chunk in self.chunks():
            total.update(chunk)
        return total.hexdigest()


Source: TypeAlias = Upload | str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Array | Image.Image
