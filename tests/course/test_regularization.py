"""Lesson 03's exercises, answered as learners answer them."""

import numpy as np
import pytest

from nnlib import network
from nnlib.course import exercise


def adding(term, layers=slice(None)):
    return lambda thetas, lam, m: sum(term(W) for W in thetas[layers]) * lam / 2 / m


def squares(W):
    return np.square(W[:, 1:]).sum()


def bias_set_to(value, copy):
    def term(W):
        W = W.copy() if copy else W
        W[:, 0] = value
        return (W * W).sum()

    return adding(term)


def squared_in_place(W):
    view = W[:, 1:]
    view **= 2
    return view.sum()


def two_matrices(thetas, lam, m):
    W1, W2 = thetas
    return lam * (squares(W1) + squares(W2)) / (2 * m)


@pytest.mark.parametrize(
    "answer",
    [
        network.regularizer,
        bias_set_to(0, copy=True),
        adding(lambda W: np.linalg.norm(W[:, 1:].astype("f")) ** 2),
        adding(lambda W: sum(w * w for row in W.tolist() for w in row[1:])),
    ],
)
def test_right_regularizers(answer):
    assert exercise("regularizer").check(answer).passed
    assert exercise("penalty_by_loops").check(answer).passed


@pytest.mark.parametrize(
    ("answer", "causes"),
    [
        (adding(lambda W: np.vdot(W, W)), {"bias penalized"}),
        (adding(lambda W: squares(W.T)), {"row skipped for column"}),
        (adding(lambda W: np.sum(W[:][1:] ** 2)), {"row skipped for column"}),
        (adding(lambda W: squares(W[1:])), {"row skipped too"}),
        (adding(lambda W: squares(W[:, 1:])), {"two columns skipped"}),
        (adding(lambda W: squares(W[:, ::-1])), {"last column skipped"}),
        (adding(lambda W: np.vdot(W, W) - W[:, 1] @ W[:, 1]), {"column 1 skipped"}),
        (adding(lambda W: np.vdot(W, W) - W[0, 0] ** 2), {"one entry skipped"}),
        (lambda t, lam, m: lam / 2 / m * sum(network.unroll(t)[1:] ** 2), {"one entry skipped"}),
        (bias_set_to(1, copy=True), {"bias column set to ones"}),
        (bias_set_to(1, copy=False), {"bias column set to ones", "argument changed"}),
        (bias_set_to(0, copy=False), {"argument changed"}),
        (adding(squared_in_place), {"argument changed"}),
        (adding(squares, slice(1, None)), {"first layer left out"}),
        (adding(squares, slice(-1)), {"last layer left out"}),
        (two_matrices, {"depth fixed"}),
        (lambda t, lam, m: two_matrices([t[0], t[1]], lam, m), {"depth fixed"}),
        (lambda t, lam, m: lam / m * sum(map(squares, t)), {"factor 2 missing"}),
        (lambda t, lam, m: lam / 2 * sum(map(squares, t)), {"not divided by m"}),
        (lambda t, lam, m: lam / 2 * m * sum(map(squares, t)), {"multiplied by m"}),
        (adding(lambda W: W[:, 1:].sum()), {"not squared"}),
        (adding(lambda W: W[:, 1:].sum() ** 2), {"sum squared"}),
        (adding(lambda W: 2 * np.vdot(W, W)), {"bias penalized", "factor 2 missing"}),
        (adding(lambda W: W[1:].sum()), {"row skipped for column", "not squared"}),
        (adding(lambda W: np.sum(W[:, 1:] ** 4)), set()),
    ],
)
def test_wrong_regularizers(answer, causes):
    verdict = exercise("regularizer").check(answer)
    assert (verdict.status, set(verdict.causes)) == ("failed", causes), verdict


def test_the_full_cost_has_the_reference_values():
    def sines(rows, columns):
        return np.sin(1 + np.arange(rows * columns)).reshape((rows, columns), order="F") / 10

    cost = exercise("full_cost").reference.function
    problem = [sines(5, 4), sines(3, 6)], sines(5, 3), np.eye(3)[[1, 2, 0, 1, 2]]
    assert cost(*problem, 0) == pytest.approx(2.1009505699, abs=1e-10)
    assert cost(*problem, 3) == pytest.approx(2.1463598150, abs=1e-10)


@pytest.mark.parametrize(
    ("penalty", "causes"),
    [
        (adding(squares), set()),
        (lambda t, lam, m: 0, {"penalty missing"}),
        (lambda t, lam, m: adding(squares)(t, m, lam), {"arguments swapped"}),
        (adding(lambda W: -squares(W)), {"penalty subtracted"}),
        (adding(lambda W: 2 * np.vdot(W, W)), {"bias penalized", "factor 2 missing"}),
    ],
)
def test_full_costs(penalty, causes):
    verdict = exercise("full_cost").check(
        lambda t, X, Y, lam: network.cost(t, X, Y, 0) + penalty(t, lam, len(Y))
    )
    assert (verdict.passed, set(verdict.causes)) == (not causes, causes)


def test_a_full_cost_with_the_labels_first():
    def full_cost(t, X, Y, lam):
        return network.cross_entropy(Y, network.hypothesis(t, X)) + adding(squares)(t, lam, len(Y))

    assert exercise("full_cost").check(full_cost).causes == ("outputs and labels swapped",)


def test_each_answer_by_hand_is_what_that_mistake_gives():
    thetas = [np.array([[5, 1, -2], [-4, 0, 3]]), np.array([[5, 1, 0]])]
    prediction, code = exercise("penalty_by_hand"), exercise("regularizer")
    assert prediction.check(network.regularizer(thetas, 2, 5)).passed
    wrong = dict(code.wrong_answers())
    for cause, words in [
        ("bias penalized", "bias column too"),
        ("row skipped for column", "row instead"),
        ("row skipped too", "row as well"),
        ("first layer left out", "first layer"),
        ("last layer left out", "last layer"),
        ("factor 2 missing", "factor 2"),
        ("not squared", "without squaring"),
    ]:
        assert words in prediction.check(wrong[cause](thetas, 2, 5)).text, cause
