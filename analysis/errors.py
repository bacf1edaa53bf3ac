"""The two ways in which a request can fail without a fault in the program."""


class InputError(ValueError):
    """A user's mistake. The message names the cause and the remedy."""


class NotEstimableError(InputError):
    """The data cannot support a number. The message names the cause and the items at fault."""
