"""A text as examples: each token, with the words before it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .vocabulary import BOUNDARY


def windows(ids: np.ndarray, context: int, start: int = 0, stop: int | None = None) -> np.ndarray:
    """A row for each token of ids[start:stop]: the `context` ids before it, then its own.

    A context stops at its sentence's start, and is filled with <s> from there to the left.
    """
    padding = np.full(max(0, context - start), BOUNDARY, np.int32)
    padded = np.concatenate([padding, ids[max(0, start - context) : stop]], dtype=np.int32)
    if len(padded) <= context:
        return np.empty((0, context + 1), np.int32)
    rows = sliding_window_view(padded, context + 1).copy()
    for column in range(context - 2, -1, -1):
        np.copyto(rows[:, column], BOUNDARY, where=rows[:, column + 1] == BOUNDARY)
    return rows
