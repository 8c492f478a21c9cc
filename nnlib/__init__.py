"""A hands-on course on how neural networks learn, and the library under it."""
