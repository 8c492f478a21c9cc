"""The catalog and the small texts, installed as `nnlib.data`."""
