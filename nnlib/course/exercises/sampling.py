"""Lesson 12: the cost of the output layer, the sampled softmax, and temperature."""

import numpy as np

from ...network import Array
from ..checker import Mistake, Prediction, code_exercise

output_share = Prediction(
    "output_share",
    0.887,
    "The output layer does 1,280,000 multiplications, and the two hidden layers 163,840.",
    wrong={
        0.47: "You count the look-up as a product. It copies four rows, and multiplies nothing.",
        0.951: "You give the first layer 128 inputs. It gets four vectors side by side: 512.",
        0.907: "The second hidden layer is left out. It does 256 × 128 multiplications.",
        0.94: "You give the output layer 256 inputs. It is fed by hidden layer 2, which has 128.",
        0.113: "That is the share of the two hidden layers. The output layer has the rest.",
        88.7: "That is the percentage. Give it as a share, between 0 and 1.",
    },
    hints=[
        "A matrix does one multiplication per entry and example. The look-up does none.",
        "W1 is 256 × 512, W2 is 128 × 256, and the output vectors are 10,000 × 128.",
    ],
    tolerance=0.005,
)


def _cases() -> list[tuple[Array, int, Array, Array]]:
    rng = np.random.default_rng(9)
    specs = [(9, 4, [0, 7, 2]), (6, 0, [3, 1, 3, 5, 1]), (12, 7, [2, 11, 0, 5])]
    return [
        (rng.normal(size=V), target, np.array(negatives), rng.dirichlet(np.full(V, 2)))
        for V, target, negatives in specs
    ]


_CORRECTION = "np.log(K * q[candidates])"
_TARGET_UNCORRECTED = (
    "You correct the negatives but not the target. The network is not told which candidate is "
    "which, so the same correction applies to all K + 1."
)


@code_exercise(
    cases=_cases,
    hints=[
        "`np.append(target, negatives)` lists the candidates, with the target first.",
        "Take their scores, and subtract `np.log(K * q[candidates])`.",
        "The loss is the log of the sum of their exponentials, minus the target's corrected score.",
    ],
    mistakes=[
        Mistake(
            "no correction",
            {_CORRECTION: "0"},
            "The scores are not corrected by log(K q). A common word is then pushed down each of "
            "the many times that it is drawn, and the network learns p / q instead of p.",
        ),
        Mistake(
            "correction added",
            {"] - ": "] + "},
            "You add the correction. A word that is often drawn is less likely to be the target "
            "when it turns up, so its log(K q) is subtracted.",
        ),
        Mistake(
            "correction without the log",
            {"np.log(K * ": "(K * "},
            "You subtract K q itself. Dividing eˢ by K q means subtracting its logarithm from s.",
        ),
        *(
            Mistake(
                "target not corrected",
                {_CORRECTION: f"np.append(0, np.log({expected}))"},
                _TARGET_UNCORRECTED,
            )
            for expected in ("K * q[negatives]", "q[negatives]")
        ),
        Mistake(
            "target not in the sum",
            {"np.exp(corrected).sum": "np.exp(corrected[1:]).sum"},
            "The softmax's denominator holds only the negatives. The target is a candidate too; "
            "without it the ratio is no probability, and the loss can fall without end.",
        ),
        Mistake(
            "repeats dropped",
            {"(target, negatives)": "(target, np.unique(negatives))"},
            "A word that was drawn twice counts only once. The correction allows for how often a "
            "word is drawn, so each draw is a candidate.",
        ),
        Mistake(
            "all the words",
            {"(target, negatives)": "(target, np.delete(np.arange(len(q)), target))"},
            "Your softmax runs over the whole vocabulary, which is the cost that sampling is "
            "meant to avoid. Only the target and the negatives take part.",
        ),
        Mistake(
            "sign",
            {"return -": "return "},
            "The sign is turned. The loss is minus the log-probability, and so is positive.",
        ),
        Mistake(
            "logarithm missing",
            {"-np.log(p[0])": "p[0]"},
            "You return the target's probability. The loss is minus its logarithm.",
        ),
    ],
)
def sampled_loss(scores: Array, target: int, negatives: Array, q: Array) -> float:
    K = len(negatives)
    candidates = np.append(target, negatives)
    corrected = scores[candidates] - np.log(K * q[candidates])
    corrected = corrected - corrected.max()
    p = np.exp(corrected) / np.exp(corrected).sum()
    return -np.log(p[0])


cooled_probability = Prediction(
    "cooled_probability",
    0.941,
    "The squares are 0.64 and 0.04, so odds of 4 to 1 have become 16 to 1.",
    wrong={
        0.64: "That is 0.8 squared. The powers have to be divided by their sum, to add up to 1.",
        0.667: "You raise to the power T, which flattens. The power is 1/T, here 2.",
        0.8: "Dividing the probabilities by T changes nothing once they are normalized. It is "
        "the scores, their logarithms, that are divided.",
        0.769: "You put the probabilities through the softmax as if they were scores. The scores "
        "are their logarithms.",
    },
    hints=[
        "With T = 0.5, the power 1/T is 2.",
        "Square both, and divide by the sum of the squares.",
    ],
    tolerance=0.005,
)
