"""Lesson 07: random initialization."""

import numpy as np

from ...network import Array
from ..checker import Mistake, Prediction, Symptom, code_exercise, measured_exercise
from .weight_statistics import measure_weights

distinct_units = Prediction(
    "distinct_units",
    1,
    why="The eight units get the same gradient at every step, so they move together and stay "
    "copies of each other. The trouble with zeros is that they are equal, not that they are zero.",
    wrong={
        8: "That needs something to tell the units apart. They see the same pixels through the "
        "same weights, and reach the outputs through the same weights. What could differ?",
        2: "The units would need a reason to split into two groups. Each has the same activation "
        "and the same δ as every other, on every example.",
        0: "Eight copies of one image count as one. The weights do move, since the gradient is "
        "not zero.",
    },
    hints=[
        "Compare hidden units 1 and 2 on one example: first their activations, then their δ.",
        "A unit's gradient is its δ times the input. If two units have the same δ, what does one "
        "step do to the difference between their weights?",
    ],
)

variance_of_z = Prediction(
    "variance_of_z",
    5.0,
    why="Each weight has variance 0.5² / 3 = 1/12, and 300 × 1/12 × 0.2 = 5. A typical z is √5, "
    "about 2.2, where the sigmoid has already lost two thirds of its slope.",
    wrong={
        15.0: "You took ε² as the variance of a weight. Only the weights at the two ends are that "
        "far from 0; the mean square over the whole range is a third of it.",
        10.0: "You took ε / 3 as the variance of a weight. A variance is a mean square, so ε is "
        "squared.",
        30.0: "You took ε itself as the variance of a weight. ε is the edge of the range; the "
        "variance is the mean square over the range.",
        25.0: "The inputs are missing. Each term of z is a weight times an input, so their mean "
        "square is a factor too.",
        1.0: "You squared 0.2. It is the mean of the squared inputs already.",
        5**0.5: "That is the standard deviation of z. The variance is its square.",
        1 / 60: "That is the variance of one term. z is a sum of 300, and their variances add.",
    },
    hints=[
        "There are three factors: the number of terms, a weight's variance, and the inputs' mean "
        "square.",
        "A weight that is uniform on [-ε, ε] has variance ε² / 3.",
    ],
    tolerance=0.03,
)

CIRCULATING = (
    "You use √6 / (√n_in + √n_out), a formula that circulates in notes online. The square root "
    "of a sum is not the sum of the square roots, and this ε is too small by up to 29%."
)
NO_ROOT = (
    "A square root is missing. The derivation gives a variance, which goes with ε², so both the "
    "6 and the sum of the two sizes belong under a root."
)
FAN_IN = (
    "Your ε depends on the fan-in `n_in` only. That looks after the forward pass, but δ comes "
    "back through the `n_out` units above, so Glorot's ε uses both sizes."
)
FAN_OUT = (
    "Your ε depends on the fan-out `n_out` only. That looks after δ, but z is a sum over the "
    "`n_in` units below, so Glorot's ε uses both sizes."
)
LIMIT = "np.sqrt(6) / np.sqrt(n_in + n_out)"
ROOTS_ADDED = {"np.sqrt(n_in + n_out)": "(np.sqrt(n_in) + np.sqrt(n_out))"}


@code_exercise(
    cases=lambda: [(400, 25), (25, 10), (3, 8), (50, 50)],
    hints=[
        "Try `n_in = n_out = 50`. The variance should be 1/50. Is ε² / 3 equal to that?",
        "Solve ε² / 3 = 2 / (n_in + n_out) for ε, one step at a time.",
        "√(9 + 16) is 5, and √9 + √16 is 7.",
    ],
    mistakes=[
        Mistake("no square root", {LIMIT: "6 / (n_in + n_out)"}, NO_ROOT),
        Mistake("no square root", {LIMIT: "np.sqrt(6) / (n_in + n_out)"}, NO_ROOT),
        Mistake("no square root", {LIMIT: "6 / np.sqrt(n_in + n_out)"}, NO_ROOT),
        Mistake("fan-in only", {LIMIT: "np.sqrt(6 / n_in)"}, FAN_IN),
        Mistake("fan-in only", {LIMIT: "np.sqrt(3 / n_in)"}, FAN_IN),
        Mistake(
            "standard deviation",
            {LIMIT: "np.sqrt(2 / (n_in + n_out))"},
            "That is the standard deviation of the weights, not the edge of their range. A "
            "uniform weight has variance ε² / 3, and the 3 is missing.",
        ),
        Mistake(
            "factor 2 missing",
            {LIMIT: "np.sqrt(3 / (n_in + n_out))"},
            "A factor 2 is missing under the root. The variance is 1 over the mean of the two "
            "sizes, which is 2 over their sum.",
        ),
        Mistake(
            "bias counted",
            {LIMIT: "np.sqrt(6 / (n_in + 1 + n_out))"},
            "You count the bias unit among the inputs. That would train as well, but by "
            "convention the layer sizes in this formula leave it out.",
        ),
    ],
    planted=Mistake("circulating formula", ROOTS_ADDED, CIRCULATING),
)
def weight_limit(n_in: int, n_out: int) -> float:
    return np.sqrt(6) / np.sqrt(n_in + n_out)


def symptom(name: str, edits: dict[str, str], why: str, fatal: bool = False) -> Symptom:
    """A symptom that shows when `measure_weights` lists its name among the faults."""
    return Symptom(name, edits, why, lambda measured: name in measured["faults"], fatal)


SHAPE = "(n_out, n_in + 1)"
DRAW = "rng.uniform(-eps, eps, size=shape)"
SHAPE_SEEN = " For `n_in` = 400 and `n_out` = 25 your shape is {shape}, and should be (25, 401)."
SCALE_SEEN = " Your scale measures {ratios}."


@measured_exercise(
    measure_weights,
    hints=[
        "There is a row for each unit of the layer above, and a column for each input and one "
        "for the bias.",
        "`rng.uniform(low, high, size=(rows, columns))` draws a whole matrix at once.",
        "Work out ε as in `weight_limit`, and draw between `-eps` and `eps`.",
    ],
    symptoms=[
        symptom(
            "not a matrix",
            {", size=shape": ""},
            "Your function has to return a matrix of finite numbers, but it gave {returned}.",
            fatal=True,
        ),
        symptom(
            "transposed",
            {SHAPE: f"{SHAPE}[::-1]"},
            "Your matrix is transposed. Θ has a row for each unit that it feeds and a column for "
            "each input." + SHAPE_SEEN,
        ),
        symptom(
            "no bias column",
            {"n_in + 1": "n_in"},
            "There is no bias column. Each unit has a weight for each input and one more, in "
            "column 0, for the bias unit. Your shape is {shape}, where (25, 401) is expected.",
        ),
        symptom(
            "wrong shape",
            {"(n_out, ": "(n_out + 1, "},
            "The shape is wrong: Θ has a row for each unit that it feeds, and the bias adds a "
            "column but no row. For `n_in` = {n_in} and `n_out` = {n_out} yours is {shape}.",
        ),
        symptom(
            "zeros",
            {DRAW: "np.zeros(shape)"},
            "Your weights are all zeros. Hidden units that start equal get equal gradients and "
            "stay equal, so nothing breaks the symmetry. Each weight needs its own random draw.",
            fatal=True,
        ),
        symptom(
            "constant",
            {DRAW: "np.full(shape, eps)"},
            "Your weights are all the same constant, {first:.3g}. That keeps the symmetry just as "
            "zeros do: equal hidden units stay equal. Each weight needs its own random draw.",
            fatal=True,
        ),
        symptom(
            "identical rows",
            {"size=shape)": "size=shape)[[0] * shape[0]]"},
            "Your rows are identical: one random row is repeated. A row is one hidden unit's "
            "weights, so the units start as copies, and the symmetry between them is not broken.",
        ),
        symptom(
            "identical columns",
            {"size=shape)": "size=shape)[:, [0] * shape[1]]"},
            "Your columns are identical: each unit has one random number for all its inputs, so "
            "at first it sees only their sum. Each weight needs its own random draw.",
        ),
        symptom(
            "bias column last",
            {DRAW: f"{DRAW} * (np.arange(shape[1]) < n_in)"},
            "Your last column is constant, as if it were the bias. The bias is column 0, and the "
            "last column holds the ordinary weights of the last input.",
        ),
        symptom(
            "partly filled",
            {DRAW: f"{DRAW} * (np.arange(shape[0]) > 0)[:, None]"},
            "Part of your matrix is not random: {unfilled} holds a single value throughout. Only "
            "the bias, column 0, may be left at zero.",
        ),
        symptom(
            "large bias",
            {DRAW: f"np.where(np.arange(shape[1]) == 0, 1, {DRAW})"},
            "Your bias column reaches {bias:.3g}, far outside [-ε, ε]. It is the bias unit a₀ that "
            "equals 1; its weights start small like the others, or at zero.",
        ),
        symptom(
            "one-sided",
            {"(-eps, eps": "(0, eps"},
            "Your weights are all {sign}: they run from {low:.3f} to {high:.3f}. The range is "
            "[-ε, ε], centred on zero; with one sign only, as in [0, ε], the terms of z pile up "
            "instead of cancelling, and the units saturate.",
        ),
        symptom(
            "off centre",
            {"(-eps, eps": "(-eps / 2, 1.5 * eps"},
            "Your weights are not centred on zero: they run from {low:.3f} to {high:.3f}. Unless "
            "their mean is 0, the terms of z pile up instead of cancelling.",
        ),
        symptom(
            "normal",
            {"uniform(-eps, eps": "normal(0, eps"},
            "You draw from a normal distribution, a bell with tails, and this exercise asks for a "
            "uniform one, flat between -ε and ε. A normal start can work too, if its variance is "
            "ε² / 3; yours is {variance:.2g} times that.",
        ),
        symptom(
            "not uniform",
            {DRAW: "rng.choice([-eps, eps], size=shape)"},
            "Your weights are not spread evenly over their range. The variance ε² / 3 holds for a "
            "uniform distribution, in which every value between -ε and ε is equally likely.",
        ),
        symptom(
            "fixed scale",
            {LIMIT: "0.12"},
            "Your scale is fixed at about {scale:.2g}, whatever the layer sizes. More inputs add "
            "more variance to z, so ε has to shrink as the layers grow." + SCALE_SEEN,
        ),
        symptom("circulating formula", ROOTS_ADDED, CIRCULATING + SCALE_SEEN),
        symptom("no square root", {LIMIT: "6 / (n_in + n_out)"}, NO_ROOT + SCALE_SEEN),
        symptom("fan-in only", {LIMIT: "np.sqrt(6 / n_in)"}, FAN_IN + SCALE_SEEN),
        symptom("fan-out only", {LIMIT: "np.sqrt(6 / n_out)"}, FAN_OUT + SCALE_SEEN),
        symptom(
            "wrong scale",
            {"np.sqrt(6)": "np.sqrt(24)"},
            "The range is too {width}, so the variance is not 2 / (n_in + n_out)." + SCALE_SEEN,
        ),
        symptom(
            "rng ignored",
            {"rng.": "np.random.default_rng()."},
            "Your draws do not come from `rng`: {randomness}. Draw from the generator that is "
            "passed in, so that the caller's seed decides the weights and a run can be repeated.",
        ),
    ],
)
def random_weights(n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    eps = np.sqrt(6) / np.sqrt(n_in + n_out)
    shape = (n_out, n_in + 1)  # column 0 is the bias
    return rng.uniform(-eps, eps, size=shape)
