"""The one error that users are meant to read."""


class VadtmError(ValueError):
    """Input or settings that cannot be used. The message names the cause and the remedy."""
