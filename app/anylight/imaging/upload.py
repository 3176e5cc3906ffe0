"""A named file, wherever its bytes are. Large ones are never held in memory whole."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, TypeAlias

import webencodings

from anylight.errors import InvalidInputError, TooLargeError, about


@dataclass(frozen=True)
class Upload:
    name: str
    content: Path | bytes | IO[bytes]

    @classmethod
    def of(cls, source: "Source") -> "Upload":
        if isinstance(source, Upload):
            return source
        return cls("picture", source) if isinstance(source, bytes) else cls(Path(source).name, Path(source))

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


Source: TypeAlias = Upload | bytes | str | os.PathLike[str]
