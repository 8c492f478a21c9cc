"""SGD and AdamW, the rate's schedule, and AdamW's steps made up in one go."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .model import Array, Weights
from .recipes import Recipe

BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-8

# The columns of a schedule, whose row t describes step t (from 1).
RATE, SHRINK, STEP, EPS, LOG_SHRUNK, COAST, COAST_EPS = range(7)


def make_schedule(recipe: Recipe, steps: int) -> np.ndarray:
    """The rate rises over the warm-up, then falls in a line towards zero."""
    t = np.arange(1, steps + 1)
    rise, fall = t / max(recipe.warmup, 1), (steps + 1 - t) / max(steps + 1 - recipe.warmup, 1)
    rate = recipe.rate * np.minimum(np.minimum(rise, fall), 1)
    shrink = np.maximum(1 - rate * recipe.decay, 0.95)  # past that, decay would erase the model
    root = np.sqrt(1 - BETA2**t)  # Adam's corrections for moments that start at zero
    step, eps = rate * root / (1 - BETA1**t), EPSILON * root

    def still_to_come(terms: np.ndarray, ratio: float) -> np.ndarray:
        """For each t, Σ_k terms[t + k] ratio^k, with the shrinking of those k steps undone."""
        pairs = zip(terms[::-1], ratio / shrink[::-1], strict=True)
        sums = itertools.accumulate(pairs, lambda s, pair: (pair[0] + s) * pair[1], initial=0.0)
        return np.fromiter(sums, float)[::-1]

    schedule = np.zeros((steps + 1, 7))
    for column, values in enumerate([rate, shrink, step, eps, np.cumsum(np.log(shrink))]):
        schedule[1:, column] = values
    schedule[:, COAST] = still_to_come(step, BETA1 / np.sqrt(BETA2))
    schedule[:, COAST_EPS] = still_to_come(step / eps, BETA1)
    return schedule


def sgd(w: Array, g: Array, rate: float, shrink: float) -> None:
    w *= shrink
    w -= rate * g


def adamw(
    w: Array, m: Array, v: Array, g: Array, step: float, eps: float, shrink: float, xp: Any = np
) -> None:
    """m averages the gradient and v its square, so each weight moves by about `step` at most."""
    m += (1 - BETA1) * (g - m)
    v += (1 - BETA2) * (g * g - v)
    w *= shrink
    w -= step * m / (xp.sqrt(v) + eps)


def coasting(schedule: np.ndarray, then: Any, now: int) -> tuple[Any, Any, Any, Any, Any]:
    """What AdamW's steps then + 1 to now do to a row whose gradient is zero in all of them.

    They shrink w, fade m and v, and move w by m / (√v / c + 1 / d). That last form is exact where
    either √v or ε dominates AdamW's denominator, and close in between.
    """
    shrink = np.exp(schedule[now, LOG_SHRUNK] - schedule[then, LOG_SHRUNK])
    fade1, fade2 = np.exp((now - then) * np.log(BETA1)), np.exp((now - then) * np.log(BETA2))
    fade = np.exp((now - then) * np.log(BETA1 / np.sqrt(BETA2)))
    c = schedule[then, COAST] * shrink - fade * schedule[now, COAST]
    d = schedule[then, COAST_EPS] * shrink - fade1 * schedule[now, COAST_EPS]
    return shrink, fade1, fade2, c, c / (d + 1e-30) + 1e-30


@dataclass
class State:
    """A run after `done` steps. The fast engines leave a word's rows alone until they need them,
    so `stamps` holds, for E and U, the step that each row has reached. b3 goes with U, or else E.
    """

    done: int
    weights: Weights
    m: Weights
    v: Weights
    stamps: dict[str, np.ndarray]

    @classmethod
    def fresh(cls, weights: Weights, done: int = 0) -> "State":
        m, v = ({name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2))
        tables = {"E", "U"} & set(weights)
        return cls(
            done, weights, m, v, {n: np.full(len(weights[n]), done, np.int32) for n in tables}
        )

    def arrays(self) -> dict[str, np.ndarray]:
        parts = ("weights", "m", "v", "stamps")
        return {f"{part}.{name}": a for part in parts for name, a in getattr(self, part).items()}

    @classmethod
    def from_arrays(cls, done: int, arrays: Any) -> "State":
        return cls(done, *(group(arrays, part) for part in ("weights", "m", "v", "stamps")))

    def copy(self) -> "State":
        return State.from_arrays(self.done, {name: a.copy() for name, a in self.arrays().items()})

    def settle(self, schedule: np.ndarray) -> "State":
        """Bring every row up to date, in place."""
        for table, stamps in self.stamps.items():
            rows = np.flatnonzero(stamps < self.done)
            factors = np.array(coasting(schedule, stamps[rows], self.done), np.float32)[..., None]
            shrink, fade1, fade2, c, eps = factors
            for name in [table, "b3"] if table == max(self.stamps) else [table]:
                w, m, v = (a[name].reshape(len(stamps), -1) for a in (self.weights, self.m, self.v))
                move = c * m[rows] / (np.sqrt(v[rows]) + eps)
                w[rows] = w[rows] * (shrink if name == table else 1) - move
                m[rows] *= fade1
                v[rows] *= fade2
            stamps[:] = self.done
        return self


def group(arrays: Any, prefix: str) -> dict[str, np.ndarray]:
    """The arrays named "prefix.name", by name."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
