"""The `cuda` engine: cuBLAS products and our own kernels, with a step replayed as one graph.

kernels/      the CUDA C, a file per job
sources.py    reads it, and checks each launch against the kernel's parameters
card.py       what the engine asks of CuPy: memory, launches, streams, graphs
blas.py       the products
matrices.py   how weights lie on the card, and their look-up and update
step.py       the order of a step
engine.py     feeding it batches
"""
