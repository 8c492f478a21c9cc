"""Lesson 08: its exercises, the learner's own functions at work, and the live training."""

import math
import time
from itertools import islice
from pathlib import Path

import nbformat
import numpy as np
import pytest

from nnlib import network
from nnlib.course import authoring, exercise
from nnlib.course.digits import load_digits
from nnlib.course.own_functions import NAMES, own_functions, stand_in
from nnlib.course.widgets import digits as widgets


def descent(sign=-1, scale=lambda rate, X: rate, in_place=False):
    def answer(objective, thetas, X, Y, lam, rate, steps):
        current = thetas if in_place else [T.copy() for T in thetas]
        for _ in range(steps):
            for l, D in enumerate(objective(current, X, Y, lam)[1]):
                current[l] += sign * scale(rate, X) * D
        return current

    return answer


def counted(H, labels):
    return sum(list(row).index(max(row)) == label for row, label in zip(H, labels, strict=True))


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("architecture", lambda X, y, w, d: (len(X[0]), *(w for _ in range(d)), len(set(y)))),
        ("descend", descent()),
        ("share_right", lambda H, y: counted(H, y) / len(y)),
        ("share_right", lambda H, y: np.float32(H.argmax(-1) == y).mean()),
    ],
)
def test_right_answers_pass(name, answer):
    assert exercise(name).check(answer).passed


@pytest.mark.parametrize(
    ("name", "causes", "answer"),
    [
        ("architecture", "class 0 forgotten", lambda X, y, w, d: [len(X.T), *[w] * d, max(y)]),
        ("architecture", "bias counted", lambda X, y, w, d: [len(X.T) + 1, *[w] * d, max(y) + 1]),
        ("architecture", "depth ignored", lambda X, y, w, d: [len(X.T), w, max(y) + 1]),
        (
            "architecture",
            "examples for features, an output per example",
            lambda X, y, w, d: [len(X), *[w] * d, y.size],
        ),
        ("descend", "uphill", descent(sign=1)),
        ("descend", "divided by m again", descent(scale=lambda rate, X: rate / len(X))),
        ("descend", "uphill, rate missing", descent(sign=1, scale=lambda rate, X: 1)),
        ("descend", "argument changed", descent(in_place=True)),
        ("share_right", "count", counted),
        ("share_right", "per cent", lambda H, y: counted(H, y) / len(y) * 100),
        ("share_right", "wrong axis", lambda H, y: (H.argmax(0) == y).mean()),
        ("share_right", "max for argmax", lambda H, y: (H.max(1) == y).mean()),
        ("share_right", "threshold", lambda H, y: (H[range(len(y)), y] > 0.5).mean()),
        ("share_right", "classes from 1, count", lambda H, y: counted(H, y - 1)),
    ],
)
def test_wrong_answers_get_their_causes(name, causes, answer):
    verdict = exercise(name).check(answer)
    assert set(verdict.causes) == set(causes.split(", ")), verdict


@pytest.fixture(scope="module")
def digits():
    return load_digits()


def test_the_planted_descent_fails_to_overfit_and_the_right_one_is_the_librarys(digits):
    X, Y = digits[0].X[:20], digits[0].Y[:20]
    start = network.initial_thetas([400, 25, 10], np.random.default_rng(0))
    arguments = (network.cost_and_gradients, start, X, Y, 0, 1.0, 200)
    planted = exercise("descend").reference.variant(exercise("descend").planted)
    assert network.cost(planted(*arguments), X, Y, 0) > network.cost(start, X, Y, 0)
    J, _ = next(islice(network.gradient_descent(start, X, Y, 0, 1.0), 200, None))
    assert network.cost(stand_in("descend")(*arguments), X, Y, 0) == pytest.approx(J)
    assert J < 0.1


def test_it_says_whose_each_function_is(capsys):
    saved = {"unroll": lambda thetas: [x for Theta in thetas for x in Theta.T.flat]}
    pasted = {
        "hypothesis": lambda thetas, X: network.hypothesis(thetas, X),
        "regularizer": lambda thetas, lam, m: 2 * network.regularizer(thetas, lam, m),
        "roll": network.roll,
    }
    mine = own_functions(saved, pasted)
    printed = capsys.readouterr().out
    assert set(mine.yours) == {"unroll", "hypothesis"}
    assert "Using your saved unroll." in printed
    assert "Using your pasted hypothesis." in printed
    assert "The pasted regularizer: not right yet." in printed
    for name in set(NAMES) - set(mine.yours):
        assert f"\nUsing the library's {name}:" in f"\n{printed}"
        assert getattr(mine, name) is getattr(network, name)
    assert mine.unroll([np.ones((2, 3))]).shape == (6,)


def test_a_function_that_fails_on_digits_is_left_out(capsys):
    def hypothesis(thetas, X):
        return network.hypothesis(thetas, X[:, :100])

    assert not own_functions({"hypothesis": hypothesis}, {}).yours
    assert "on a 400-25-10 network yours raises" in capsys.readouterr().out


def backprop_by_example(thetas, X, Y, lam):
    each = [network.backprop(thetas, X[[i]], Y[[i]], lam / len(X)) for i in range(len(X))]
    return [sum(parts) / len(X) for parts in zip(*each, strict=True)]


def test_slow_functions_sit_out_the_long_runs(capsys, monkeypatch):
    def regularizer(thetas, lam, m):
        time.sleep(1)
        return network.regularizer(thetas, lam, m)

    assert not own_functions({"regularizer": regularizer}, {}).yours
    assert "library's regularizer: yours is right, but" in capsys.readouterr().out
    monkeypatch.setattr("nnlib.course.own_functions.PASSES_AT_MOST", math.inf)
    mine = own_functions({"backprop": backprop_by_example, "hypothesis": network.hypothesis}, {})
    assert set(mine.yours) == {"backprop", "hypothesis"}
    assert set(mine.quick().yours) == {"hypothesis"}
    assert "Using the library's backprop for the long runs" in capsys.readouterr().out


def test_the_lessons_objective_survives_a_plain_cross_entropy(digits):
    def cross_entropy(H, Y):
        pairs = zip(H.flat, Y.flat, strict=True)
        return -sum(y * math.log(h) + (1 - y) * math.log(1 - h) for h, y in pairs) / len(Y)

    lesson = nbformat.read(Path(__file__).parents[2] / "lessons" / "08-digits.ipynb", 4)
    namespace = {"np": np, "mine": own_functions({}, {"cross_entropy": cross_entropy})}
    assert "cross_entropy" in namespace["mine"].yours
    exec(next(c.source for c in lesson.cells if "def objective_from" in c.source), namespace)
    X, Y = digits[0].X[:20], digits[0].Y[:20]
    saturated = [1000 * Theta for Theta in namespace["initialize"]([400, 25, 10])]
    with pytest.raises(ValueError, match="math domain|positive"):
        cross_entropy(network.hypothesis(saturated, X), Y)
    assert np.isfinite(namespace["objective"](saturated, X, Y, 0)[0])


def test_live_training_runs_on_the_given_objective_and_shows_its_mistakes(digits):
    train, valid, _ = digits
    seen = []

    def objective(thetas, X, Y, lam):
        seen.append(thetas)
        return network.cost_and_gradients(thetas, X, Y, lam)

    widget = widgets.live_training(train, valid, objective=objective)
    while len(seen) <= 50:
        widget.advance()
    wrong = np.sum(network.predict(seen[-1], valid.X) != valid.labels)
    assert wrong < 250
    assert f"Step {len(seen) - 1} of" in widget.text
    assert f"{wrong} of the 1000 validation images" in widget.text
    assert authoring.drive(widget)["idle_controls"] == []


def test_digits_are_drawn_with_their_greys(digits):
    drawn = widgets.show_digits(digits[0]).figure.axes[0].images[0].get_array()
    assert np.corrcoef(drawn[1:21, 1:21, 0].ravel(), digits[0].X[0])[0, 1] < -0.999
