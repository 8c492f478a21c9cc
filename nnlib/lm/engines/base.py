"""An engine's narrow job: run steps, and hand over or take its state."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..batches import Batches
from ..optimizer import State
from ..recipes import Recipe


@dataclass(frozen=True)
class Job:
    """What stays the same for a whole run."""

    recipe: Recipe
    schedule: np.ndarray
    log_expected: np.ndarray  # one entry per word

    @property
    def V(self) -> int:
        return len(self.log_expected)


class Engine(Protocol):
    name: str  # such as "cpu, 2 threads"

    def run(self, batches: Batches) -> np.ndarray:
        """Take a step on each batch, and return each one's loss."""

    def state(self) -> State:
        """A copy, in host memory, with rows that may be behind their stamps."""

    def take(self, state: State) -> None:
        """Go on from this state, which the engine may keep and change."""
