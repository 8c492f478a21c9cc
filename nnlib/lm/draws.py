"""The random parts of training. Each follows from the seed and the step, on every engine alike."""

from typing import Any

import numpy as np

from .model import Array, Draws
from .recipes import Recipe


def scramble(x: Any) -> Any:
    """32 bits that look unrelated to x's. On 64-bit integers, or arrays of them."""
    x = x & 0xFFFFFFFF
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    x = ((x ^ (x >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return x ^ (x >> 15)


def dropout_keys(seed: int, steps: np.ndarray) -> np.ndarray:
    """A key for x, h1 and h2 at each step: (steps, 3). 31 bits each, so that int32 holds them."""
    places = 3 * steps.astype(np.int64)[:, None] + np.arange(3)
    return (scramble(scramble(seed) + places) >> 1).astype(np.int32)


def dropout_threshold(share: float) -> int:
    """Entry i of a layer is kept if scramble(key + i) >> 8 reaches this."""
    return round(share * 2**24)


def make_draws(
    recipe: Recipe, keys: np.ndarray, negatives: Array, log_expected: Array, xp: Any = np
) -> Draws:
    """One step's draws, spelled out as the readable model takes them."""
    masks: list[Any] = []
    widths = (recipe.context * recipe.vector, recipe.hidden1, recipe.hidden2)
    for key, width, share in zip(keys.tolist(), widths, recipe.dropout, strict=True):
        if share:
            bits = scramble(key + xp.arange(recipe.batch * width, dtype=np.int64)) >> 8
            kept = (bits >= dropout_threshold(share)).reshape(recipe.batch, width)
            masks.append(kept * np.float32(1 / (1 - share)))
        else:
            masks.append(1)
    return Draws(tuple(masks), negatives if recipe.samples else None, log_expected)


class Noise:
    """The negatives' distribution, q ∝ count^0.75, which favours rare words a little."""

    def __init__(self, counts: np.ndarray, K: int) -> None:
        q = np.maximum(counts, 1) ** 0.75
        q /= q.sum()
        self.K, self.cumulative = K, np.cumsum(q)[:-1]
        self.log_expected = np.log(max(K, 1) * q).astype(np.float32)

    def draw(self, steps: int, rng: np.random.Generator) -> np.ndarray:
        """(steps, K) words. Each step takes one from every K-th of q, which spreads them evenly."""
        points = (np.arange(self.K)[:, None] + rng.random((self.K, steps))) / self.K
        return np.ascontiguousarray(self.cumulative.searchsorted(points).T, np.int32)
