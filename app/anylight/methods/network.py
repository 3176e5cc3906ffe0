"""Shape statistics: the mean of each rectified map of an 8-bit ResNet-18, over any parts of a picture."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.methods import graph, weights

MID_GREY = 0.42
_LEVELS = np.repeat([level - 1 for _, level, _ in graph.TAPS], [channels for *_, channels in graph.TAPS])


def to_levels(flat: Array) -> Array:
    """The network's input, from a picture over its local mean."""
    return np.asarray(np.clip(flat * np.float32(255 * MID_GREY) + 0.5, 0, 255), np.uint8)


class Network:
    """A call uses all the threads when `alone()` says that nothing else wants them, and otherwise one."""

    def __init__(
        self,
        folder: Path | None,
        ranges: Mapping[str, Array],
        threads: int = 1,
        alone: Callable[[], bool] = lambda: False,
    ) -> None:
        self._folder, self._ranges, self._threads, self._alone = folder, ranges, min(threads, 4), alone
        self._steps = np.concatenate([np.full(n, ranges[name][1] / 255, np.float32) for name, _, n in graph.TAPS])
        self._sessions: list[Any] = []
        self._loading = threading.Lock()

    def load(self) -> list[Any]:
        with self._loading:
            if not self._sessions:
                import onnxruntime  # slow to import

                model = graph.int8_graph(weights.read(self._folder), self._ranges)
                for threads in sorted({1, self._threads}):
                    options = onnxruntime.SessionOptions()
                    options.intra_op_num_threads = threads
                    options.enable_mem_pattern = False  # it would keep a spec for every picture size
                    options.add_session_config_entry("session.force_spinning_stop", "1")
                    self._sessions.append(onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]))
        return self._sessions

    def features(self, flat: Array, parts: Sequence[Box]) -> Array:
        """(parts, 1856) square-rooted means. Parts are in fractions of the picture."""
        inputs, cells = {"grey": to_levels(flat)[None, None]}, np.empty((len(parts), 4), np.float32)
        for level in range(1, 5):
            rows, columns = (-(-extent >> level) for extent in flat.shape)
            masks = np.zeros((len(parts), rows, columns), np.uint8)
            for n, part in enumerate(parts):
                left, top, width, height = part.scaled(columns, rows).whole()
                masks[n, top : top + height, left : left + width] = 1
                cells[n, level - 1] = max(1, width * height)
            inputs[f"mask{level}"] = masks.reshape(len(parts), -1)
        sums = self.load()[-1 if self._alone() else 0].run(None, inputs)[0]
        return np.asarray(np.sqrt(sums.astype(np.float32) * self._steps / cells[:, _LEVELS]))
