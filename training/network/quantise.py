"""Prepare a fused network for 8-bit arithmetic.

Features are means over many pixels, so noise averages out and only systematic errors matter. Plain rounding makes two:
weak channels fall between the steps of their tensor's grid, and rounded filters respond to the mean of their input.
"""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from network.model import Network

STEPS = 64  # each side of zero. With more, two products could saturate AVX2's 16-bit sums
MOST_GAIN = 16

Observer = Callable[[nn.Conv2d, tuple[Tensor], Tensor], None]


def _observe(network: Network, pictures: Tensor, observer: Observer) -> None:
    """Call `observer` with each convolution, its input and its output, for uint8 (n, rows, columns) `pictures`."""
    hooks = [layer.register_forward_hook(observer) for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    for batch in pictures.split(8):
        network.cells(batch[:, None] / 255)
    for hook in hooks:
        hook.remove()


def equalise(network: Network, pictures: Tensor) -> Tensor:
    """Amplify weak channels in place, and return the gain of each feature.

    ReLU commutes with a gain, so the layers that read a channel can undo it (Nagel and others, 2019).
    """
    peaks: dict[nn.Conv2d, Tensor] = defaultdict(lambda: torch.tensor(1e-6))

    def note(layer: nn.Conv2d, _: tuple[Tensor], output: Tensor) -> None:
        peaks[layer] = torch.maximum(peaks[layer], output.amax((0, 2, 3)))

    _observe(network, pictures, note)
    writers = [[layers[0] for layers in stage] for stage in network.stages] + [[network.wide[0]]]
    readers = [stage[1:] + following[:1] for stage, following in zip(writers, [*writers[1:], []], strict=True)]
    readers[-2].append(network.weight)
    gains = []
    for writing, reading in zip(writers, readers, strict=True):
        peak = torch.stack([peaks[layer] for layer in writing]).amax(0)
        gains.append((peak.max() / peak).clamp(max=MOST_GAIN))
        for layer in writing:
            layer.weight *= gains[-1][:, None, None, None]
            layer.bias *= gains[-1]
        for layer in reading:
            layer.weight /= gains[-1][:, None, None]
    return torch.cat(gains[1:])


def round_weights(network: Network, pictures: Tensor) -> None:
    """Move each filter's weights, in place, onto the grid that onnxruntime will store them on.

    The weights that are still free, and lastly the bias, make up for each rounding error (GPTQ: Frantar and others,
    2022).
    """
    moments: dict[nn.Conv2d, Tensor] = defaultdict(lambda: torch.tensor(0.0))

    def note(layer: nn.Conv2d, inputs: tuple[Tensor], _: Tensor) -> None:
        patches = F.unfold(inputs[0], layer.kernel_size, 1, layer.padding, layer.stride).transpose(1, 2).flatten(0, 1)
        patches = F.pad(patches, (0, 1), value=1)
        moments[layer] = moments[layer] + (patches.T @ patches).double()

    _observe(network, pictures, note)
    for layer, moment in moments.items():
        damped = moment + 1e-4 * moment.diag().mean() * torch.eye(len(moment))
        spread = torch.linalg.cholesky(damped.inverse(), upper=True)
        original = layer.weight.flatten(1).double()
        largest = original.abs().amax(1)
        step, weights = largest / STEPS, torch.cat([original, layer.bias[:, None]], 1)
        for k, column in enumerate(original.T):
            rounded = (weights[:, k] / step).round().clamp(-STEPS, STEPS) * step
            rounded = torch.where(column.abs() == largest, column, rounded)  # the largest weight defines the grid
            weights[:, k:] -= torch.outer(weights[:, k] - rounded, spread[k, k:] / spread[k, k])
        layer.weight.copy_(weights[:, :-1].view(layer.weight.shape))
        layer.bias.copy_(weights[:, -1])
