class Error(Exception):
    """A call has failed. The message is the command line's."""


class InputError(Error, ValueError):
    """Something that the caller can put right. The message names the cause and the remedy."""


class FigureWarning(UserWarning):
    """A reason to doubt a result's figures."""
