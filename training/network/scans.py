"""Scanned surfaces, read as patterns. docs/training.md has the folder's layout."""

import csv
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from network.filters import slope, standardised


def _read(folder: Path) -> Tensor:
    with Image.open(folder / "height.png") as heights, Image.open(folder / "colour.jpg") as colours:
        height, grey = (torch.tensor(np.asarray(image, np.float32))[None] for image in (heights, colours.convert("L")))
    height = (height - height.mean()) / slope(height[:, 8:-8, 8:-8])  # integration leaves false slopes at the edges
    return torch.cat([height, standardised(torch.log(grey + 8))]).half()


def read(folder: Path) -> Tensor:
    """The `train` scans of a surfaces folder, in the form of `patterns.generate`. The others are never opened."""
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as index:
        return torch.stack([_read(folder / row["id"]) for row in csv.DictReader(index) if row["split"] == "train"])
