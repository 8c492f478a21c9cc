"""Random starting weights, which make hidden units differ from each other."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .shapes import Array


def random_weights(n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    """A matrix (n_out, n_in + 1), uniform on [-ε, ε] with ε = √6 / √(n_in + n_out)."""
    eps = np.sqrt(6) / np.sqrt(n_in + n_out)
    return rng.uniform(-eps, eps, size=(n_out, n_in + 1))


def initial_thetas(sizes: Sequence[int], rng: np.random.Generator) -> list[Array]:
    """Random weights for every step between layers."""
    if len(sizes) < 2 or min(sizes) < 1:
        raise ValueError(f"A network needs two or more layers with units, not sizes {sizes}.")
    return [random_weights(n_in, n_out, rng) for n_in, n_out in pairwise(sizes)]
