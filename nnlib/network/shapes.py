"""Checks that matrices fit together, with errors that name the shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def layer_sizes(thetas: Sequence[Array]) -> list[int]:
    """[s1, ..., sL] for these weights, or an error if they do not form a network."""
    shapes = [np.shape(Theta) for Theta in thetas]
    if not shapes or any(len(shape) != 2 for shape in shapes):
        raise ValueError(f"thetas must be a list of matrices, but its shapes are {shapes[:6]}.")
    for l in range(1, len(shapes)):
        units = shapes[l - 1][0]
        if shapes[l][1] != units + 1:
            raise ValueError(
                f"thetas[{l - 1}] has shape {shapes[l - 1]}, so thetas[{l}] needs {units + 1} "
                f"columns ({units} units and the bias), but its shape is {shapes[l]}."
            )
    return [shapes[0][1] - 1] + [rows for rows, _ in shapes]


def check_inputs(thetas: Sequence[Array], X: Array) -> None:
    n = layer_sizes(thetas)[0]
    if np.ndim(X) != 2 or np.shape(X)[1] != n:
        raise ValueError(
            f"thetas[0] has shape {np.shape(thetas[0])}, so X must be (m, {n}), one example per "
            f"row with no column of ones, but its shape is {np.shape(X)}."
        )


def check_labels(H: Array, Y: Array) -> None:
    if np.ndim(H) != 2 or np.shape(H) != np.shape(Y):
        raise ValueError(
            f"The outputs have shape {np.shape(H)} and Y has shape {np.shape(Y)}. Both must be "
            "(m, K), even when K is 1; one_hot(labels, K) makes Y from class numbers."
        )
    if len(Y) == 0:
        raise ValueError(f"Y has shape {np.shape(Y)}: a mean needs at least one example.")
    if not (np.min(Y) >= 0 and np.max(Y) <= 1):
        raise ValueError(
            f"Y must lie between 0 and 1, but runs from {np.min(Y)} to {np.max(Y)}; "
            "one_hot(labels, K) makes Y from class numbers."
        )
