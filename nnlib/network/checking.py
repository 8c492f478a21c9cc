"""The gradient check: a slow, simple gradient to hold the fast one against."""

from collections.abc import Callable

import numpy as np

from .shapes import Array


def numerical_gradient(f: Callable[[Array], float], theta: Array, eps: float = 1e-4) -> Array:
    """(f(θ + ε e_i) - f(θ - ε e_i)) / 2ε for each entry i of θ."""
    theta = np.asarray(theta, float)
    gradient = np.zeros(theta.shape)
    for i in np.ndindex(theta.shape):
        step = np.zeros(theta.shape)
        step[i] = eps
        gradient[i] = (f(theta + step) - f(theta - step)) / (2 * eps)
    return gradient


def relative_difference(a: Array, b: Array) -> float:
    """‖a - b‖ / ‖a + b‖: 0 when the two are equal, infinite when they are opposite."""
    if np.shape(a) != np.shape(b):
        raise ValueError(f"Shapes {np.shape(a)} and {np.shape(b)} cannot be compared.")
    if np.array_equal(a, b):
        return 0.0
    with np.errstate(divide="ignore"):
        return float(np.linalg.norm(np.subtract(a, b)) / np.linalg.norm(np.add(a, b)))


def check_gradient(
    f: Callable[[Array], float], theta: Array, gradient: Array, eps: float = 1e-4
) -> float:
    """How far `gradient` is from f's numerical gradient at θ. A right one gives about 1e-9."""
    return relative_difference(gradient, numerical_gradient(f, theta, eps))
