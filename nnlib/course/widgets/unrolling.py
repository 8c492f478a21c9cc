"""Lesson 05: a weight's way into the unrolled vector, and out again."""

from string import ascii_lowercase
from typing import Any

import ipywidgets as ui
import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from ..figures import BLUE, GREY, RED, new_figure
from .base import Widget

# Weights are numbered, and lettered, in reading order.
MATRICES = [np.arange(8).reshape(2, 4), np.arange(8, 20).reshape(4, 3)]
LETTERS = ascii_lowercase[:20]
CELLS = [(l, i, j) for l, matrix in enumerate(MATRICES) for i, j in np.ndindex(matrix.shape)]
ORDERS = {"by columns": "F", "by rows": "C"}
TINTS = ["#d5eaf7", "#fbeac4"]

BEFORE = np.array([(2 + 10.5 * l + j, 3.2 + len(MATRICES[l]) - 1 - i) for l, i, j in CELLS])
VECTOR = np.array([(position, 0.0) for position in range(len(CELLS))])
AFTER = np.array([(2 + 10.5 * l + j, -3.2 - i) for l, i, j in CELLS])


def flattened(order: Any) -> np.ndarray:
    """The cell that each position of the vector belongs to."""
    return np.concatenate([matrix.ravel(order) for matrix in MATRICES])


def glyph(letter: str) -> Path:
    """A letter's outline. Forty of them as one path draw far faster than forty texts."""
    outline = TextPath((0, 0), letter, size=0.62)
    box = outline.get_extents()
    return Path(np.asarray(outline.vertices) - ((box.x0 + box.x1) / 2, 0.18), outline.codes)


def unroll_tracer() -> Widget:
    """Follows one weight from its matrix into the vector, and back into a matrix."""
    figure, axes = new_figure(size=(7.2, 4.7))
    axes.set(xlim=(-3.6, 19.7), ylim=(-6.9, 7.6), aspect="equal")
    axes.set_axis_off()
    glyphs = [glyph(letter) for letter in LETTERS]

    def write_letters(weights: np.ndarray, places: np.ndarray, colour: str) -> None:
        paths = [
            Path(glyphs[weight].vertices + place, glyphs[weight].codes)
            for weight, place in zip(weights, places, strict=True)
        ]
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), color=colour, lw=0, zorder=3))

    for places, name, height in [
        (BEFORE, "thetas", 3.7),
        (VECTOR, "unrolled", 0),
        (AFTER, "rolled\nback", -3.7),
    ]:
        tints = [TINTS[l] for l, _, _ in CELLS]
        axes.bar(places[:, 0], 1, 1, places[:, 1] - 0.5, color=tints, edgecolor=GREY, lw=0.6)
        axes.text(-3.5, height, name, va="center")
    for position in range(len(CELLS)):
        axes.text(position, -1.1, position, ha="center", size=8, color=GREY)
    for l, name in enumerate(["Θ⁽¹⁾", "Θ⁽²⁾"]):
        axes.text(3.5 + 10 * l, 2.95 + len(MATRICES[l]), name, ha="center")
    write_letters(np.arange(len(CELLS)), BEFORE, "black")

    def draw(weight: int, write: str, read: str) -> str:
        vector, targets = flattened(write), flattened(read)
        home = vector == targets
        write_letters(vector, VECTOR, "black")
        write_letters(vector[home], AFTER[targets[home]], "black")
        write_letters(vector[~home], AFTER[targets[~home]], RED)
        position = list(vector).index(weight)
        route = np.array([BEFORE[weight], VECTOR[position], AFTER[targets[position]]])
        axes.scatter(*route.T, s=430, marker="s", facecolor="none", edgecolor=BLUE, lw=2.5)
        arrow = {"arrowstyle": "->", "color": BLUE, "lw": 1.5, "shrinkA": 12, "shrinkB": 12}
        for start, end in (route[:2], route[1:]):
            axes.annotate("", end, start, arrowprops=arrow)

        l, i, j = CELLS[weight]
        rows, columns = MATRICES[l].shape
        within = f"{j} × {rows} + {i}" if write == "F" else f"{i} × {columns} + {j}"
        _, row, column = CELLS[targets[position]]
        return (
            f"{LETTERS[weight]} = thetas[{l}][{i}, {j}] goes to position {MATRICES[l][0, 0]} + "
            f"{within} = {position}, and comes back as thetas[{l}][{row}, {column}].\n"
            f"{home.sum()} of {len(home)} weights come back to their own cell."
        )

    letters = {letter: weight for weight, letter in enumerate(LETTERS)}
    narrow = {"width": "175px"}
    return Widget(
        {
            "weight": ui.SelectionSlider(options=letters, value=1, description="weight"),
            "write": ui.Dropdown(options=ORDERS, description="unroll", layout=narrow),
            "read": ui.Dropdown(options=ORDERS, description="roll", layout=narrow),
        },
        draw,
        "Twenty weights in two matrices (top), unrolled into a vector (middle) and rolled back "
        "(bottom). Arrows follow one weight; red letters have landed in another's cell.",
        figure,
    )
