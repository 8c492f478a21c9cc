"""Training on many machines, with an asynchronous parameter server on Dask.

Whoever can reach a Dask port can run code there. See docs/clusters.md.
"""

from .rule import Average, worker_recipe
from .run import train, training_cluster

__all__ = ["Average", "train", "training_cluster", "worker_recipe"]
