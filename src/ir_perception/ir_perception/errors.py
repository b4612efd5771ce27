"""The errors that reach a user."""


class InputError(Exception):
    """Something that the user supplied cannot be used. The message is one line that names it and the cause."""


class InferenceError(Exception):
    """A network could not run, or gave an answer that cannot be trusted."""
