"""ResNet-18 through `layer3` as an ONNX graph for grey pictures, with batch norm folded in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from anylight.arrays import Array

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
BLOCKS = [f"layer{layer}.{block}" for layer in (1, 2, 3) for block in (0, 1)]
# The 13 rectified maps that are pooled: name, halvings of the picture, channels.
TAPS = [("conv1", 1, 64)] + [
    (name, int(block[5]) + 1, 32 << int(block[5])) for block in BLOCKS for name in (f"{block}.conv1", block)
]
GREY_ZERO = 115  # the 8-bit input level that stands for ImageNet's mean, and so for padding


def folded(weights: Mapping[str, Array], name: str) -> tuple[Array, Array]:
    """A convolution's kernel and bias with the batch norm that follows it."""
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    kernel = weights[f"{name}.weight"] * gain[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    if name == "conv1":  # three equal channels are one
        kernel = kernel / IMAGENET_STD[:, None, None]
        bias = bias + kernel.sum(axis=(2, 3)) @ (GREY_ZERO / 255 - IMAGENET_MEAN)
        kernel = kernel.sum(axis=1, keepdims=True)
    return kernel, bias


class _Builder:
    """Writes 8-bit operators when it knows each tensor's range, and float ones when it does not."""

    def __init__(self, weights: Mapping[str, Array], ranges: Mapping[str, Array] | None) -> None:
        self.weights, self.ranges = weights, ranges
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.grids = {"grey": (1 / 255, GREY_ZERO)}  # each tensor's step and zero point

    def constant(self, value: Any, kind: type) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, kind), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, inputs: list[str], name: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def grid(self, name: str) -> list[str]:
        if name not in self.grids and self.ranges:
            low, high = self.ranges[name].tolist()
            # A grid that starts at zero clips what is negative, which makes the ReLU free.
            self.grids[name] = ((high - low) / 255, round(-low / (high - low) * 255))
        step, zero = self.grids[name]
        return [self.constant(step, np.float32), self.constant(zero, np.uint8)]

    def floating(self, operator: str, inputs: list[str], name: str, relu: bool, **attributes: Any) -> str:
        result = self.node(operator, inputs, f"{name}.raw" if relu else name, **attributes)
        return self.node("Relu", [result], name) if relu else result

    def conv(self, source: str, name: str, stride: int, relu: bool) -> str:
        kernel, bias = folded(self.weights, name)
        shape = {"strides": [stride] * 2, "pads": [kernel.shape[-1] // 2] * 4}
        if not self.ranges:
            inputs = [source, self.constant(kernel, np.float32), self.constant(bias, np.float32)]
            return self.floating("Conv", inputs, name, relu, **shape)
        # Seven bits: AVX2 adds pairs of products in 16 bits, and eight would overflow there.
        # The floor keeps the bias of a dead channel within 32 bits.
        steps = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / 63, 1e-6)
        inputs = [
            source,
            *self.grid(source),
            self.constant(np.rint(kernel / steps[:, None, None, None]), np.int8),
            self.constant(steps, np.float32),
            self.constant(np.zeros(len(steps)), np.int8),
            *self.grid(name),
            self.constant(np.rint(bias / (steps * self.grids[source][0])), np.int32),
        ]
        return self.node("QLinearConv", inputs, name, **shape)

    def block(self, source: str, name: str) -> str:
        stride = 2 if f"{name}.downsample.0.weight" in self.weights else 1
        main = self.conv(self.conv(source, f"{name}.conv1", stride, True), f"{name}.conv2", 1, False)
        skip = self.conv(source, f"{name}.downsample.0", 2, False) if stride == 2 else source
        if not self.ranges:
            return self.floating("Add", [main, skip], name, True)
        inputs = [main, *self.grid(main), skip, *self.grid(skip), *self.grid(name)]
        return self.node("QLinearAdd", inputs, name, domain="com.microsoft")

    def body(self, source: str) -> None:
        stem = self.conv(source, "conv1", 2, True)
        source = self.node("MaxPool", [stem], "pool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        if self.ranges:
            self.grids[source] = self.grids[stem]
        for block in BLOCKS:
            source = self.block(source, block)

    def finish(self, inputs: Mapping[str, int], outputs: list[str]) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "resnet18",
            [helper.make_tensor_value_info(name, kind, _shape(name)) for name, kind in inputs.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


def _shape(name: str) -> list[Any]:
    return [1, 1, "rows", "columns"] if name == "grey" else ["regions", f"{name}.cells"]


def float_graph(weights: Mapping[str, Array]) -> bytes:
    """Takes float `grey`, less `GREY_ZERO` / 255, and gives every tensor: for measuring their ranges."""
    builder = _Builder(weights, None)
    builder.body("grey")
    names = [node.output[0] for node in builder.nodes if not node.output[0].endswith(".raw")]
    return builder.finish({"grey": TensorProto.FLOAT}, names)


def int8_graph(weights: Mapping[str, Array], ranges: Mapping[str, Array]) -> bytes:
    """Takes 8-bit `grey` and `mask1` to `mask4`, one row of weights per region at each halving.

    Gives each region's weighted sums of all taps, in units of each tap's step.
    """
    builder = _Builder(weights, ranges)
    builder.body("grey")
    sums = []
    for name, level, channels in TAPS:
        last = builder.node("Transpose", [name], f"{name}.last", perm=[0, 2, 3, 1])
        cells = builder.node("Reshape", [last, builder.constant([-1, channels], np.int64)], f"{name}.cells")
        sums.append(builder.node("MatMulInteger", [f"mask{level}", cells], f"{name}.sum"))
    inputs = dict.fromkeys(["grey", "mask1", "mask2", "mask3", "mask4"], TensorProto.UINT8)
    return builder.finish(inputs, [builder.node("Concat", sums, "sums", axis=1)])
