"""The one error that users are meant to see."""


class InputError(ValueError):
    """A mistake in a file, flag or setting. Its message gives the cause and what to do."""
