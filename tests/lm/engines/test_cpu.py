import numpy as np
import pytest

from nnlib import lm, text
from nnlib.lm.engines import cpu, plain


@pytest.mark.parametrize(
    "activation, tied, samples, dropout, threads",
    [
        ("relu", True, 301, 0, 2),
        ("relu", False, 5, 0.25, 3),
        ("tanh", True, 0, 0.2, 1),
        ("tanh", False, 40, 0, 7),
        ("sigmoid", False, 0, 0.1, 3),
        ("relu", True, 0, 0.1, 2),
    ],
)
def test_it_trains_as_the_readable_model_does(story, activation, tied, samples, dropout, threads):
    recipe = lm.Recipe(
        3,
        19,
        37,
        19 if tied else 21,
        activation,
        tied,
        batch=75,
        samples=samples,
        warmup=5,
        input_dropout=dropout / 2,
        hidden_dropout=dropout,
    )
    fast, readable = (
        lm.Trainer(story, recipe, engine=e, device="cpu", threads=threads)
        for e in ("cpu-float32", "plain")
    )
    for trainer in (fast, readable):
        trainer.first = trainer.advance(1), trainer.state().m
    for name, gradient in readable.first[1].items():
        np.testing.assert_allclose(fast.first[1][name], gradient, atol=1e-4 * abs(gradient).max())
    np.testing.assert_allclose(fast.advance(30), readable.advance(30), 1e-4)
    start = lm.Trainer(story, recipe, "cpu", "plain").weights()
    for name, w in readable.weights().items():
        assert np.linalg.norm(fast.weights()[name] - w) < 0.01 * np.linalg.norm(w - start[name])


def test_how_the_steps_are_grouped_and_looking_at_the_weights_change_no_bit(story):
    recipe = lm.Recipe(3, 16, 32, 16, batch=64, samples=20, hidden_dropout=0.1)
    one, other = (lm.Trainer(story, recipe, "cpu", threads=3) for _ in range(2))
    one.advance(200)
    for _ in range(40):
        other.advance(5)
        other.weights()
    np.testing.assert_equal(one.state().arrays(), other.state().arrays())


def test_engines_take_each_others_state_and_exchange_alike(story):
    recipe = lm.Recipe(2, 8, 16, 12, tied=False, batch=16, samples=10)
    fast, readable = (
        lm.Trainer(story, recipe, "cpu", engine) for engine in ("cpu-float32", "plain")
    )
    fast.advance(50)
    readable.take(fast.state())
    for trainer in (fast, readable):
        trainer.advance(5)
        trainer.exchange(lambda weights: ({n: w * 0.9 for n, w in weights.items()}, 300))
    np.testing.assert_allclose(fast.advance(10), readable.advance(10), 1e-4)


@pytest.mark.parametrize("boost", [1, 300])
def test_scoring_is_the_full_softmax_even_for_huge_scores(story, boost):
    architecture = lm.Architecture(3, 10, 17, 13, "tanh", tied=False)
    weights = lm.initial_weights(architecture, story.counts(), np.random.default_rng(0))
    weights["U"] *= boost**1.5
    rows = text.windows(story.ids[:1001], 3)
    exact = plain.score({n: w.astype(float) for n, w in weights.items()}, "tanh", rows)
    assert (exact.min() < -60) == (boost > 1)
    np.testing.assert_allclose(cpu.score(weights, architecture, rows), exact, 1e-4, 1e-4)


@pytest.mark.parametrize("samples", [0, 45])
def test_with_bfloat16_products_where_there_are_any_it_stays_close(story, samples):
    recipe = lm.Recipe(3, 19, 137, 19, "tanh", batch=75, samples=samples, warmup=5)
    fast, readable = (lm.Trainer(story, recipe, "cpu", engine) for engine in ("cpu", "plain"))
    np.testing.assert_allclose(fast.advance(1), readable.advance(1), 1e-3)
    for name, gradient in readable.state().m.items():
        assert np.linalg.norm(fast.state().m[name] - gradient) < 0.01 * np.linalg.norm(gradient)
    np.testing.assert_allclose(fast.advance(60), readable.advance(60), 2e-3)
