"""Measuring a learner's random weights: their shape, spread, distribution and source."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...network import Array
from ..checker.outcome import as_array

# (n_in, n_out). Large, for steady statistics, and unlike, so that formulas for ε part ways.
SHAPES = [(400, 25), (40, 130), (600, 120)]
N_IN, N_OUT = np.transpose(SHAPES)
EPS = np.sqrt(6 / (N_IN + N_OUT))
# (fault, ε for each shape, whether any multiple of that shows the same fault)
WRONG_SCALES = [
    ("circulating formula", np.sqrt(6) / (np.sqrt(N_IN) + np.sqrt(N_OUT)), False),
    ("no square root", 6 / np.sqrt(N_IN + N_OUT), False),
    ("no square root", 1 / (N_IN + N_OUT), True),
    ("fixed scale", np.ones(len(SHAPES)), True),
    ("fan-in only", 1 / np.sqrt(N_IN), True),
    ("fan-out only", 1 / np.sqrt(N_OUT), True),
]

Findings = dict[str, Any]  # figures for the messages, and under "faults" a list of names


def measure_weights(answer: Callable[..., Any]) -> Findings:
    """What is wrong with the matrices that `answer(n_in, n_out, rng)` draws."""
    matrices = []
    for seed, (n_in, n_out) in enumerate(SHAPES):
        result = answer(n_in, n_out, np.random.default_rng(seed))
        W = as_array(result)
        if W is None or W.ndim != 2 or min(W.shape) < 4 or not np.isfinite(W).all():
            return {"faults": ["not a matrix"], "returned": _describe(result)}
        matrices.append(W.copy())
    found: Findings = {"faults": []}
    _shape(matrices, found)
    if "transposed" in found["faults"]:
        matrices = [W.T for W in matrices]
    samples = _pattern(matrices, found)
    if samples:
        _distribution(samples, found)
        _scale(samples, found)
        _source(answer, found)
    return found


def _describe(result: Any) -> str:
    W = as_array(result)
    if W is None:
        return f"a `{type(result).__name__}`"
    if not np.isfinite(W).all():
        return "NaN or infinite values"
    return f"an array of shape {W.shape}" if W.ndim else "a single number"


def _shape(matrices: list[Array], found: Findings) -> None:
    for W, (n_in, n_out) in zip(matrices, SHAPES, strict=True):
        if W.shape != (n_out, n_in + 1):
            known = {
                (n_in + 1, n_out): ["transposed"],
                (n_in, n_out + 1): ["transposed"],
                (n_in, n_out): ["transposed", "no bias column"],
                (n_out, n_in): ["no bias column"],
                (n_out + 1, n_in): ["no bias column", "wrong shape"],
            }
            faults = known.get(W.shape, []) if W is matrices[0] else []
            found["faults"] += faults or ["wrong shape"]
            found.update(shape=W.shape, n_in=n_in, n_out=n_out)
            return


def _pattern(matrices: list[Array], found: Findings) -> list[Array]:
    """Looks for repeated values, and returns each matrix's separate draws, if it has any."""
    faults = found["faults"]
    inner = [W[1:-1, 1:-1] for W in matrices]  # a bias may have been put along any edge
    if any(np.ptp(W) == 0 for W in inner):
        found["first"] = next(W[0, 0] for W in inner if np.ptp(W) == 0)
        faults.append("constant" if found["first"] else "zeros")
        return []
    if all(not np.ptp(W, axis=0).any() for W in inner):
        faults.append("identical rows")
        return [W[0] for W in inner]
    if all(not np.ptp(W, axis=1).any() for W in inner):
        faults.append("identical columns")
        return [W[:, 0] for W in inner]
    if not faults:  # the shape is right, so each edge has a meaning
        W = matrices[0]
        rows = np.flatnonzero(np.ptp(W[:, 1:], axis=1) == 0)
        columns = 1 + np.flatnonzero(np.ptp(W[:, 1:], axis=0) == 0)
        found["bias"] = np.abs(W[:, 0]).max()
        if list(columns) == [W.shape[1] - 1] and np.ptp(W[:, 0]) > 0:
            faults.append("bias column last")
        elif len(rows) or len(columns):
            found["unfilled"] = f"row {rows[0]}" if len(rows) else f"column {columns[0]}"
            faults.append("partly filled")
            return []  # the gaps would distort every statistic
        if found["bias"] > 1.5 * max(np.abs(inner[0]).max(), EPS[0]):
            faults.append("large bias")
    return [W.ravel() for W in inner]


def _distribution(samples: list[Array], found: Findings) -> None:
    faults, first = found["faults"], samples[0]
    found.update(low=first.min(), high=first.max(), variance=first.var() / (EPS[0] ** 2 / 3))
    if first.min() >= 0 or first.max() <= 0:
        found["sign"] = "positive" if first.min() >= 0 else "negative"
        faults.append("one-sided")
    elif any(abs(w.mean()) > 6 * w.std() / np.sqrt(w.size) for w in samples):
        faults.append("off centre")
    w = np.sort(max(samples, key=len))
    kurtosis = np.mean(((w - w.mean()) / w.std()) ** 4)  # 1.8 if uniform, 3 if normal
    unevenness = np.abs((w - w[0]) / np.ptp(w) - np.linspace(0, 1, w.size)).max()
    if kurtosis > 2.3 and abs(kurtosis - 3) < 0.15 + 20 / np.sqrt(w.size):
        faults.append("normal")
    elif unevenness > 0.005 + 3 / np.sqrt(w.size):
        faults.append("not uniform")


def _scale(samples: list[Array], found: Findings) -> None:
    """Works out what the learner took for ε, and which formula gives that for every shape."""
    faults, n = found["faults"], np.array([w.size for w in samples])
    half_range = np.array([np.ptp(w) / 2 for w in samples])
    deviation = np.array([w.std() for w in samples])
    # Another fault leaves more than one reading of ε, and a scale is wrong only if all are.
    readings, slack = [half_range], 0.015 + 8 / n
    if "normal" in faults:
        readings, slack = [deviation, np.sqrt(3) * deviation], 0.01 + 3 / np.sqrt(n)
    elif "not uniform" in faults:
        readings = [half_range, np.sqrt(3) * deviation, deviation]
        slack = 0.01 + 3 / np.sqrt(n)
    elif "one-sided" in faults or "off centre" in faults:
        readings = [np.array([np.abs(w).max() for w in samples]), half_range]

    def fits(formula: Array, any_multiple: bool) -> bool:
        ratios = [reading / formula for reading in readings]
        if any_multiple:
            ratios = [ratio / ratio[n.argmax()] for ratio in ratios]
        return any((np.abs(ratio - 1) < slack).all() for ratio in ratios)

    if fits(EPS, False):
        return
    known = (name for name, formula, any_multiple in WRONG_SCALES if fits(formula, any_multiple))
    faults.append(next(known, "wrong scale"))
    ratios = readings[0] / EPS
    a, b = sorted(np.argsort(ratios)[[0, -1]])
    found["scale"] = readings[0][n.argmax()]
    found["ratios"] = (
        f"{ratios[a]:.3g} times the right ε for `n_in` = {N_IN[a]} and `n_out` = {N_OUT[a]}, and "
        f"{ratios[b]:.3g} times for {N_IN[b]} and {N_OUT[b]}"
    )
    wide, narrow = (ratios > 1 + slack).any(), (ratios < 1 - slack).any()
    found["width"] = "wide" if wide else "narrow"
    if wide and narrow:
        found["width"] = "wide for some layers and too narrow for others"


def _source(answer: Callable[..., Any], found: Findings) -> None:
    first, again, other = (
        np.array(answer(*SHAPES[1], np.random.default_rng(seed))) for seed in (7, 7, 8)
    )
    if not np.array_equal(first, again):
        found["randomness"] = "two generators with the same seed gave different weights"
    elif np.array_equal(first, other):
        found["randomness"] = "two generators with different seeds gave the same weights"
    else:
        return
    found["faults"].append("rng ignored")
