"""The lessons' widgets, a module per lesson, all built on `base.Widget`."""
