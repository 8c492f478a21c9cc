"""The lesson notebooks, installed as `nnlib.lessons`."""
