"""Export a checkpoint as the files that the package ships."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from network import model

FITTED = Path(__file__).parents[2] / "app/anylight/fitted"


class Cells(nn.Module):
    def __init__(self, network: model.Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        features, weights = self.network.cells(grey[:, None] / 255)
        return features.permute(0, 2, 3, 1), weights[:, 0]


class Head(Cells):
    def forward(self, means: Tensor, cells: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.head(means, cells))


def write(module: nn.Module, inputs: dict[str, Tensor], axes: dict[int, str], outputs: list[str], path: Path) -> None:
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=dict.fromkeys(inputs, axes),
        dynamo=False,
    )
    onnx.checker.check_model(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, default=model.CHECKPOINT)
    parser.add_argument("--out", type=Path, default=FITTED)
    options = parser.parse_args()
    network = model.load(options.checkpoint)
    pictures = {"grey": torch.zeros(2, 64, 96, dtype=torch.uint8)}
    write(
        Cells(network), pictures, {0: "n", 1: "rows", 2: "columns"}, ["features", "weights"], options.out / "cells.onnx"
    )
    regions = {"means": torch.ones(2, model.FEATURES), "cells": torch.ones(2)}
    write(Head(network), regions, {0: "m"}, list(model.Regions._fields), options.out / "head.onnx")
    scale = network.scale.running_var.sqrt()
    np.savez(options.out / "network.npz", odds=network.odds.detach().numpy(), feature_scale=scale.numpy())


if __name__ == "__main__":
    main()
