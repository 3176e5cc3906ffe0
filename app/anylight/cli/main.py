"""Run a command. Its module is imported only now, so that each starts with no more than it needs."""

import gc
import io
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from typing import NoReturn

from anylight.cli.arguments import parser
from anylight.errors import AnylightError, ConflictError, InvalidInputError, NotFoundError
from anylight.settings import Settings

BAD_INPUT, CANNOT_RUN, INTERRUPTED = 1, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a redirected table in its local code page
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    module, function = options.function.split(".")
    try:
        options.flags = {s.name: getattr(options, s.name) for s in fields(Settings) if s.name in options}
        if "data" in options.flags and options.command != "move":  # a flag outranks the environment's database
            options.flags.setdefault("database_url", "")
        if module != "serve":  # a command queues behind no one but itself
            options.flags.setdefault("max_wait_s", 86_400)
        command = getattr(import_module(f"anylight.cli.{module}"), function)
        return BAD_INPUT if command(options, Settings.load(**options.flags)) else 0
    except BrokenPipeError:
        sys.stderr.close()  # as after `| head`: no one is left to tell
        return 0
    except (AnylightError, OSError) as error:
        print(f"anylight: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InvalidInputError | NotFoundError | ConflictError) else CANNOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED


def run() -> NoReturn:
    """The program. Collecting garbage among the libraries' objects would take a fifth of a short command's time."""
    gc.set_threshold(50_000)
    code = main()
    gc.freeze()
    sys.exit(code)
