"""Numbers that the scripts in training/ fitted on renders."""

from functools import cache
from pathlib import Path

import numpy as np

from anylight.arrays import Array

FOLDER = Path(__file__).parent


@cache
def load(name: str) -> dict[str, Array]:
    """The arrays of one file. Large ones are kept as float16 and widened here."""
    with np.load(FOLDER / f"{name}.npz") as file:
        return {key: a.astype(np.float32) if a.dtype.kind == "f" else a for key, a in file.items()}
