"""Lesson 00: the smallest widget, which shows whether widgets work."""

import ipywidgets as ui
import numpy as np

from ..figures import BLUE, ORANGE, new_figure
from .base import Widget


def slope_explorer() -> Widget:
    """A line with one weight, to be fitted to five points by hand."""
    x, y = np.arange(1.0, 6.0), np.array([1.9, 2.6, 4.9, 5.6, 7.6])
    figure, axes = new_figure(size=(5, 2.6))
    axes.scatter(x, y, color="black")
    axes.set(xlim=(0, 5.5), ylim=(0, 10), xlabel="input x", ylabel="output y")

    def draw(w: float) -> str:
        axes.vlines(x, y, w * x, color=ORANGE)
        axes.plot([0, 5.5], [0, 5.5 * w], color=BLUE)
        return f"With w = {w:.1f}, the mean of the squared gaps is {np.mean((w * x - y) ** 2):.2f}."

    slope = ui.FloatSlider(0.5, min=0, max=3, step=0.1, description="slope w", readout_format=".1f")
    return Widget(
        {"w": slope}, draw, "The line y = w x, five points, and the gaps between.", figure
    )
