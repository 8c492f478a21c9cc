"""What the checker says when no known mistake explains an answer."""

import numpy as np
import pytest

from nnlib import network
from nnlib.course import exercise
from nnlib.course.checker import Mistake, code_exercise
from nnlib.course.figures import Table

FIXED = "hypothesis cross_entropy regularizer sigmoid_gradient backprop "
FIXED += "unroll roll numerical_gradient random_weights"


@pytest.fixture
def doubling():
    @code_exercise(
        cases=lambda: [(np.arange(1.0, 22).reshape(7, 3),)],
        hints=["First.", "Second."],
        mistakes=[Mistake("halved", {"* 2": "/ 2"}, "You halve it.")],
    )
    def doubled(X: np.ndarray) -> np.ndarray:
        return X * 2

    return doubled


def in_place(X):
    X *= 2
    return X


def raises(X):
    return X[99]


@pytest.mark.parametrize(
    "answer, words",
    [
        (lambda X: 2 * X.T, "only the convention differs"),
        (lambda X: 2 * X.ravel(), "only their shape differs"),
        (lambda X: -2 * X, "sign is wrong"),
        (lambda X: 2 * X / 7, "divided by `X.shape[0]` (7)"),
        (lambda X: 2 * X + [1, 0, 0], "column 0 only"),
        (lambda X: X * np.nan, "NaN"),
        (lambda X: print(end=""), "no `return`"),
        (in_place, "changes the caller's `X`"),
        (raises, "`return X[99]`"),
        (np.ones(3), "the function itself"),
    ],
)
def test_a_difference_is_described_and_no_cause_is_guessed(doubling, answer, words):
    verdict = doubling.check(answer)
    assert verdict.status == "failed" and words in str(verdict)
    assert "halved" not in verdict.causes


def test_stubs_are_not_attempted(doubling):
    def passes(X):
        """Not yet."""

    def unimplemented(X):
        raise NotImplementedError

    for stub in (passes, unimplemented, lambda X: ..., lambda X: X * ..., ...):
        assert doubling.check(stub).status == "not attempted"


def test_hints_come_one_at_a_time_and_the_solution_is_plain(doubling):
    assert ["Second." in str(doubling.hint()) for _ in range(3)] == [False, True, True]
    assert str(doubling.solution()) == "def doubled(X):\n    return X * 2"


def test_a_learners_words_stay_text(doubling):
    def answer(X):
        raise ValueError("<script>")

    for shown in (doubling.check(answer), Table(["<script>"], [["<script>"]])):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script>" not in shown._repr_html_()


@pytest.mark.parametrize("name", FIXED.split())
def test_the_library_passes_its_own_exercises(name):
    assert exercise(name).check(getattr(network, name)).passed
