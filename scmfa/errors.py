"""The one error that a user, not a programmer, has to act on."""


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""
