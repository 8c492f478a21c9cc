"""Lesson 00's exercises, answered as the lesson tells the learner to."""

import numpy as np
import pytest

from nnlib.course import exercise
from nnlib.course.widgets.start import slope_explorer


def test_the_predicted_shape_is_numpys():
    assert exercise("difference_shape").check((np.ones((4, 1)) - np.ones(4)).shape).passed


def in_place(X):
    X -= X.mean(0)
    return X


@pytest.mark.parametrize(
    ("answer", "causes"),
    [
        (lambda X: np.array([c - sum(c) / len(c) for c in X.T]).T, ()),
        (lambda X: X - X.mean(), ("one mean for everything",)),
        (lambda X: X - X.mean(axis=1), ("wrong axis",)),
        (lambda X: (X.T - np.average(X, 1)).T, ("wrong axis",)),
        (lambda X: np.mean(X) - X, ("one mean for everything", "sign")),
        (in_place, ("argument changed",)),
    ],
)
def test_center_columns(answer, causes):
    verdict = exercise("center_columns").check(answer)
    assert (verdict.passed, verdict.causes) == (not causes, causes)


def test_the_best_slope_is_the_one_in_the_caption():
    widget, costs = slope_explorer(), {}
    for w in (1.4, 1.5, 1.6):
        widget.controls["w"].value = w
        costs[w] = float(widget.text.split()[-1].rstrip("."))
    assert min(costs, key=costs.get) == 1.5
