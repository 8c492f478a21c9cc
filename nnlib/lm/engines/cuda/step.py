"""One training step: its memory, allocated once, and the order of its launches."""

from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ...draws import dropout_threshold
from ..base import Job
from .card import LAYERS, MAIN, WORDS
from .matrices import PAD, Clock, Dropout, Matrix, round_up


class Step:
    """`defer=False` has AdamW visit every row at every step, as the peers' does."""

    def __init__(self, card: Any, job: Job, slots: int, defer: bool = True) -> None:
        self.card, self.recipe = card, job.recipe
        recipe, shapes = job.recipe, job.recipe.shapes(job.V)
        B, C, K = recipe.batch, recipe.context, recipe.samples

        def ints(*shape: int) -> Any:
            return card.zeros(shape, np.int32)

        def floats(*shape: int) -> Any:
            return card.zeros(shape, np.float32)

        def halves(*shape: int) -> Any:
            return card.zeros(shape, bfloat16)

        def uploaded(values: np.ndarray) -> Any:
            card.upload(array := card.zeros(values.shape, values.dtype), values)
            return array

        def with_bias_unit(width: int) -> Any:
            return uploaded(np.tile(np.arange(width + PAD) == width, (B, 1)).astype(bfloat16))

        self.done, self.clock = ints(1), Clock(ints(1), uploaded(job.schedule))
        self.history, self.log_expected = floats(len(job.schedule)), uploaded(job.log_expected)
        self.ring, self.keys = ints(slots, B * (C + 1) + K + 3), ints(3)
        self.dropouts = [
            Dropout(self.keys[i : i + 1], dropout_threshold(recipe.dropout[i]), entries)
            for i, entries in enumerate((recipe.vector, recipe.hidden1, recipe.hidden2))
        ]
        self.no_dropout = Dropout(self.keys, 0, 0)

        def matrix(name: str, bias: str | None, **options: Any) -> Matrix:
            return Matrix(card, self.clock, name, bias, shapes[name], **options)

        self.W1, self.W2 = matrix("W1", "b1", dense=True, groups=C), matrix("W2", "b2", dense=True)
        output = "E" if recipe.tied else "U"
        self.U = matrix(output, "b3", dense=not K, looked_up=recipe.tied or K > 0, multiple=128)
        self.E = self.U if recipe.tied else matrix("E", None, dense=False, looked_up=True)

        self.ids = ints(B * C + round_up(K) + B)
        self.contexts, self.outputs = self.ids[: B * C], self.ids[B * C :]
        self.all_ids = None if defer else uploaded(np.arange(job.V, dtype=np.int32))
        self.x, self.h1, self.h2 = (with_bias_unit(m.columns) for m in (self.W1, self.W2, self.U))
        self.d_x = halves(B, self.W1.columns)
        self.delta1, self.delta2 = halves(*self.h1.shape), halves(*self.h2.shape)
        self.scaled, self.odds = halves(*self.h2.shape), halves(B, round_up(K) or len(self.U.w))
        rows = self.outputs.size, self.h2.shape[1]
        self.words, self.d_words = (halves(*rows), halves(*rows)) if K else (self.U.half, self.U.g)
        self.corrections, self.losses, self.scale = floats(self.outputs.size), floats(B), floats(B)
        self.sums = floats(B, 1 if K else 16)  # one for each warp that works on an example

    @property
    def matrices(self) -> list[Matrix]:
        return [self.W1, self.W2, self.U] + [self.E] * (not self.recipe.tied)

    def enqueue(self) -> None:
        self.forward()
        self.softmax()
        self.backward()
        self.card.wait(MAIN, WORDS)
        self.card.wait(MAIN, LAYERS)

    def forward(self) -> None:
        card, recipe = self.card, self.recipe
        card.launch(
            MAIN, "begin_step", self.ids.size + 3, self.done, self.clock.step, self.ring,
            len(self.ring), recipe.batch, recipe.context, recipe.samples, round_up(recipe.samples),
            self.log_expected, self.contexts, self.outputs, self.corrections, self.keys,
        )  # fmt: skip
        if recipe.samples:
            card.wait(WORDS, MAIN)
            self.U.gather(WORDS, self.outputs, self.U.width, self.no_dropout, self.words)
        self.E.gather(MAIN, self.contexts, self.E.columns // 4, self.dropouts[0], self.x)
        for below, W, h, (key, threshold, entries) in (
            (self.x, self.W1, self.h1, self.dropouts[1]),
            (self.h1, self.W2, self.h2, self.dropouts[2]),
        ):
            card.gemm(MAIN, below, W.half.T, h[:, :-PAD], relu=True)
            if threshold:
                packs = h.size // 4
                card.launch(
                    MAIN, "dropout", packs, h, packs, h.shape[1] // 4, entries, key, threshold
                )
        if recipe.samples:
            card.wait(MAIN, WORDS)

    def softmax(self) -> None:
        card, (B, n), warps = self.card, self.odds.shape, self.sums.shape[1]
        shared = (self.odds, n, int(self.recipe.samples > 0), self.U.width, self.h2, self.words)
        card.gemm(MAIN, self.h2, self.words[:n].T, self.odds)
        card.launch(
            MAIN, "exp_rows", B * 32 * warps, *shared, self.outputs, self.corrections, self.sums,
            block=32 * warps,
        )  # fmt: skip
        card.launch(
            MAIN, "normalize", 32 * B, B, *shared, self.outputs, self.sums, warps, self.losses,
            self.scale, self.scaled, self.delta2, self.d_words,
        )  # fmt: skip
        card.wait(LAYERS, MAIN)
        ending = (self.clock.step, self.done, B, self.losses, self.history)
        card.launch(LAYERS, "end_step", 32, *ending, block=32)

    def backward(self) -> None:
        """The deltas go down the main stream. Gradients and updates branch off beside it, and each
        update waits for the last product that reads its weights.
        """
        card, recipe, n = self.card, self.recipe, self.odds.shape[1]
        card.wait(WORDS, MAIN)
        card.gemm(WORDS, self.odds.T, self.scaled, self.d_words[:n])
        card.gemm(
            MAIN, self.odds, self.words[:n, :-PAD], self.delta2[:, :-PAD], add=recipe.samples > 0
        )
        if recipe.samples:
            self.U.scatter(WORDS, self.outputs, self.d_words, self.no_dropout)
        if not recipe.tied:
            card.wait(WORDS, MAIN)
            self.U.update(WORDS, self._visited(self.outputs))

        boost = 1 / (1 - recipe.hidden_dropout)
        for W, below, d_below, h, delta, scale in (
            (self.W2, self.h1, self.delta1[:, :-PAD], self.h2, self.delta2, self.scale),
            (self.W1, self.x, self.d_x, self.h1, self.delta1, None),
        ):
            packs = h.size // 4
            card.launch(
                MAIN, "relu_backward", packs, delta, packs, h.shape[1] // 4, h, scale, boost
            )
            card.wait(LAYERS, MAIN)
            card.gemm(LAYERS, delta[:, :-PAD].T, below, W.g)
            card.gemm(MAIN, delta[:, :-PAD], W.half[:, :-PAD], d_below)
            card.wait(LAYERS, MAIN)
            W.update(LAYERS)

        if recipe.tied:
            card.wait(MAIN, WORDS)
        self.E.scatter(MAIN, self.contexts, self.d_x, self.dropouts[0])
        self.E.update(MAIN, self._visited(self.ids if recipe.tied else self.contexts))

    def _visited(self, used: Any) -> Any:
        return used if self.all_ids is None else self.all_ids
