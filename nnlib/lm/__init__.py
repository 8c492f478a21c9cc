"""The four-layer neural language model: `model.py` is its mathematics, and `train` runs it."""

from .model import Architecture, Draws, initial_weights, loss_and_gradients
from .neural import NeuralModel, Report
from .recipes import PRESETS, Recipe, make_recipe
from .run import train
from .trainer import Trainer

__all__ = [
    "PRESETS",
    "Architecture",
    "Draws",
    "NeuralModel",
    "Recipe",
    "Report",
    "Trainer",
    "initial_weights",
    "loss_and_gradients",
    "make_recipe",
    "train",
]
