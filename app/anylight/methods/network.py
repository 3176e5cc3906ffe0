"""The trained network, on onnxruntime. docs/training.md tells how it was made."""

import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.methods.cores import ONE_CORE, Cores

CELL = 16  # pixels
FILES = ("cells.onnx", "head.onnx")
USUAL_SPREAD = 0.025
# onnxruntime reports to its makers unless it finds this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Cells(NamedTuple):
    """One pass over a picture."""

    features: Array  # (rows, columns, 640)
    weights: Array  # (rows, columns): how much each cell tells

    def means(self, masks: Array) -> Array:
        """The weighted mean of the cells under each of (regions, rows, columns) masks: (regions, 640)."""
        shares = (masks * self.weights).reshape(len(masks), -1)
        return np.asarray(shares @ self.features.reshape(shares.shape[1], -1) / shares.sum(axis=1, keepdims=True))


class Outputs(NamedTuple):
    vectors: Array  # (regions, 256), of unit length
    spreads: Array  # (regions,), about 1
    lights: Array  # (regions, 72): log odds of each tilt


class Network:
    def __init__(self, threads: int = 1) -> None:
        self._threads = min(threads, 4)
        self._sessions: dict[tuple[str, int], Any] = {}
        self._loading = threading.Lock()

    def _session(self, name: str, threads: int) -> Any:
        if (name, threads) not in self._sessions:
            with self._loading:
                import onnxruntime  # slow to import

                onnxruntime.disable_telemetry_events()  # in case the program imported it first
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = threads
                options.enable_mem_pattern = False  # it would keep a plan for every picture size
                options.add_session_config_entry("session.force_spinning_stop", "1")
                model = (fitted.FOLDER / name).read_bytes()
                self._sessions[name, threads] = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        return self._sessions[name, threads]

    def load(self) -> None:
        for name, threads in (("cells.onnx", 1), ("cells.onnx", self._threads), ("head.onnx", 1)):
            self._session(name, threads)

    def begin(self, grey: Array, cores: Cores = ONE_CORE, one_of_many: bool = False) -> Callable[[], Cells]:
        """Start a pass over sRGB grey from 0 to 1, (rows, columns), with sides that are multiples of `CELL`, from 32.

        Gives the function that waits for it. A pass does not hold Python's global lock, so the caller can work
        meanwhile. It uses several threads if nothing else wants them.
        """
        levels = (grey * np.float32(255) + np.float32(0.499)).astype(np.uint8)
        session = self._session("cells.onnx", self._threads if cores.alone() and not one_of_many else 1)
        outputs = cores.aside(lambda: session.run(None, {"grey": levels[None]}))
        return lambda: Cells(*(each[0] for each in outputs()))

    def head(self, means: Array, counts: Array) -> Outputs:
        """From regions' mean features, (regions, 640), and their numbers of cells."""
        inputs = {"means": means.astype(np.float32, copy=False), "cells": np.asarray(counts, np.float32)}
        vectors, spreads, lights = self._session("head.onnx", 1).run(["vectors", "spreads", "light"], inputs)
        return Outputs(vectors, spreads / USUAL_SPREAD, lights[:, :-1])
