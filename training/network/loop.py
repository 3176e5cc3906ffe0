"""The training loop."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from network import losses
from network.model import CELL, HIDDEN, Network
from network.optimiser import Optimiser, schedule
from network.photographs import Pairs, Photographer
from network.replay import CLUSTER, Replay
from network.teacher import SIZE, Teacher

REMEMBERED = 96  # batches


def _setting(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Recipe:
    """The defaults suit a run from nothing."""

    steps: int = _setting(8800, "how many steps to take")
    batch: int = _setting(512, f"materials in a step: a multiple of {CLUSTER}")
    reuse: int = _setting(3, "steps on look-alikes after each step on new renders")
    rate: float = _setting(0.01, "the highest learning rate")
    light_weight: float = _setting(0.3, "the weight of the light's loss")
    crowding_weight: float = _setting(0.3, "the weight of the reward for using many directions")
    teacher_weight: float = _setting(4.0, "the weight of the teacher's loss, if there is a teacher")

    def __post_init__(self) -> None:
        if self.steps < 1 or self.reuse < 0 or self.batch < 1 or self.batch % CLUSTER:
            raise ValueError(f"steps must be positive, reuse not negative, and batch a positive multiple of {CLUSTER}")


def _losses(network: Network, pupil: nn.Linear, pairs: Pairs, targets: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """A batch's losses by name, and each material's vector. `targets` has no columns if there is no teacher."""
    grey = pairs.grey.flatten(0, 1)[:, None] / 255
    with torch.autocast(grey.device.type, torch.bfloat16, enabled=grey.is_cuda):
        features, weights = network.cells(grey)
    masks = losses.region_masks(len(grey), grey.shape[-1] // CELL)
    vectors, spreads, light, hidden = network.regions(features, weights, masks)
    found = {
        "matching": losses.matching(network.log_odds(vectors, spreads, vectors[::2], spreads[::2]), pairs.pattern),
        "light": losses.lighting(light, pairs.tilt, pairs.slant),
        "crowding": losses.crowding(vectors),
    }
    if targets.numel():
        found["teacher"] = F.mse_loss(pupil(hidden[::2]), targets.flatten(0, 1))
    return found, F.normalize(vectors[::4] + vectors[2::4]).detach()


def train(
    network: Network, photographer: Photographer, recipe: Recipe, teacher: Teacher | None = None
) -> Iterator[dict[str, float]]:
    """Train `network` in place, on torch's default device and generator. Yields each step's losses by name."""
    network.train()
    pupil = nn.Linear(HIDDEN, SIZE)
    optimiser = Optimiser([*network.parameters(), *(pupil.parameters() if teacher else ())])
    replay = Replay(min(REMEMBERED, recipe.steps) * recipe.batch)
    weights = {
        "matching": 1.0,
        "light": recipe.light_weight,
        "crowding": recipe.crowding_weight,
        "teacher": recipe.teacher_weight,
    }
    for step in range(recipe.steps):
        if step % (recipe.reuse + 1):
            places = replay.look_alikes(recipe.batch)
        else:
            pairs = photographer.pairs(recipe.batch)
            targets = teacher.targets(pairs.grey.flatten(0, 1)) if teacher else torch.zeros(2 * recipe.batch, 0)
            places = replay.add(pairs, targets.unflatten(0, (recipe.batch, 2)))
        found, replay.vectors[places] = _losses(network, pupil, *replay.get(places))
        sum(weights[name] * loss for name, loss in found.items()).backward()
        optimiser.step(recipe.rate * schedule(step, recipe.steps))
        yield {name: loss.item() for name, loss in found.items()}
