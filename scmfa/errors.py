"""The one error that a user, not a programmer, has to act on."""


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy.

    Attributes
    ----------
    args : tuple of str
        The message, as for any `ValueError`.

    Examples
    --------
    >>> from scmfa import Model
    >>> Model.load("absent.safetensors")
    Traceback (most recent call last):
    scmfa.errors.UserError: There is no model at absent.safetensors. Check the path.
    """
