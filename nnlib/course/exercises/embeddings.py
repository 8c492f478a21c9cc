"""Lesson 11: the gradient of a look-up."""

import numpy as np

from ...network import Array
from ..checker import Mistake, code_exercise

_ADD = "np.add.at(d_E, ids, pieces)"
_BY_COLUMN = "for c in range(C): d_E[ids[c::C]] {} pieces[c::C]"
_BY_ROW = "for i, piece in zip(ids.reshape(B, C), np.split(pieces, B)): d_E[i] += piece"
_FANCY = (
    "A repeated word loses part of its gradient. With fancy indexing (an array of ids), `+=` "
    "writes each row only once, so of a word that occurs twice in one {} of `contexts`, only the "
    "last occurrence counts. All of them have to add up."
)
_ORDER = (
    "The pieces of `d_input` reach the wrong words, because the reshape order does not match the "
    "forward pass. That was row-major: example by example, and within a row, the first word's D "
    "numbers, then the second's."
)


def _cases() -> list[tuple[Array, Array, int]]:
    rng = np.random.default_rng(7)
    repeats = [[2, 5, 2], [0, 5, 1], [2, 0, 0], [4, 2, 6], [0, 0, 4]]  # in rows and in columns
    specs = [(repeats, 4, 9), ([[3, 1], [1, 1], [3, 0], [1, 4]], 3, 5), ([[4, 0, 2, 5]], 2, 7)]
    return [(np.array(ids), rng.normal(size=(len(ids), len(ids[0]) * D)), V) for ids, D, V in specs]


def _averaged(divisor: str, over: str) -> Mistake:
    return Mistake(
        "averaged",
        {"return d_E": f"return d_E / {divisor}"},
        f"You average over {over}. By the chain rule, the slopes from all the uses of a vector "
        "are summed, and `d_input` holds the loss's factor 1/B already.",
    )


@code_exercise(
    cases=_cases,
    hints=[
        "Start from zeros of shape (V, D), where D is the width of `d_input` divided by C.",
        "`d_input.reshape(B, C, D)[b, c]` is the piece that belongs to the word `contexts[b, c]`.",
        "Add each piece to its word's row, in two loops or with `np.add.at(table, ids, pieces)`.",
    ],
    mistakes=[
        Mistake(
            "repeated word lost",
            {_ADD: "d_E[ids] += pieces"},
            "A repeated word loses its gradient: only its last occurrence counts. Assignment with "
            "`=` overwrites the earlier ones, and so does `+=` with fancy indexing (an array of "
            "ids), which writes each row only once. All the occurrences have to add up.",
        ),
        Mistake("repeated word lost", {_ADD: _BY_COLUMN.format("+=")}, _FANCY.format("column")),
        Mistake("repeated word lost", {_ADD: _BY_ROW}, _FANCY.format("row")),
        Mistake(
            "repeated word lost",
            {_ADD: _BY_COLUMN.format("=")},
            "A repeated word loses its gradient: each occurrence overwrites the one before, as "
            "assignment with `=` does. All the occurrences have to add up.",
        ),
        Mistake("wrong reshape order", {"contexts.ravel()": "contexts.T.ravel()"}, _ORDER),
        Mistake("wrong reshape order", {"(B * C, D)": '(B * C, D, order="F")'}, _ORDER),
        Mistake(
            "wrong reshape order",
            {"d_input.reshape": "d_input.reshape(B, D, C).swapaxes(1, 2).reshape"},
            _ORDER,
        ),
        Mistake(
            "wrong reshape order",
            {"d_input.reshape": "np.vstack(np.hsplit(d_input, C)).reshape"},
            _ORDER,
        ),
        Mistake(
            "first piece for every word",
            {"d_input.reshape": "np.tile(d_input[:, :D], C).reshape"},
            "Every word of a context gets the first D columns of `d_input`. Each position has "
            "its own D columns, where its vector stood in x.",
        ),
        _averaged("np.bincount(ids, minlength=len(d_E)).clip(1)[:, None]", "a word's occurrences"),
        _averaged("B", "the examples"),
        _averaged("C", "the positions of the context"),
        _averaged("(B * C)", "the examples and the positions"),
        Mistake(
            "rows missing",
            {"(vocab_size, D)": "(ids.max() + 1, D)"},
            "Your table ends at the largest id that occurs. It needs the shape of E, with a row "
            "of zeros for each word that is in no context.",
        ),
    ],
)
def embedding_gradient(contexts: Array, d_input: Array, vocab_size: int) -> Array:
    B, C = contexts.shape
    D = d_input.shape[1] // C
    ids = contexts.ravel()
    pieces = d_input.reshape(B * C, D)  # a row for each of those ids
    d_E = np.zeros((vocab_size, D))
    np.add.at(d_E, ids, pieces)
    return d_E
