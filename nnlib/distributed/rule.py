"""The parameter server's rule, apart from any network. Lesson 15 simulates with it too."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from ..lm.model import Weights
from ..lm.recipes import Recipe


@dataclass
class Average:
    """The server's weights. `version` counts the arrivals that have gone into them."""

    weights: Weights
    version: int = 0

    def staleness(self, version: int) -> int:
        """How many arrivals a worker has missed since it was sent this version."""
        return self.version - version

    def arrive(self, theirs: Weights, version: int, most_stale: float = math.inf) -> bool:
        """Replace the weights by the mean of the two. The worker then goes on from `weights`.

        An arrival that is too stale would undo much of the others' work, and one with a NaN all
        of it. Those are left out, and the result is False.
        """
        if self.staleness(version) > most_stale:
            return False
        mean = {name: (ours + theirs[name]) / 2 for name, ours in self.weights.items()}
        if not all(np.isfinite(array).all() for array in mean.values()):
            return False
        self.weights, self.version = mean, self.version + 1
        return True


def worker_recipe(recipe: Recipe) -> Recipe:
    """Averaging shrinks each worker's steps, so its rate is raised to make up for it.

    The best factor hardly depends on the number of workers: beyond it, their steps are too noisy.
    """
    return dataclasses.replace(recipe, rate=recipe.rate * 3)
