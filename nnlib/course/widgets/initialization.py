"""Lesson 07: what the starting weights do to hidden units, and to signals in a deep network."""

import functools
from itertools import islice
from typing import Any, NamedTuple

import ipywidgets as ui
import numpy as np
from matplotlib import colormaps

from ... import network
from ...network import Array
from ..digits import Split, mosaic
from ..figures import BLUE, GREY, ORANGE, RED, Picture, new_figure
from .base import Widget

HIDDEN, STEPS, EVERY = 8, 200, 5
STARTS = ["zeros", "constant 0.02", "random", "zeros, but Θ⁽²⁾ random"]


def starting_weights(start: str) -> list[Array]:
    """A 400-8-10 network, started in one of the STARTS ways."""
    random = network.initial_thetas([400, HIDDEN, 10], np.random.default_rng(0))
    zeros = [np.zeros_like(Theta) for Theta in random]
    constant = [Theta + 0.02 for Theta in zeros]
    return [zeros, constant, random, [zeros[0], random[1]]][STARTS.index(start)]


def count_distinct(Theta: Array) -> int:
    """The number of rows that differ from every earlier row by more than rounding can grow to."""
    same = np.abs(Theta[:, None] - Theta[None]).max(axis=2) < 1e-3
    return int(np.sum(~np.tril(same, -1).any(axis=1)))


def hidden_units_explorer(train: Split, valid: Split) -> Widget:
    """Each hidden unit's weights as an image, at any step of gradient descent."""
    X, Y = train.X[:500], train.Y[:500]

    @functools.cache
    def history(start: str) -> list[tuple[float, list[Array]]]:
        descent = network.gradient_descent(starting_weights(start), X, Y, lam=0, rate=1)
        return list(islice(descent, 0, STEPS + 1, EVERY))

    figure, (units, curve) = new_figure(2, size=(8.4, 3), width_ratios=[1.7, 1])
    units.set(title="Weights of the 8 hidden units (red +, blue −)", xlim=(0, 4), ylim=(0, 2))
    units.set_aspect("equal")
    units.set_axis_off()
    curve.set(xlabel="step of gradient descent", ylabel="cost J", xlim=(-4, STEPS + 4), ylim=(0, 8))

    def draw(start: str, step: int) -> str:
        J, thetas = history(start)[step // EVERY]
        weights = thetas[0][:, 1:]
        top = max(np.abs(weights).max(), 0.05)
        colours = colormaps["RdBu_r"].with_extremes(bad="white")
        image = colours(0.5 + mosaic(weights, 4) / (2 * top), bytes=True)
        units.imshow(image, extent=(0, 4, 0, 2), interpolation="nearest")
        curve.plot(range(0, STEPS + 1, EVERY), [J for J, _ in history(start)], color=BLUE)
        curve.plot(step, J, "o", color=RED)
        right = network.accuracy(thetas, valid.X, valid.labels)
        return (
            f"Step {step}: cost {J:.2f}, and {right:.0%} of unseen digits right. Different hidden "
            f"units: {count_distinct(thetas[0])} of {HIDDEN}. The darkest colour is ±{top:.2f}."
        )

    controls = {
        "start": ui.Dropdown(options=STARTS, value=STARTS[1], description="start"),
        # Past step 150, the run from a constant oscillates, and rounding shows in its figures.
        "step": ui.IntSlider(150, min=0, max=STEPS, step=EVERY, description="step"),
    }
    alt = "The hidden units of a 400-8-10 network as images, and its cost, as training goes on."
    return Widget(controls, draw, alt, figure)


DEEP = [400, *[100] * 8, 10]
LAYERS = range(2, len(DEEP))  # the hidden ones


class Signals(NamedTuple):
    """One entry per hidden layer."""

    activations: list[Array]
    spread: Array  # a unit's standard deviation over the examples, averaged over the units
    delta: Array  # the root of the mean of δ²
    saturated: Array  # the share of activations at which g has under a tenth of its top slope


def signals(thetas: list[Array], X: Array, Y: Array, activation: str = "sigmoid") -> Signals:
    """One pass forward and one back, with "sigmoid" or "tanh" hidden units and sigmoid outputs."""
    tanh = activation == "tanh"
    A, activations, slopes = X, [], []
    for Theta in thetas[:-1]:
        Z = network.add_bias(A) @ Theta.T
        A = np.tanh(Z) if tanh else network.sigmoid(Z)
        activations.append(A)
        slopes.append(1 - A**2 if tanh else A * (1 - A))
    deltas = [network.sigmoid(network.add_bias(A) @ thetas[-1].T) - Y]
    for Theta, slope in zip(thetas[:0:-1], slopes[::-1], strict=True):
        deltas.insert(0, deltas[0] @ Theta[:, 1:] * slope)
    return Signals(
        activations,
        np.array([A.std(axis=0).mean() for A in activations]),
        np.array([np.sqrt(np.mean(delta**2)) for delta in deltas[:-1]]),
        np.array([np.mean(slope < (0.1 if tanh else 0.025)) for slope in slopes]),
    )


def _deep_signals(train: Split, scale: float, activation: str) -> Signals:
    thetas = network.initial_thetas(DEEP, np.random.default_rng(0))
    return signals([scale * Theta for Theta in thetas], train.X[:100], train.Y[:100], activation)


def _by_depth(spread: Any, delta: Any) -> None:
    shared = {"xlabel": "hidden layer l", "xticks": LAYERS, "xlim": (1.6, 9.4), "yscale": "log"}
    spread.set(title="Forward →", ylabel="spread of a over the images", ylim=(1e-11, 10), **shared)
    delta.set(title="← Backward", ylabel="typical size of δ", ylim=(1e-11, 1e5), **shared)
    for axes in (spread, delta):
        axes.grid(axis="y", color="#e5e5e5")


def three_scales(train: Split) -> Picture:
    """Activations and δ by depth in a tanh network, for a scale too small, right and too large."""
    figure, (spread, delta) = new_figure(2)
    _by_depth(spread, delta)
    for scale, label, style in [(1 / 8, "ε / 8", "v:"), (1, "ε", "o-"), (8, "8 ε", "^--")]:
        measured = _deep_signals(train, scale, "tanh")
        spread.plot(LAYERS, measured.spread, style, label=label)
        delta.plot(LAYERS, measured.delta, style)
    spread.legend(frameon=False, title="weights up to", loc="lower left")
    alt = (
        "Activations and δ in eight tanh layers. With ε / 8 both fade from layer to layer, with ε "
        "both stay nearly level, and with 8 ε δ grows on its way back."
    )
    return Picture(figure, alt)


def depth_explorer(train: Split) -> Widget:
    """Activations and δ by depth, at any multiple of Glorot's ε."""
    figure, (values, spread, delta) = new_figure(3, size=(9, 3.1))
    _by_depth(spread, delta)
    values.set(title="Activations in layer 9", xlabel="a", ylabel="share of activations")
    values.set(xlim=(-1.05, 1.05), ylim=(0, 1))
    edges = np.linspace(-1.04, 1.04, 14)

    def draw(scale: float, activation: str) -> str:
        measured = _deep_signals(train, scale, activation)
        last = measured.activations[-1]
        values.stairs(np.histogram(last, edges)[0] / last.size, edges, fill=True, color=GREY)
        spread.plot(LAYERS, measured.spread, "o-", color=BLUE)
        delta.plot(LAYERS, measured.delta, "o-", color=ORANGE)
        per_layer = (measured.delta[0] / measured.delta[-1]) ** (1 / (len(LAYERS) - 1))
        return (
            f"Each layer back multiplies δ by about {per_layer:.2f}. In layer 9, "
            f"{measured.saturated[-1]:.0%} of the activations are saturated "
            "(g has less than a tenth of its steepest slope there)."
        )

    scales = [(f"{2 ** (k / 2):.2g}", 2 ** (k / 2)) for k in range(-4, 11)]
    controls = {
        "scale": ui.SelectionSlider(options=scales, value=1.0, description="multiple of ε"),
        "activation": ui.Dropdown(options=["sigmoid", "tanh"], description="hidden units"),
    }
    alt = "Activations and δ in an untrained network with eight hidden layers of 100 units."
    return Widget(controls, draw, alt, figure)
