"""`anylight serve` and `anylight demo`."""

import os
import shlex
import socket
from argparse import Namespace
from contextlib import closing
from dataclasses import fields, replace
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn

from anylight.api import keys
from anylight.errors import SetupError
from anylight.methods import weights
from anylight.settings import Settings, variable
from anylight.store.database import Database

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
    except (OSError, OverflowError) as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port} ({error}). Choose another --port or --host."
        ) from error
    weights.read(settings.model)
    with closing(Database(settings)):
        keys.full_key_digest(settings)


def serve(_: Namespace, settings: Settings, hint: str = "") -> None:
    _check_ready(settings)
    if "ANYLIGHT_THREADS" not in os.environ and settings.threads == Settings.threads:
        settings = replace(settings, threads=max(1, settings.threads // settings.workers))
    for setting in fields(settings):  # workers are new processes, and read their settings from here
        value = getattr(settings, setting.name) or ""
        os.environ[variable(setting.name)] = ",".join(value) if isinstance(value, tuple) else str(value)
    print(f"Starting anylight at {_address(settings)} (API: /docs). Stop it with Ctrl+C.{hint}", flush=True)
    with TemporaryDirectory() as shared_metrics:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared_metrics
        uvicorn.run(
            "anylight.api.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            root_path=settings.root_path.rstrip("/"),
            log_config=LOGGING,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=25,
            timeout_worker_healthcheck=60,
        )


def demo(options: Namespace, settings: Settings) -> None:
    from anylight.catalogue.catalogue import Catalogue
    from anylight.cli.demo import fill

    # Never the user's own catalogue, unless they name it.
    settings = replace(settings, data=options.flags.get("data", settings.data / "demo").expanduser(), database_url="")
    _check_ready(settings)
    with Catalogue(settings=settings) as catalogue:
        query = shlex.quote(f"image=@{fill(catalogue) / 'denim.jpg'}")
    serve(
        options,
        settings,
        f"\n\nOpen that address, or try in another terminal:\n\n    curl -F {query} {_address(settings)}/v1/search\n",
    )
