"""What the two photographs of a material have in common. Photographs 2k and 2k + 1 are a pair.

A lab keeps its camera, and often its pose; a customer changes everything. Easy pairs teach the fine differences: when
nothing is shared, the vectors collapse into a few directions.
"""

import torch
from torch import Tensor

from network.draws import chance, normal, uniform


def both(x: Tensor) -> Tensor:
    """A value for each material, repeated for its two photographs."""
    return x.repeat_interleave(2, 0)


def _shared(x: Tensor, where: Tensor) -> Tensor:
    return torch.where(both(where) > 0, both(x[::2]), x)


class Pairing:
    """`camera`, `pose` and `lamp` take a draw for each photograph, and make it equal within the pairs that share it."""

    def __init__(self, materials: int) -> None:
        self.materials, self.photographs = materials, 2 * materials
        self.difficulty = uniform(materials)
        self._camera = self.difficulty < 0.6
        self._pose, self._lamp = self._camera * chance(materials, 0.45), self._camera * chance(materials, 0.35)
        self._variation = both(uniform(materials) ** 2)

    def camera(self, x: Tensor) -> Tensor:
        return _shared(x, self._camera)

    def pose(self, x: Tensor) -> Tensor:
        return _shared(x, self._pose)

    def lamp(self, x: Tensor) -> Tensor:
        return _shared(x, self._lamp)

    def roughly(self, x: Tensor, deviation: float) -> Tensor:
        """A material's property, varied a little for each photograph: no real material follows the model exactly."""
        return both(x) * torch.exp(normal(self.photographs, deviation) * self._variation)
