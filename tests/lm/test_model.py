import itertools

import numpy as np
import pytest

from nnlib import lm, network
from nnlib.lm import optimizer
from nnlib.lm.batches import BatchStream
from nnlib.lm.draws import Noise, dropout_keys, make_draws
from nnlib.lm.model import ACTIVATIONS
from nnlib.text import windows

WINDOWS = np.array([[0, 0, 3], [3, 3, 3], [2, 3, 0], [5, 1, 2], [2, 3, 6]])


@pytest.mark.parametrize(
    "activation, tied, dropout, samples",
    list(itertools.product(ACTIVATIONS, (True, False), (0, 0.3), (0, 4))),
)
def test_the_gradient_check_passes_for_every_option(activation, tied, dropout, samples):
    recipe = lm.Recipe(
        2,
        3,
        6,
        3 if tied else 4,
        activation,
        tied,
        batch=5,
        samples=samples,
        input_dropout=dropout,
        hidden_dropout=dropout,
    )
    rng, shapes = np.random.default_rng(0), recipe.shapes(7)
    theta = rng.normal(size=sum(int(np.prod(shape)) for shape in shapes.values()))
    keys = dropout_keys(0, np.arange(1))[0]
    draws = make_draws(recipe, keys, np.array([3, 1, 1, 4]), rng.normal(size=7))

    def loss_and_gradient(vector):
        pieces = np.split(vector, np.cumsum([np.prod(shape) for shape in shapes.values()])[:-1])
        weights = {n: piece.reshape(shapes[n]) for n, piece in zip(shapes, pieces, strict=True)}
        loss, d = lm.loss_and_gradients(weights, activation, WINDOWS, draws)
        return loss, np.concatenate([d[name].ravel() for name in shapes])

    gradient = loss_and_gradient(theta)[1]
    assert network.check_gradient(lambda v: loss_and_gradient(v)[0], theta, gradient, 1e-5) < 1e-8


def test_adamw_takes_the_papers_steps():
    recipe = lm.Recipe(1, 1, 1, 1, rate=0.1, warmup=2, decay=0.3)
    schedule, rng = optimizer.make_schedule(recipe, 5), np.random.default_rng(0)
    np.testing.assert_allclose(schedule[1:, optimizer.RATE], [0.05, 0.1, 0.075, 0.05, 0.025])
    w, m, v, expected, mean, square = np.ones(3), np.zeros(3), np.zeros(3), np.ones(3), 0, 0
    for t in range(1, 6):
        g, (rate, shrink, step, eps) = rng.normal(size=3) * [1, 1e-4, 1e-8], schedule[t, :4]
        optimizer.adamw(w, m, v, g, step, eps, shrink)
        mean, square = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g**2
        expected -= rate * (
            0.3 * expected + mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.99**t)) + 1e-8)
        )
    np.testing.assert_allclose(w, expected, 1e-12)


@pytest.mark.parametrize("then, now", [(1, 2), (3, 40), (100, 900), (990, 1000)])
@pytest.mark.parametrize("size, tolerance", [(1e-2, 1e-5), (1e-8, 0.03), (1e-13, 1e-5)])
def test_skipped_steps_are_made_up(then, now, size, tolerance):
    """Exactly where √v or ε dominates; the closed form is at its worst where they are equal."""
    schedule = optimizer.make_schedule(lm.PRESETS["large"], 1000)
    w, m, v = np.zeros(1), np.array([size]), np.array([size**2])
    _, fade1, fade2, c, eps = optimizer.coasting(schedule, then, now)
    at_once = [-c * size / (size + eps), size * fade1, size**2 * fade2]
    for _, shrink, step, eps in schedule[then + 1 : now + 1, :4]:
        optimizer.adamw(w, m, v, 0, step, eps, shrink)
    np.testing.assert_allclose(at_once, np.concatenate([w, m, v]), tolerance)


def test_negatives_come_as_often_as_the_correction_says():
    noise = Noise(np.array([1000, 0, 300, 16, 1]), 8)
    drawn = noise.draw(20_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / 20_000, np.exp(noise.log_expected), 0.1)


def test_dropout_drops_its_share_and_differently_at_each_step():
    recipe = lm.Recipe(4, 50, 200, 50, batch=100, input_dropout=0.1, hidden_dropout=0.4)
    first, second = (make_draws(recipe, k, None, None).masks for k in dropout_keys(0, np.arange(2)))
    np.testing.assert_allclose([np.mean(mask == 0) for mask in first], [0.1, 0.4, 0.4], atol=0.02)
    assert np.mean(first[1]) == pytest.approx(1, abs=0.02)
    assert np.mean((first[1] == 0) & (second[1] == 0)) == pytest.approx(0.16, abs=0.02)


def test_an_epoch_holds_every_window_once_in_a_new_order(monkeypatch):
    monkeypatch.setattr("nnlib.lm.batches.BLOCK_IDS", 6000)
    ids = np.random.default_rng(0).integers(9, size=7 * 701).astype(np.int32)
    stream = BatchStream(ids, lm.Recipe(3, 1, 1, 1, batch=7, samples=2), np.bincount(ids))
    assert stream.block_steps < 701 / 3
    rows = np.concatenate([stream.take(step, 1).windows[0] for step in range(1402)]).tolist()
    assert sorted(rows[:4907]) == sorted(rows[4907:]) == sorted(windows(ids, 3).tolist())
    assert rows[:4907] != rows[4907:]
