"""The one table of settings. Each is also an `ANYLIGHT_*` variable and a command-line flag."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from anylight.errors import SetupError


def _setting(default: Any, parse: Callable[[str], Any], meaning: str) -> Any:
    return field(default=default, metadata={"parse": parse, "meaning": meaning})


def positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise ValueError("it must be 1 or more")
    return value


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.rstrip("/") for word in text.replace(",", " ").split())


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    data: Path = _setting(user_data_path("anylight"), Path, "the folder that holds the catalogue")
    database_url: str = _setting("", str, "a postgresql:// address to use instead of the data folder")
    read_database_url: str = _setting("", str, "a PostgreSQL read replica for searches")
    model: Path | None = _setting(None, Path, "a folder with model.safetensors, instead of the download")
    threads: int = _setting(cores(), positive, "cores that one process computes on")
    memory_mb: int = _setting(1300, positive, "memory for pictures being worked on, per process")

    host: str = _setting("127.0.0.1", str, "the address to listen on")
    port: int = _setting(8000, positive, "the port to listen on")
    workers: int = _setting(1, positive, "server processes")
    root_path: str = _setting("", str, "the path prefix that a proxy strips, such as /textures")
    api_key: str = _setting("", str, "the key that allows everything")
    search_key: str = _setting("", str, "a key that allows only searches and thumbnails")
    allowed_origins: tuple[str, ...] = _setting((), _words, "other web sites that may call the API")
    max_wait_s: int = _setting(30, positive, "how long a request may queue before it gets 503")

    max_upload_mb: int = _setting(1024, positive, "size of one request or file")
    max_megapixels: int = _setting(260, positive, "size of one picture")
    max_aspect: int = _setting(20, positive, "a picture's long side over its short side")
    max_set_images: int = _setting(256, positive, "images in a photometric set")
    max_top_k: int = _setting(100, positive, "classes in one answer")
    max_page: int = _setting(500, positive, "items in one page of a list")
    max_text: int = _setting(200, positive, "characters in a label or a tag")
    max_tags: int = _setting(64, positive, "tags on a sample")
    max_metadata_kb: int = _setting(64, positive, "a sample's metadata, as JSON")

    @classmethod
    def load(cls, environment: Mapping[str, str] = os.environ, **overrides: Any) -> "Settings":
        """Defaults, then the environment, then `overrides`."""
        values = {}
        for setting in fields(cls):
            if text := environment.get(name := variable(setting.name)):
                try:
                    values[setting.name] = setting.metadata["parse"](text)
                except ValueError as error:
                    raise SetupError(f"{name}={text} cannot be used: {error}.") from error
        return cls(**values | overrides)


def variable(name: str) -> str:
    return f"ANYLIGHT_{name.upper()}"
