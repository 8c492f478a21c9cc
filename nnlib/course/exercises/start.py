"""Lesson 00: two small exercises on which to try the checker."""

import numpy as np

from ...network import Array
from ..checker import Mistake, Prediction, code_exercise

difference_shape = Prediction(
    "difference_shape",
    (4, 4),
    "NumPy reads `(4,)` as the row `(1, 4)`, then repeats the row downwards and the column "
    "across. You get all 16 differences and no error, so look at shapes before you trust a result.",
    wrong={
        (4, 1): "That takes `flat` for a column. Broadcasting lines shapes up from the right, so "
        "the 4 of `(4,)` meets the 1 of `(4, 1)`.",
        (4,): "The result has as many axes as the operand with the most, and `column` has two. "
        "Pad `(4,)` with a 1 on the left, then compare the shapes axis by axis.",
        (1, 4): "`flat` is indeed read as `(1, 4)`. But `column` has 4 rows, and an axis of "
        "length 1 is repeated to match the other operand.",
    },
    hints=[
        "Write one shape under the other, lined up on the right, and pad the shorter with a 1.",
        "`(4, 1)` against `(1, 4)`: in each position, a 1 stretches to the other length.",
    ],
)


def _tables() -> list[tuple[Array]]:
    rng = np.random.default_rng(0)
    return [(rng.normal(2, 1, shape),) for shape in [(5, 3), (2, 6), (4, 4)]]


_ROW_MEANS = (
    "You subtract the mean of each row. `axis` names the axis that is averaged away: axis 1 runs "
    "across the features of one example, and here the mean is over the examples."
)


@code_exercise(
    cases=_tables,
    hints=[
        "You need one mean per column: an array of shape `(n,)`.",
        "`X.mean(axis=0)` averages the rows away and leaves one number per column.",
        "Subtract that from `X`. Broadcasting repeats it for every row.",
    ],
    mistakes=[
        Mistake(
            "one mean for everything",
            {"axis=0": ""},
            "You subtract one number, the mean of the whole matrix. Without an `axis`, `mean` "
            "averages every entry, but each column needs its own mean.",
        ),
        Mistake("wrong axis", {"axis=0": "axis=1"}, _ROW_MEANS),
        Mistake("wrong axis", {"axis=0": "axis=1, keepdims=True"}, _ROW_MEANS),
        Mistake(
            "sum for mean",
            {"X.mean": "X.sum"},
            "You subtract a sum. A mean is that sum divided by the number of entries in it.",
        ),
        Mistake(
            "sign",
            {"X - means": "means - X"},
            "The sign is reversed: you subtract the data from the mean. An entry above the mean "
            "should come out positive.",
        ),
        Mistake(
            "nothing subtracted",
            {"X - means": "means"},
            "You return the means themselves. They still have to be subtracted from `X`.",
        ),
    ],
)
def center_columns(X: Array) -> Array:
    means = X.mean(axis=0)  # (n,), repeated for each row by broadcasting
    return X - means
