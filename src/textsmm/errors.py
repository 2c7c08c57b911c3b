"""The error that users are meant to read, and how to tell Ctrl-C from one."""


class InputError(ValueError):
    """Something that the user can mend. The message is one line and names the cause."""


def interruption(error: BaseException | None) -> KeyboardInterrupt | None:
    """Compiled code that is interrupted, while imported or called, reports some other error on top."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error
