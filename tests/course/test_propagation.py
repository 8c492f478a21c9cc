"""Lesson 01's exercises, answered as learners answer them."""

import numpy as np
import pytest

from nnlib import network
from nnlib.course import exercise
from nnlib.course.widgets.propagation import hidden_layer_explorer, unit_explorer


def g(z):
    return 1 / (1 + np.exp(-z))


def ones_first(a):
    return np.hstack([np.ones((a.shape[0], 1)), a])


def ones_last(a):
    return np.c_[a, np.ones(len(a))]


def repeat(step):
    def answer(thetas, X):
        for W in thetas:
            X = step(W, X)
        return X

    return answer


RIGHT_STEPS = [
    lambda W, a: g(a.dot(W[:, 1:].T) + W[:, 0]),
    lambda W, a: g(W @ ones_first(a).T).T.astype(np.float32),
    lambda W, a: [[g(w[0] + sum(w[1:] * x)) for w in W] for x in a],
]
WRONG_STEPS = [
    (lambda W, a: g(ones_last(a).dot(W.T)), {"bias unit last"}),
    (lambda W, a: g(a @ W[:, :-1].T + W[:, -1]), {"bias unit last"}),
    (lambda W, a: g(a @ W[:, 1:].T), {"bias missing"}),
    (lambda W, a: g(a @ W.T), {"bias missing"}),
    (lambda W, a: g(a.dot(W.T)), {"bias missing"}),
    (lambda W, a: g(ones_first(a) @ W), {"transpose missing"}),
    (lambda W, a: g(ones_first(a).dot(W)), {"transpose missing"}),
    (lambda W, a: g(W @ ones_first(a)), {"product in the wrong order"}),
    (lambda W, a: g(ones_first(a) * W.T), {"element-wise product"}),
    (lambda W, a: ones_first(a) @ W.T, {"sigmoid missing"}),
    (lambda W, a: 1 / (1 + np.exp(ones_first(a) @ W.T)), {"sigmoid mirrored"}),
    (lambda W, a: ones_last(a) @ W.T, {"bias unit last", "sigmoid missing"}),
]


@pytest.mark.parametrize("step", RIGHT_STEPS)
def test_right_steps_pass_alone_and_repeated(step):
    assert exercise("one_layer").check(step).passed
    assert exercise("hypothesis").check(repeat(step)).passed


@pytest.mark.parametrize(("step", "causes"), WRONG_STEPS)
def test_wrong_steps_are_named_alone_and_repeated(step, causes):
    assert set(exercise("one_layer").check(step).causes) == causes
    assert set(exercise("hypothesis").check(repeat(step)).causes) == causes


def unpacked(thetas, X):
    W1, W2 = thetas
    return g(ones_first(g(ones_first(X) @ W1.T)) @ W2.T)


def in_columns(thetas, X):
    a = X.T
    for W in thetas:
        a = g(W @ np.vstack([np.ones(a.shape[1]), a]))
    return a


def bias_before_sigmoid(thetas, X):
    a = ones_first(X)
    for W in thetas:
        a = g(ones_first(a @ W.T))
    return a[:, 1:]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (unpacked, "depth fixed"),
        (lambda t, X: unpacked([t[0], t[1]], X), "depth fixed"),
        (in_columns, "result transposed"),
        (bias_before_sigmoid, "bias unit through the sigmoid"),
        (lambda t, X: repeat(lambda W, a: g(a @ W.T))(t, ones_first(X)), "hidden bias missing"),
        (lambda t, X: g(repeat(lambda W, a: ones_first(a) @ W.T)(t, X)), "hidden sigmoid missing"),
        (lambda t, X: network.forward(t, X)[0][-1], "output sigmoid missing"),
        (
            lambda t, X: repeat(lambda W, a: ones_first(g(a @ W.T)))(t, ones_first(X)),
            "bias unit in the result",
        ),
    ],
)
def test_mistakes_of_the_whole_network(answer, cause):
    assert exercise("hypothesis").check(answer).causes == (cause,)


def test_the_library_agrees():
    assert exercise("hypothesis").check(network.hypothesis).passed
    thetas = network.initial_thetas([400, 25, 10], np.random.default_rng(0))
    assert exercise("weights_in_network").check(sum(Theta.size for Theta in thetas)).passed


@pytest.mark.parametrize("weights", [[-3, 6, -6], [[-5, 50, -99]], [-1, 2, -2], [-10, 20, 20]])
def test_xor_weights_pass_exactly_when_the_network_computes_xor(weights):
    thetas = [np.array([[-10, 20, 20], [-30, 20, 20]]), np.reshape(weights, (1, 3))]
    h = network.hypothesis(thetas, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))[:, 0]
    works = np.abs(h - [0, 1, 1, 0]).max() < 0.1
    assert exercise("xor_output_weights").check(lambda: weights).passed == works


def test_the_widgets_show_what_the_lesson_says():
    unit = unit_explorer()
    unit.controls["gate"].value, unit.controls["bias"].value = "OR", -10
    assert "4 of the 4" in unit.text
    unit.controls["gate"].value = "XOR"
    assert "3 of the 4" in unit.text
    hidden = hidden_layer_explorer()
    assert "4 of the 4" in hidden.text
    hidden.controls["bias"].value = -10
    assert "2 of the 4" in hidden.text
