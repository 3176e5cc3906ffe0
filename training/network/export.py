"""Export a checkpoint as the files that the package ships: cells.onnx and head.onnx."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from torch import Tensor, nn
from torch.export import Dim

from network import inference, model, patterns, quantise
from network.photographs import Photographer

FITTED = Path(__file__).parents[2] / "app/anylight/fitted"
# Rounding noise in the normalised picture passes for fine texture, so rare extremes are clipped to get finer steps.
INPUT_RANGE = {"rmin": np.float32(-6), "rmax": np.float32(5)}


class Calibration(CalibrationDataReader):
    """Feeds uint8 (n, rows, columns) pictures to onnxruntime's calibration."""

    def __init__(self, pictures: Tensor) -> None:
        self.batches: Iterator[Tensor] = iter(pictures.split(32))

    def get_next(self) -> dict[str, np.ndarray] | None:
        batch = next(self.batches, None)
        return None if batch is None else {"grey": batch.numpy()}


def _graph(module: nn.Module, inputs: dict[str, Tensor], axes: dict[int, Dim], outputs: list[str]) -> onnx.ModelProto:
    graph = torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=[axes] * len(inputs),
        opset_version=18,  # from 19, onnxruntime's average pooling is slower
        verbose=False,
    ).model_proto
    body = graph.graph
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        part.ClearField("metadata_props")  # stack traces, with this computer's paths
    return graph


def export_cells(network: model.Network, pictures: Tensor, path: Path) -> None:
    """Write the convolutions in 8 bits, calibrated on uint8 (n, rows, columns) `pictures`."""
    network = inference.fused(network)
    gains = quantise.equalise(network, pictures)
    quantise.round_weights(network, pictures)
    axes = {0: Dim("n"), 1: model.CELL * Dim("rows", min=2), 2: model.CELL * Dim("columns", min=2)}
    graph = _graph(inference.Cells(network, gains), {"grey": pictures[:2]}, axes, ["features", "weights"])

    # The normalisation stays in float, and so does what follows the last convolution.
    nodes = list(graph.graph.node)
    kinds = [node.op_type for node in nodes]
    first, last = kinds.index("Transpose", kinds.index("Sqrt")), kinds.index("Sigmoid")
    quantize_static(
        graph,
        path,
        Calibration(pictures),
        op_types_to_quantize=["Conv", "Add", "Relu", "Reshape", "Transpose"],
        nodes_to_exclude=[node.name for node in nodes[:first] + nodes[last:]],
        per_channel=True,
        reduce_range=True,  # to ±quantise.STEPS
        activation_type=QuantType.QUInt8,
        extra_options={
            "ForceQuantizeNoInputCheck": True,  # so that the first transposition moves bytes
            "CalibMovingAverage": True,  # ranges are means of the batches' extremes
            "TensorQuantOverrides": {nodes[first].input[0]: [INPUT_RANGE]},
        },
    )


def export_head(network: model.Network, path: Path) -> None:
    """Write the head in 8 bits, with a scale for every 32 numbers: one for a whole layer would cost accuracy."""
    inputs = {"means": torch.ones(2, model.FEATURES), "cells": torch.ones(2)}
    graph = _graph(inference.Head(inference.fused(network)), inputs, {0: Dim("m")}, list(model.Regions._fields))
    quantiser = MatMulNBitsQuantizer(graph, bits=8, block_size=32, is_symmetric=True, accuracy_level=4)
    quantiser.process()
    onnx.save(quantiser.model.model, path)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, default=model.CHECKPOINT)
    parser.add_argument("--out", type=Path, default=FITTED, help="a folder; the package's own by default")
    options = parser.parse_args(arguments)
    network = model.load(options.checkpoint)
    torch.manual_seed(0)
    photographer = Photographer(patterns.generate(130))
    pictures = torch.cat([photographer.pairs(16).grey[:, 0] for _ in range(16)])
    options.out.mkdir(parents=True, exist_ok=True)
    export_cells(network, pictures, options.out / "cells.onnx")
    export_head(network, options.out / "head.onnx")


if __name__ == "__main__":
    main()
