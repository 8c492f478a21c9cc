"""Lesson 03: the cross-entropy and the regularizer together."""

from ... import network
from ...network import Array
from ..checker import Mistake, Prediction, code_exercise
from .fixtures import problems
from .regularization import BIAS_PENALIZED, NO_TWO, ROW_FOR_COLUMN, TWO_LAYERS


@code_exercise(
    cases=problems,
    hints=[
        "There are three steps, and you have written a function for each.",
        "`network.hypothesis(thetas, X)` gives `H`. Each of the other two already divides by m.",
        "Add `network.cross_entropy(H, Y)` and `network.regularizer(thetas, lam, len(X))`.",
    ],
    mistakes=[
        Mistake(
            "penalty missing",
            {" + penalty": ""},
            "The regularizer is missing: you return the cross-entropy alone, whatever λ is.",
        ),
        Mistake(
            "cross-entropy missing",
            {"misfit + ": ""},
            "You return the penalty alone. The cross-entropy is what ties the cost to the data.",
        ),
        Mistake(
            "penalty subtracted",
            {"penalty = ": "penalty = -"},
            "The penalty has the wrong sign, which rewards large weights. It is added, outside "
            "the cross-entropy's minus sign.",
        ),
        Mistake("sign", {"misfit = ": "misfit = -"}, "The cross-entropy has the wrong sign."),
        Mistake(
            "penalty divided by m twice",
            {"penalty = ": "penalty = 1 / m * "},
            "The penalty is divided by m twice. `regularizer` has that factor in it already.",
        ),
        Mistake(
            "cross-entropy divided by m twice",
            {"misfit = ": "misfit = 1 / m * "},
            "The cross-entropy is divided by m twice. `cross_entropy` is a mean already.",
        ),
        Mistake(
            "divided by K too",
            {"misfit = ": "misfit = 1 / Y.shape[1] * "},
            "The cross-entropy is divided by m × K, as a mean over every entry is. The K outputs' "
            "costs are added up, and only the m examples are averaged.",
        ),
        Mistake(
            "lambda twice",
            {"penalty = ": "penalty = lam * "},
            "The penalty is multiplied by λ twice. `regularizer` has that factor in it already.",
        ),
        Mistake("factor 2 missing", {"penalty = ": "penalty = 2 * "}, NO_TWO),
        *(
            Mistake(
                "wrong m",
                {"len(X)": count},
                f"You take the number of {what} for m. It is the number of examples, which are the "
                "rows of `X`.",
            )
            for count, what in [
                ("X.shape[1]", "features"),
                ("Y.shape[1]", "outputs"),
                ("len(thetas)", "matrices"),
            ]
        ),
        Mistake(
            "arguments swapped",
            {"(thetas, lam, m)": "(thetas, m, lam)"},
            "λ and m have changed places in the penalty. λ multiplies it and m divides it.",
        ),
        Mistake(
            "outputs and labels swapped",
            {"cross_entropy(H, Y)": "cross_entropy(Y, H)"},
            "The outputs and the labels have changed places in the cross-entropy, so it takes "
            "the logarithm of the labels. The outputs come first.",
        ),
        Mistake(
            "bias penalized",
            {"regularizer(thetas": "regularizer([network.add_bias(T) for T in thetas]"},
            BIAS_PENALIZED,
        ),
        Mistake(
            "row skipped for column",
            {"regularizer(thetas": "regularizer([T.T for T in thetas]"},
            ROW_FOR_COLUMN,
        ),
        Mistake("depth fixed", {"regularizer(thetas": "regularizer(thetas[:2]"}, TWO_LAYERS),
    ],
)
def full_cost(thetas: list[Array], X: Array, Y: Array, lam: float) -> float:
    m = len(X)
    H = network.hypothesis(thetas, X)
    misfit = network.cross_entropy(H, Y)
    penalty = network.regularizer(thetas, lam, m)
    return misfit + penalty


output_at_huge_lambda = Prediction(
    "output_at_huge_lambda",
    0.1,
    "The weights go to 0, so the image is ignored. The biases are free, and settle where the "
    "cross-entropy of a constant is lowest: at the share of the labels that are 1.",
    wrong={
        0.5: "That is g(0), which would need the biases to be 0 as well. They are not penalized, "
        "so they are still free to lower the cross-entropy.",
        0: "The weights go to 0, but the outputs do not. An output of 0 would cost infinitely "
        "much on each image whose label is 1.",
    },
    hints=[
        "Which numbers does a huge λ force to 0, and which does it leave alone?",
        "An output that ignores the image is a constant h. Its label is 1 for a tenth of the "
        "images, so it costs -0.1 log h - 0.9 log(1 - h). Where is that lowest?",
    ],
    tolerance=0.05,
)
