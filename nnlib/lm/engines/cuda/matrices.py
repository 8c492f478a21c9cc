"""How the weights lie on the card, and the kernels that read and update them.

Widths are rounded up to multiples of 8 with zeros, which stay zero. Biases ride in the products,
as in Part I: a layer's input ends in PAD more columns, the first all ones, and its matrix has the
bias in that column.
"""

from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from ...optimizer import State

PAD = 16  # keeps bfloat16 rows aligned for the tensor cores
NEVER = -1e4  # the bias of a padding word, whose probability and gradient are then 0


def round_up(n: int, multiple: int = 8) -> int:
    return n + -n % multiple


class Clock(NamedTuple):
    step: Any
    schedule: Any


class Dropout(NamedTuple):
    key: Any
    threshold: int
    entries: int  # in a row, without the padding


class Matrix:
    """Float32 weights with AdamW's moments, under the names that the readable model gives them.

    A `dense` one takes part in products, so it has a bfloat16 copy and gradient. One that is
    `looked_up` has a float32 gradient to scatter into. If it is not dense too, only the rows that
    a step uses are updated. `groups` is how many vectors lie side by side in a row.
    """

    def __init__(
        self, card: Any, clock: Clock, name: str, bias: str | None, shape: tuple[int, ...],
        *, dense: bool, looked_up: bool = False, groups: int = 1, multiple: int = 8,
    ) -> None:  # fmt: skip
        self.card, self.name, self.bias, self.dense = card, name, bias, dense
        self.rows, self.groups, self.entries = shape[0], groups, shape[1] // groups
        self.columns = groups * round_up(self.entries)
        padded = round_up(self.rows, multiple), self.columns + PAD * bool(bias)
        self.width = padded[1] // 4
        self.w, self.m, self.v = (card.zeros(padded, np.float32) for _ in range(3))
        self.half: Any = card.zeros(padded, bfloat16) if dense else None
        self.g: Any = card.zeros(padded, bfloat16) if dense else None
        self.scattered = card.zeros(padded, np.float32) if looked_up else None
        self.stamps = None if dense else card.zeros((self.rows,), np.int32)
        self._adamw = (self.w, self.m, self.v, self.width, self.columns // 4, *clock)

    def _weights_in(self, padded: np.ndarray) -> np.ndarray:
        """A view of the entries that are not padding."""
        groups = padded[: self.rows, : self.columns].reshape(self.rows, self.groups, -1)
        return groups[:, :, : self.entries]

    def take(self, state: State) -> None:
        for array, part in ((self.m, state.m), (self.v, state.v), (self.w, state.weights)):
            padded = np.zeros(array.shape, np.float32)
            self._weights_in(padded)[...] = part[self.name].reshape(self.rows, self.groups, -1)
            if self.bias:
                padded[: self.rows, self.columns] = part[self.bias]
            if self.bias == "b3" and array is self.w:
                padded[self.rows :, self.columns] = NEVER
            self.card.upload(array, padded)
        if self.dense:
            self.card.upload(self.half, padded.astype(bfloat16))
        else:
            self.card.upload(self.stamps, state.stamps[self.name])

    def hand_over(self, state: State) -> None:
        for array, part in ((self.w, state.weights), (self.m, state.m), (self.v, state.v)):
            padded = self.card.download(array)
            part[self.name] = np.array(self._weights_in(padded)).reshape(self.rows, -1)
            if self.bias:
                part[self.bias] = padded[: self.rows, self.columns].copy()
        if not self.dense:
            state.stamps[self.name] = self.card.download(self.stamps)
        elif self.name in ("E", "U"):
            state.stamps[self.name] = np.full(self.rows, state.done, np.int32)

    def gather(self, stream: int, ids: Any, width: int, dropout: Dropout, out: Any) -> None:
        self.card.launch(
            stream, "gather", 32 * ids.size, ids, ids.size, width, *self._adamw, self.stamps,
            *dropout, out, ids.size // len(out), out.shape[1] // 4,
        )  # fmt: skip

    def scatter(self, stream: int, ids: Any, rows: Any, dropout: Dropout) -> None:
        self.card.launch(
            stream, "scatter_add", 32 * ids.size, ids, ids.size, rows.size // ids.size // 4, rows,
            *dropout, self.scattered, self.width,
        )  # fmt: skip

    def update(self, stream: int, ids: Any = None) -> None:
        if self.dense:
            packs, gradients = self.w.size // 4, (self.g, self.scattered)
            self.card.launch(
                stream, "adamw_dense", packs, packs, *self._adamw, *gradients, self.half
            )
        else:
            rows = (ids, ids.size, *self._adamw, self.stamps, self.scattered)
            self.card.launch(stream, "adamw_rows", 32 * ids.size, *rows)
