"""Part I: a sigmoid network of any depth, written to be held against the formulas.

    sizes   [s1, ..., sL], the number of units in each layer
    thetas  one matrix per step between layers, (s[l+1], s[l] + 1), with the bias in column 0
    X       (m, s1), one example per row, with no column of ones
    Y, H    (m, K), the labels and the network's outputs

No function here changes its arguments.
"""

from .checking import check_gradient, numerical_gradient, relative_difference
from .deltas import backprop, backward, cost_and_gradients, sigmoid_gradient
from .initialization import initial_thetas, random_weights
from .objective import cost, cross_entropy, cross_entropy_from_z, regularizer
from .propagation import add_bias, forward, hypothesis, sigmoid
from .shapes import Array, layer_sizes
from .training import accuracy, gradient_descent, one_hot, predict, train
from .unrolling import roll, unroll

__all__ = [
    "Array",
    "accuracy",
    "add_bias",
    "backprop",
    "backward",
    "check_gradient",
    "cost",
    "cost_and_gradients",
    "cross_entropy",
    "cross_entropy_from_z",
    "forward",
    "gradient_descent",
    "hypothesis",
    "initial_thetas",
    "layer_sizes",
    "numerical_gradient",
    "one_hot",
    "predict",
    "random_weights",
    "regularizer",
    "relative_difference",
    "roll",
    "sigmoid",
    "sigmoid_gradient",
    "train",
    "unroll",
]
