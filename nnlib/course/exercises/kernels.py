"""Lesson 13: kernels, as Python functions of one thread."""

import numpy as np

from ...network import Array
from ..checker import Mistake, Prediction
from ..kernel_checker import Case, kernel_exercise
from ..simulator import atomic_add

# Ids, D and V. Words repeat in rows and columns, and no size fills its last block of threads.
_LOOKUPS = [
    ([[2, 5], [0, 5], [2, 2]], 5, 7),
    ([[3, 1, 3], [1, 1, 0], [3, 0, 6], [8, 4, 3], [0, 0, 1]], 2, 9),
    ([[4, 0, 4, 5, 1]], 7, 6),
]


def _gather_cases() -> list[Case]:
    rng, cases = np.random.default_rng(13), []
    for ids, D, V in _LOOKUPS:
        x = rng.normal(size=(len(ids), len(ids[0]) * D))
        cases.append(Case(x.size, (np.array(ids), rng.normal(size=(V, D)), x)))
    return cases


def _scatter_cases() -> list[Case]:
    return [Case(threads, (ids, d_x, d_E)) for threads, (ids, d_E, d_x) in _gather_cases()]


def _dense_cases() -> list[Case]:
    rng = np.random.default_rng(13)
    return [
        Case(B * n, tuple(rng.normal(size=shape) for shape in ((B, k), (n, k), (B, n))))
        for B, k, n in ((3, 4, 7), (5, 7, 2), (2, 3, 9))
    ]


def _text_cases() -> list[Case]:
    texts = [[4, 7, 2, 0, 4, 9, 4, 3, 8, 0], [5, 3, 0, 6, 6], [2]]
    return [Case(len(ids), (np.array(ids), np.full(len(ids), 99))) for ids in texts]


def _bad_guards(array: str) -> list[Mistake]:
    guard = f"i < {array}.size"
    return [
        Mistake("missing guard", {guard: "True"}, ""),
        Mistake("guard off by one", {guard: f"i <= {array}.size"}, ""),
        Mistake("cells missed", {guard: f"i < {array}.size - 1"}, ""),
    ]


def _wrong_split(width: str, height: str, matrix: str) -> list[Mistake]:
    split = f"i // {width}, i % {width}"
    return [
        Mistake(
            "quotient and remainder swapped",
            {split: f"i % {width}, i // {width}"},
            "The row and the column are swapped. In row-major order, the quotient of `i` by the "
            "width counts the whole rows before it, and the remainder is its column.",
        ),
        Mistake(
            "divided by the height",
            {split: f"i // {height}, i % {height}"},
            f"You split `i` by the number of rows of `{matrix}`. A row is used up after as many "
            "threads as there are columns, so the width is what counts.",
        ),
    ]


_PIECES = [
    Mistake(
        "vectors interleaved",
        {"column // D, column % D": "column % contexts.shape[1], column // contexts.shape[1]"},
        "The words' vectors are interleaved: the word changes with every column. They lie side by "
        "side, so the first D columns all belong to the first word.",
    ),
    Mistake(
        "position for id",
        {"contexts[b, c]": "c"},
        "You take the word's position in its context as the row of the table. The row is the "
        "word's id, which has to be read from `contexts` first.",
    ),
]
_STALE = (
    "You add to what `{}` held before. The output is not cleared for you: it holds whatever the "
    "last step left there, and has to be overwritten."
)


@kernel_exercise(
    cases=_gather_cases,
    hints=[
        "Start with the guard. Then find the thread's row and column of `x`, as in `bias_relu`.",
        "The column is c × D + d, with D the width of `E`. Split it with `//` and `%` once more.",
        "With b, c and d in hand, what is left is the innermost line of the triple loop.",
    ],
    mistakes=[
        *_wrong_split("x.shape[1]", "x.shape[0]", "x"),
        *_PIECES,
        Mistake("old contents kept", {"x[b, column] =": "x[b, column] +="}, _STALE.format("x")),
        Mistake(
            "offset missing",
            {"x[b, column]": "x[b, d]"},
            "Every word of a context lands in the first D columns of `x`. The word at position c "
            "has its own D columns, which start at c × D.",
        ),
    ],
    examples=[*_bad_guards("x"), Mistake("float index", {"column // D": "column / D"}, "")],
)
def gather_kernel(i: int, contexts: Array, E: Array, x: Array) -> None:
    if i < x.size:
        D = E.shape[1]
        b, column = i // x.shape[1], i % x.shape[1]
        c, d = column // D, column % D
        x[b, column] = E[contexts[b, c], d]


_FIRST = "    if i == 0:\n        before[i] = 0\n    elif"


@kernel_exercise(
    cases=_text_cases,
    hints=[
        "Which index does thread 0 read? What does NumPy make of that, and what would a card?",
        "The first token has no token before it in `ids`. Give thread 0 a branch of its own.",
    ],
    planted=Mistake("negative index", {_FIRST: "    if"}, ""),
    mistakes=[
        Mistake(
            "first cell left out",
            {"before[i] = 0": "pass"},
            "Thread 0 now stays in bounds, but does nothing. Its cell keeps whatever was in "
            "memory, and should hold the id of `<s>`.",
        ),
        Mistake(
            "wrapped around",
            {"before[i] = 0": "before[i] = ids[ids.size - 1]"},
            "Thread 0 wraps around to the last token, as NumPy did. That is right only by luck, "
            "when the text ends in `</s>`. Before the first token comes `<s>`, whatever the text.",
        ),
        Mistake(
            "index clamped",
            {"before[i] = 0": "before[i] = ids[0]"},
            "Thread 0 now reads the first token itself, which would show the model its own "
            "target. Before the first token comes `<s>`.",
        ),
    ],
    examples=_bad_guards("ids"),
)
def previous_word(i: int, ids: Array, before: Array) -> None:
    """before[t] is the id before ids[t]. The first token has <s>, whose id is 0, before it."""
    if i == 0:
        before[i] = 0
    elif i < ids.size:
        before[i] = ids[i - 1]


time_factor = Prediction(
    "time_factor",
    8,
    why="The threads go from 16,777,216 to 134,217,728, and the card takes them 16,384 at a time: "
    "1,024 turns, and then 8,192. The time grows as n³, just as the loop's does.",
    wrong={
        1: "That is what the notes claim, and it would hold if every thread had a core to itself. "
        "Count the threads, and compare them with the number that can run at once.",
        2: "All three sizes double, and there is a thread for each combination of b, c and d.",
        4: "That counts two of the sizes. `x` has B rows of C × D numbers, and all three double.",
    },
    hints=[
        "How many threads are launched at each size?",
        "Those that find no free core wait. How many turns of 16,384 threads does each size take?",
    ],
    tolerance=0.01,
)


@kernel_exercise(
    cases=_dense_cases,
    hints=[
        "Start with the guard, and split `i` into a row b and a column j of `z`.",
        "One loop stays inside the thread: the sum over k, along row b of `x` and row j of `W`.",
        "Add up in a variable that starts at 0.0, and write it to `z` once at the end.",
    ],
    mistakes=[
        *_wrong_split("z.shape[1]", "z.shape[0]", "z"),
        Mistake("old contents kept", {"total = 0.0": "total = z[b, j]"}, _STALE.format("z")),
        Mistake(
            "transpose missing",
            {"W[j, k]": "W[k, j]"},
            "You go down a column of `W`, which gives x W and not x Wᵀ. A unit's weights are a row "
            "of `W`, so the transpose is only a matter of the order of the two indices.",
        ),
        Mistake(
            "last term only",
            {"total +=": "total ="},
            "Each product overwrites the one before, so only the last term of the sum is left.",
        ),
        Mistake(
            "sum over the wrong size",
            {"range(x.shape[1])": "range(z.shape[1])"},
            "Your sum has a term for each output unit. It runs over the inputs: the size that `x` "
            "and `W` share.",
        ),
        Mistake(
            "sum over the wrong size",
            {"range(x.shape[1])": "range(x.shape[0])"},
            "Your sum has a term for each example. It runs over the inputs: the size that `x` and "
            "`W` share.",
        ),
    ],
    examples=_bad_guards("z"),
)
def dense_kernel(i: int, x: Array, W: Array, z: Array) -> None:
    if i < z.size:
        b, j = i // z.shape[1], i % z.shape[1]
        total = 0.0
        for k in range(x.shape[1]):
            total += x[b, k] * W[j, k]
        z[b, j] = total


_ATOMIC = "atomic_add(d_E, (word, d), d_x[b, column])"


@kernel_exercise(
    cases=_scatter_cases,
    hints=[
        "The guard and the indices are those of your gather, with `d_x` for `x` and `d_E` for `E`.",
        "The number now goes the other way, and two threads may have the same word.",
        "The index of a matrix is a pair, in brackets: `atomic_add(matrix, (row, column), value)`.",
    ],
    mistakes=[
        *_wrong_split("d_x.shape[1]", "d_x.shape[0]", "d_x"),
        *_PIECES,
        Mistake(
            "add not atomic",
            {_ATOMIC: "d_E[word, d] += d_x[b, column]"},
            "A repeated word loses part of its gradient. `+=` is a read and then a write, so "
            "threads with the same word read the same old value and overwrite each other's sums. "
            "The addition has to be atomic.",
        ),
        Mistake(
            "overwritten",
            {_ATOMIC: "d_E[word, d] = d_x[b, column]"},
            "A repeated word loses its gradient, because `=` keeps only one thread's number and "
            "drops what `d_E` held. All of them have to add up, and atomically.",
        ),
        Mistake(
            "offset missing",
            {"d_x[b, column]": "d_x[b, d]"},
            "Every word of a context gets the first D columns of `d_x`. The word at position c has "
            "its own D columns, which start at c × D.",
        ),
    ],
    examples=_bad_guards("d_x"),
)
def scatter_kernel(i: int, contexts: Array, d_x: Array, d_E: Array) -> None:
    if i < d_x.size:
        D = d_E.shape[1]
        b, column = i // d_x.shape[1], i % d_x.shape[1]
        c, d = column // D, column % D
        word = contexts[b, c]
        atomic_add(d_E, (word, d), d_x[b, column])
