"""The one table of settings. Each is also an `ANYLIGHT_*` variable and a command-line flag."""

import ipaddress
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from anylight.errors import SetupError

PRIVATE_NETWORKS = ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1", "fc00::/7")


def _setting(default: Any, parse: Callable[[Any], Any], meaning: str, secret: bool = False) -> Any:
    """`parse` takes text, or a value of the setting's own type, and gives the value or raises ValueError."""
    return field(default=default, repr=not secret, metadata={"parse": parse, "meaning": meaning})


def _whole(least: int, most: int = 2**30) -> Callable[[Any], int]:
    def number(value: Any) -> int:  # argparse shows this name
        with suppress(TypeError, ValueError):
            if least <= (whole := int(value) if isinstance(value, str) else operator.index(value)) <= most:
                return whole
        raise ValueError(f"it must be a whole number from {least} to {most}")

    return number


positive = _whole(1)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be text")
    return value.strip()


def folder(value: str | Path) -> Path:
    if value == "":
        raise ValueError("it must name a folder")
    return Path(value).expanduser()


def _prefix(value: str) -> str:
    return f"/{_text(value).strip('/')}".rstrip("/")


def _words(value: str | Iterable[str]) -> list[str]:
    return (value if isinstance(value, str) else " ".join(value)).replace(",", " ").split()


def origins(value: str | Iterable[str]) -> tuple[str, ...]:
    sites = tuple(word.rstrip("/").lower() for word in _words(value))
    if not all(re.fullmatch(r"\*|null|[\w+.-]+://[^/]+", site) for site in sites):
        raise ValueError("each must be a scheme and a host, such as https://shop.example")
    return sites


def networks(value: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(word if word == "none" else str(ipaddress.ip_network(word, strict=False)) for word in _words(value))


# Names a temporary folder that a server's workers share. The name is prometheus_client's, which keeps metrics there.
WORKERS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


def cores() -> int:
    """The cores that this process may use, within a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or no quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count, -(-quota // period))
    return count


@dataclass(frozen=True)
class Settings:
    """Each value may be given as text too. One that cannot be used raises `SetupError`."""

    data: Path = _setting(user_data_path("anylight"), folder, "the folder that holds the catalogue")
    database_url: str = _setting("", _text, "a postgresql:// address to use instead of the data folder", secret=True)
    read_database_url: str = _setting("", _text, "a PostgreSQL read replica for searches", secret=True)
    threads: int = _setting(cores(), positive, "cores that one process computes on")
    memory_mb: int = _setting(1300, positive, "memory for pictures being worked on, per process")

    host: str = _setting("127.0.0.1", _text, "the address to listen on")
    port: int = _setting(8000, _whole(1, 65535), "the port to listen on")
    workers: int = _setting(0, _whole(0), "server processes; without a number, one for each core, up to four")
    root_path: str = _setting("", _prefix, "the path prefix that a proxy strips, such as /textures")
    api_key: str = _setting("", _text, "the key that allows everything", secret=True)
    search_key: str = _setting("", _text, "a key that allows only searches and thumbnails", secret=True)
    search_rate: int = _setting(60, _whole(0), "searches a minute for each client of the search key; 0 for no limit")
    trusted_proxies: tuple[str, ...] = _setting(
        PRIVATE_NETWORKS, networks, "networks whose X-Forwarded-For header names the client, or `none`"
    )
    allowed_origins: tuple[str, ...] = _setting((), origins, "other web sites that may call the API")
    max_wait_s: int = _setting(30, _whole(1, 1_000_000), "how long a request may queue, or an upload stall")

    max_upload_mb: int = _setting(1024, positive, "size of one request or file")
    max_megapixels: int = _setting(260, positive, "size of one picture")
    max_aspect: int = _setting(20, positive, "a picture's long side over its short side")
    max_set_images: int = _setting(256, positive, "images in a photometric set")
    max_top_k: int = _setting(100, positive, "classes in one answer")
    max_page: int = _setting(500, positive, "items in one page of a list")
    max_text: int = _setting(200, positive, "characters in a label or a tag")
    max_tags: int = _setting(64, positive, "tags on a sample")
    max_metadata_kb: int = _setting(64, positive, "a sample's metadata, as JSON")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            try:
                object.__setattr__(self, setting.name, setting.metadata["parse"](value))
            except (TypeError, ValueError, RuntimeError) as error:  # the last is an unknown `~user`
                shown = f"={value}" if setting.repr else ""
                raise SetupError(f"{variable(setting.name)}{shown} cannot be used: {error}.") from None

    @classmethod
    def load(cls, environment: Mapping[str, str] = os.environ, **overrides: Any) -> "Settings":
        """Defaults, then the environment, then `overrides`."""
        values: dict[str, Any] = {s.name: text for s in fields(cls) if (text := environment.get(variable(s.name)))}
        if "://" in values.get("port", ""):  # Kubernetes sets ANYLIGHT_PORT=tcp://… for a Service named anylight
            del values["port"]
        return cls(**values | overrides)

    def environment(self) -> dict[str, str]:
        """The variables from which `load` makes these settings again."""
        return {variable(setting.name): _as_text(getattr(self, setting.name)) for setting in fields(self)}


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value) or ","  # an empty variable would stand for the default
    return str(value)


def variable(name: str) -> str:
    return f"ANYLIGHT_{name.upper()}"
