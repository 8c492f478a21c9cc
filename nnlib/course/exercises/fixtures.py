"""Small networks on which a wrong answer cannot be right by luck."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...network import Array


class Problem(NamedTuple):
    thetas: list[Array]
    X: Array
    Y: Array
    lam: float


# (sizes, m, λ). Depth varies, and no two sizes in a row are equal, except in the last: there,
# mistakes that would crash on a shape give numbers instead, which say more.
SHAPES = [
    ([3, 5, 4], 7, 1.3),
    ([4, 6, 3, 5], 9, 0.7),
    ([2, 4, 1], 6, 2.5),
    ([5, 3], 8, 1.9),
    ([4, 4, 4], 4, 0.9),
]


def problems() -> list[Problem]:
    rng = np.random.default_rng(2)
    result = []
    for sizes, m, lam in SHAPES:
        thetas = [rng.normal(0, 0.6, (n_out, n_in + 1)) for n_in, n_out in pairwise(sizes)]
        for Theta in thetas:
            Theta[:, 0] = rng.uniform(1, 1.6, len(Theta)) * rng.choice([-1, 1], len(Theta))
        classes = max(sizes[-1], 2)
        Y = np.eye(classes)[rng.permutation(m) % classes, -sizes[-1] :]
        result.append(Problem(thetas, rng.normal(size=(m, sizes[0])), Y, lam))
    return result
