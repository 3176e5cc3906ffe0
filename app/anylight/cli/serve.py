"""`anylight serve` and `anylight demo`."""

import os
import shlex
import socket
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn

from anylight.api import keys
from anylight.errors import SetupError
from anylight.methods.names import DEFAULT
from anylight.settings import WORKERS_FOLDER, Settings, variable
from anylight.store import sqlite
from anylight.store.database import Database

# A proxy must be the first to close an idle connection, or it may send a request into one that is closing, and answer
# 502. Caddy keeps them for 120 s by default.
KEEP_ALIVE_S = 130
MOST_WORKERS = 4  # by default, since each has its own copy of the index
MOST_INDEX_BYTES = 1700 << 20  # of all those copies: three workers for a million small exemplars
COMPRESSION = 12  # of the index, beside the stored vectors
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"anylight": {"level": "INFO"}},
}


def _address(settings: Settings) -> str:
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"


def _check_ready(settings: Settings) -> None:
    """Fail here with a plain message, not in each worker with a traceback."""
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port} ({error}). Choose another --port or --host."
        ) from error
    with closing(Database(settings)):
        keys.full_key_digest(settings)


def _fitting_workers(settings: Settings) -> int:
    """How many copies of the index to hold."""
    if settings.database_url:  # the index is then the database's
        return MOST_WORKERS
    with closing(Database(settings)) as database, database.read() as connection:
        index_bytes = sqlite.vector_bytes(connection, DEFAULT) // COMPRESSION
    return max(1, min(MOST_WORKERS, MOST_INDEX_BYTES // max(1, index_bytes)))


def _share_cores(settings: Settings, threads_given: bool) -> Settings:
    """Choose the numbers of workers and threads that the user did not."""
    if threads_given:
        return replace(settings, workers=settings.workers or 1)
    # Python's global lock keeps a process to little more than one core of searches. A lone search can use two.
    cores, workers = settings.threads, settings.workers or min(settings.threads, _fitting_workers(settings))
    return replace(settings, workers=workers, threads=max(min(2, cores), cores // workers))


def serve(options: Namespace, settings: Settings, hint: str = "") -> None:
    _check_ready(settings)
    settings = _share_cores(settings, "threads" in options.flags or bool(os.environ.get(variable("threads"))))
    os.environ.update(settings.environment())  # workers are new processes, and read their settings from here
    # glibc gives blocks of over 32 MB back at once. With smaller ones, an idle worker keeps a huge picture's memory.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "64m")
    print(f"Starting anylight at {_address(settings)} (API: /docs). Stop it with Ctrl+C.{hint}", flush=True)
    with TemporaryDirectory() as shared:
        if settings.workers > 1:
            os.environ[WORKERS_FOLDER] = shared
        uvicorn.run(
            "anylight.api.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            root_path=settings.root_path,
            forwarded_allow_ips=list(settings.trusted_proxies),
            log_config=LOGGING,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=25,
            timeout_worker_healthcheck=60,
        )


def demo(options: Namespace, settings: Settings) -> None:
    from anylight.catalogue.catalogue import Catalogue
    from anylight.cli.demo import fill

    # Never the user's own catalogue, unless they name it.
    settings = replace(settings, data=options.flags.get("data", settings.data / "demo"), database_url="")
    _check_ready(settings)
    with Catalogue(settings=settings) as catalogue:
        query = shlex.quote(f"image=@{fill(catalogue) / 'denim.jpg'}")
    serve(
        options,
        settings,
        f"\n\nOpen that address, or try in another terminal:\n\n    curl -F {query} {_address(settings)}/v1/search\n",
    )
