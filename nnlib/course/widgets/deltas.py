"""Lesson 04: one example's way through a 2-2-2 network and back, a unit at a time."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as ui
import numpy as np

from ... import network
from ...network import Array
from ..figures import BLUE, GREEN, GREY, RED, new_figure
from .base import Widget

UP, DOWN = {1: "⁽¹⁾", 2: "⁽²⁾", 3: "⁽³⁾"}, "₀₁₂"
HEIGHT = [2.75, 1.6, 0.0]  # of the bias unit and of units 1 and 2
UNITS = (1, 2)
# (what is computed, layer, unit)
STEPS = [
    ("input", 1, 0),
    *(("a", l, i) for l in (2, 3) for i in UNITS),
    ("cost", 3, 0),
    *(("delta", l, i) for l in (3, 2) for i in UNITS),
    *(("gradient", l, i) for l in (3, 2) for i in UNITS),
]
COLOURS = {"a": BLUE, "delta": RED, "gradient": GREEN}


def number(value: float) -> str:
    return f"{round(value, 3) + 0.0:g}".replace("-", "−")


def products(left: Array, right: Array) -> str:
    return " + ".join(f"({number(u)} × {number(v)})" for u, v in zip(left, right, strict=True))


class Example:
    """Every value of one pass, by layer number. Index 0 is the bias unit throughout."""

    def __init__(self, thetas: Sequence[Array], x: Array, y: Array) -> None:
        zs, activations = network.forward(thetas, x[None])
        deltas = network.backward(thetas, zs, y[None])
        self.Theta = dict(enumerate(thetas, 1))
        self.a = {l: np.append(1, A) for l, A in enumerate(activations, 1)}
        self.z = {l: np.append(np.nan, Z) for l, Z in enumerate(zs, 2)}
        self.delta = {l: np.append(np.nan, D) for l, D in enumerate(deltas, 2)}
        self.y = np.append(np.nan, y)
        self.J = network.cost(thetas, x[None], y[None], 0)

    def arithmetic(self, kind: str, l: int, i: int) -> str:
        unit, a = DOWN[i] + UP[l], self.a[l][i]
        if kind == "input":
            x1, x2 = map(number, self.a[1][1:])
            return f"The input is the first layer's activation.\na⁽¹⁾ = x = ({x1}, {x2})"
        if kind == "a":
            z = number(self.z[l][i])
            return (
                "Forward: weights times the activations that they come from, then the sigmoid.\n"
                f"z{unit} = {products(self.Theta[l - 1][i - 1], self.a[l - 1])} = {z},   "
                f"a{unit} = g({z}) = {number(a)}"
            )
        if kind == "cost":
            logs = [f"log({'' if self.y[k] else '1 − '}{number(self.a[3][k])})" for k in UNITS]
            return f"The cost of this example.\nJ = −{' − '.join(logs)} = {number(self.J)}"
        delta = number(self.delta[l][i])
        if kind == "gradient":
            slopes = (
                f"∂J/∂Θ{DOWN[i]}{DOWN[j]}{UP[l - 1]} = {delta} × {number(source)} = "
                + number(self.delta[l][i] * source)
                for j, source in enumerate(self.a[l - 1])
            )
            return "Gradient: the δ at a weight's end times the a at its start.\n" + "\n".join(
                slopes
            )
        if l == 3:
            return (
                "Backward: an output's δ is its activation minus its label.\n"
                f"δ{unit} = {number(a)} − {number(self.y[i])} = {delta}"
            )
        return (
            "Backward: weights times the δs that they lead to, then the slope a(1 − a).\n"
            f"δ{unit} = [{products(self.Theta[l][:, i], self.delta[l + 1][1:])}] × {number(a)} × "
            f"{number(1 - a)} = {delta}"
        )


def connect(axes: Any, l: int, j: int, i: int, label: str, colour: str, way: str = "-") -> None:
    """The connection from unit j of layer l to unit i of the next, as a line or an arrow."""
    start, end = np.array([l, HEIGHT[j]]), np.array([l + 1, HEIGHT[i]])
    style = {"arrowstyle": way, "color": colour, "lw": 0.7 if colour == GREY else 2.2}
    axes.annotate("", end, start, arrowprops=style | {"shrinkA": 23, "shrinkB": 23})
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    place, ink = start + 0.32 * (end - start), "black" if colour == GREY else colour
    axes.text(*place, label, color=ink, ha="center", va="center", bbox=box)


def diagram() -> tuple[Any, Any]:
    figure, axes = new_figure(size=(8, 3.7))
    axes.set(xlim=(0.8, 3.45), ylim=(-1.05, 3.25))
    axes.set_axis_off()
    for l, name in enumerate(["input", "hidden", "output"], 1):
        heights = HEIGHT[1:] if l == 3 else HEIGHT
        axes.scatter([l] * len(heights), heights, s=1700, facecolor="white", edgecolor=GREY)
        axes.text(l, -1.0, f"layer {l}: {name}", ha="center", color=GREY)
        if l < 3:
            axes.text(l, HEIGHT[0], "bias\n1", ha="center", va="center", color=GREY)
    return figure, axes


def delta_stepper(thetas: Sequence[Array], x: Array) -> Widget:
    """Steps through forward propagation and backpropagation, showing each step's arithmetic."""
    if network.layer_sizes(thetas) != [2, 2, 2]:
        raise ValueError("The diagram shows a network of sizes [2, 2, 2].")
    figure, axes = diagram()
    for l, Theta in enumerate(thetas, 1):
        for (row, j), weight in np.ndenumerate(Theta):
            connect(axes, l, j, row + 1, number(weight), GREY)

    def draw(step: int, y: tuple[int, int]) -> str:
        example = Example(thetas, np.asarray(x), np.array(y))
        for i in UNITS:
            axes.text(3.17, HEIGHT[i], f"y = {y[i - 1]}", va="center")
        for kind, l, i in [("a", 1, 1), ("a", 1, 2), *STEPS[: step + 1]]:
            if kind == "a":
                label = f"a\n{number(example.a[l][i])}"
                axes.text(l, HEIGHT[i], label, color=BLUE, ha="center", va="center")
            elif kind == "delta":
                label = f"δ = {number(example.delta[l][i])}"
                axes.text(l, HEIGHT[i] - 0.6, label, color=RED, ha="center", weight="bold")
        kind, l, i = STEPS[step]
        if kind in COLOURS:
            axes.scatter(l, HEIGHT[i], s=1700, facecolor="none", edgecolor=COLOURS[kind], lw=2.5)
        for j in range(3):
            if kind == "a":
                connect(axes, l - 1, j, i, number(example.Theta[l - 1][i - 1, j]), BLUE, "->")
            elif kind == "gradient":
                slope = number(example.delta[l][i] * example.a[l - 1][j])
                connect(axes, l - 1, j, i, f"slope {slope}", GREEN)
            elif kind == "delta" and l == 2 and j:
                connect(axes, l, i, j, number(example.Theta[l][j - 1, i]), RED, "<-")
        return example.arithmetic(kind, l, i)

    step = ui.IntSlider(0, 0, len(STEPS) - 1, description="step")
    labels = {f"({a}, {b})": (a, b) for a, b in [(1, 0), (0, 1), (1, 1), (0, 0)]}
    back, forward = ui.Button(description="Back"), ui.Button(description="Next")
    back.on_click(lambda _: setattr(step, "value", step.value - 1))
    forward.on_click(lambda _: setattr(step, "value", step.value + 1))
    return Widget(
        {"step": step, "y": ui.Dropdown(options=labels, description="labels y")},
        draw,
        "The 2-2-2 network with its weights. Activations are computed from left to right (blue), "
        "then each δ from right to left (red), then each weight's slope (green).",
        figure,
        [back, forward],
    )
