"""The error that users are meant to read."""


class InputError(ValueError):
    """Something that the user can mend. The message is one line and names the cause."""
