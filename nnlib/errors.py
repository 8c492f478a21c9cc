"""The error for faults that the user can mend."""


class InputError(ValueError):
    """A text, file or setting cannot be used. The command line prints the message alone."""
