"""Lesson 05's checks, on answers written the way learners write them."""

import numpy as np
import pytest

from nnlib import network
from nnlib.course import exercise
from nnlib.course.exercises.fixtures import problems
from nnlib.course.widgets.unrolling import unroll_tracer


@pytest.mark.parametrize(
    ("answer", "causes"),
    [
        (network.unroll, None),
        (lambda ts: [w for T in ts for column in T.T for w in column], None),
        (lambda ts: np.hstack([T.T.ravel() for T in ts]).astype(np.float32), None),
        (lambda ts: np.hstack([T.ravel() for T in ts]), {"row-major"}),
        (lambda ts: np.hstack([T.T.ravel() for T in reversed(ts)]), {"layers swapped"}),
        (lambda ts: np.hstack([T.ravel() for T in reversed(ts)]), {"row-major", "layers swapped"}),
        (lambda ts: np.vstack([T.T.reshape(-1, 1) for T in ts]), {"not flat"}),
        (lambda ts: np.vstack([T.reshape(-1, 1) for T in ts]), {"not flat", "row-major"}),
        (lambda ts: [T.T.ravel() for T in ts], {"not flat"}),
        (lambda ts: np.hstack([T.T[1:].ravel() for T in ts]), {"bias column forgotten"}),
        (lambda ts: np.r_[ts[0].T.ravel(), ts[1].T.ravel()], {"layer left out"}),
        (lambda ts: np.sort(network.unroll(ts)), set()),
    ],
)
def test_unroll(answer, causes):
    verdict = exercise("unroll").check(answer)
    assert (None if verdict.passed else set(verdict.causes)) == causes


def rolling(shape=lambda v, r, c: v.reshape(c, r).T, bias=1, move=lambda at, n: at + n):
    def roll(vector, sizes):
        at, result = 0, []
        for n_in, n_out in zip(sizes, sizes[1:], strict=False):
            n = n_out * (n_in + bias)
            result += [shape(vector[at:][:n], n_out, n_in + bias)]
            at = move(at, n)
        return result

    return roll


def by_rows(v, r, c):
    return v.reshape(r, c)


@pytest.mark.parametrize(
    ("answer", "causes"),
    [
        (network.roll, None),
        (rolling(), None),
        (rolling(by_rows), {"row-major"}),
        (rolling(lambda v, r, c: v.reshape(c, r)), {"shapes transposed"}),
        (rolling(lambda v, r, c: v.reshape(r, c).T), {"shapes transposed"}),
        (rolling(bias=0), {"bias column forgotten"}),
        (rolling(move=lambda at, n: at), {"offset not advanced"}),
        (rolling(move=lambda at, n: n), {"offset not accumulated"}),
        (rolling(move=lambda at, n: at + n + 1), {"offset off by one"}),
        (rolling(by_rows, bias=0), {"row-major", "bias column forgotten"}),
        (rolling(by_rows, move=lambda at, n: at), {"row-major", "offset not advanced"}),
        (lambda v, sizes: rolling()(v, sizes)[::-1], {"layers swapped"}),
    ],
)
def test_roll(answer, causes):
    verdict = exercise("roll").check(answer)
    assert (None if verdict.passed else set(verdict.causes)) == causes


def test_the_flat_objective_returns_the_slope_of_its_own_cost():
    thetas, *data = problems()[1]
    vector, sizes = network.unroll(thetas), network.layer_sizes(thetas)
    f = exercise("flat_objective").reference.function
    gradient = f(vector, sizes, *data)[1]
    assert network.check_gradient(lambda v: f(v, sizes, *data)[0], vector, gradient) < 1e-8


def test_a_gradient_flattened_by_rows_is_named():
    def flat_objective(vector, sizes, X, Y, lam):
        J, Ds = network.cost_and_gradients(network.roll(vector, sizes), X, Y, lam)
        return [J, np.hstack([D.flatten() for D in Ds])]

    assert exercise("flat_objective").check(flat_objective).causes == ("row-major",)


def test_the_predicted_position_is_where_the_library_puts_the_weight():
    thetas = [np.zeros((25, 401)), np.zeros((10, 26))]
    thetas[1][3, 7] = 1
    assert exercise("unrolled_position").check(network.unroll(thetas).argmax()).passed


@pytest.mark.parametrize(
    ("write", "read", "home"), [("F", "F", 20), ("C", "C", 20), ("F", "C", 4), ("C", "F", 4)]
)
def test_the_tracer_brings_every_weight_home_only_if_the_orders_agree(write, read, home):
    widget = unroll_tracer()
    widget.controls["write"].value, widget.controls["read"].value = write, read
    assert f"{home} of 20" in widget.text
