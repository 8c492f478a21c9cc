"""Lesson 03: the regularizer."""

import numpy as np

from ...network import Array
from ..checker import Mistake, code_exercise
from .fixtures import problems


@code_exercise(
    cases=lambda: [(p.thetas, p.lam, len(p.X)) for p in problems()],
    hints=[
        "Each matrix adds one number to the total. Which of its entries take part?",
        "`Theta[:, 1:]` is the matrix without its bias column.",
        "Add up `np.sum(Theta[:, 1:] ** 2)` over `thetas`, then multiply by `lam / (2 * m)`.",
    ],
    mistakes=[
        Mistake(
            "bias penalized",
            {"Theta[:, 1:]": "Theta"},
            "You penalize the bias column too. Column 0 of each matrix only shifts a unit's "
            "threshold and does not make it sensitive to its inputs, so the sum leaves it out.",
        ),
        Mistake(
            "factor 2 missing",
            {"(2 * m)": "(m)"},
            "The factor 2 is missing from the denominator. It is there to cancel the 2 that "
            "differentiating a square brings down.",
        ),
    ],
)
def regularizer(thetas: list[Array], lam: float, m: int) -> float:
    total = 0.0
    for Theta in thetas:
        total += np.sum(Theta[:, 1:] ** 2)  # column 0 is the bias
    return lam / (2 * m) * total
