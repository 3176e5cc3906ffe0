"""Random parameters. Each draw is (n, 1, 1): one value for each picture of a batch of (n, rows, columns)."""

import torch
from torch import Tensor


def uniform(n: int, low: float = 0.0, high: float = 1.0) -> Tensor:
    return low + (high - low) * torch.rand(n, 1, 1)


def log_uniform(n: int, low: float, high: float) -> Tensor:
    return low * (high / low) ** torch.rand(n, 1, 1)


def normal(n: int, deviation: float = 1.0) -> Tensor:
    return deviation * torch.randn(n, 1, 1)


def chance(n: int, probability: float) -> Tensor:
    """1 with this probability, or else 0."""
    return (torch.rand(n, 1, 1) < probability).float()


def sign(n: int, positive: float = 0.5) -> Tensor:
    """1 with the probability `positive`, or else −1."""
    return 2 * chance(n, positive) - 1


def one_of(*options: Tensor) -> Tensor:
    """Each picture from one of the `options`, at random. Repeat an option to make it likelier."""
    pick, chosen = torch.randint(len(options), (len(options[0]), 1, 1)), options[0]
    for k, option in enumerate(options[1:], 1):
        chosen = torch.where(pick == k, option, chosen)
    return chosen
