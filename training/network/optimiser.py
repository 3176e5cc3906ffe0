"""Muon (Jordan and others, 2024) for matrices and filters, and Adam for the rest. torch's Muon takes no filters."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM, DECAY = 0.93, 0.05


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix.bfloat16() if matrix.is_cuda else matrix
    x = x / (x.norm() + 1e-9)
    for _ in range(4):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


def schedule(step: int, steps: int) -> float:
    """The share of the full rate: a short warm-up, a plateau, and a linear fall over the last 70%."""
    return min(1, (step + 1) / 80, (1 - step / steps) / 0.7 + 0.005)


class Optimiser:
    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        parameters = list(parameters)
        self.momenta = {p: torch.zeros_like(p) for p in parameters if p.ndim > 1 and len(p) > 1}
        self.adam = torch.optim.Adam([p for p in parameters if p not in self.momenta])

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        self.adam.param_groups[0]["lr"] = rate / 2
        self.adam.step()
        self.adam.zero_grad()
        for weights, momentum in self.momenta.items():
            momentum.lerp_(weights.grad, 1 - MOMENTUM)
            update = orthogonalised(weights.grad.lerp(momentum, MOMENTUM).flatten(1))
            gain = max(1, update.shape[0] / update.shape[1]) ** 0.5
            weights -= rate * (DECAY * weights + gain * update.reshape(weights.shape))
            weights.grad = None
