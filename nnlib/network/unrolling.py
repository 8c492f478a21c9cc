"""All the matrices as one vector, and back, for optimizers that know only vectors."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .shapes import Array


def unroll(thetas: Sequence[Array]) -> Array:
    """One vector: each matrix in turn, column by column ("F" is Fortran's and Octave's order)."""
    return np.concatenate([np.ravel(Theta, order="F") for Theta in thetas])


def roll(vector: Array, sizes: Sequence[int]) -> list[Array]:
    """The matrices that `unroll` put into the vector, as copies."""
    shapes = [(n_out, n_in + 1) for n_in, n_out in pairwise(sizes)]
    lengths = [rows * columns for rows, columns in shapes]
    if np.shape(vector) != (sum(lengths),):
        raise ValueError(
            f"Sizes {list(sizes)} make matrices of shapes {shapes}, so the vector must have "
            f"shape ({sum(lengths)},), but its shape is {np.shape(vector)}."
        )
    pieces = np.split(np.array(vector), np.cumsum(lengths)[:-1])
    return [piece.reshape(shape, order="F") for piece, shape in zip(pieces, shapes, strict=True)]
