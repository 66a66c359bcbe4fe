"""The one error that a user, not a programmer, has to act on."""

import errno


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


def explained(error: Exception) -> str:
    """An error as one line for the user, with its remedy."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return "Out of memory. Close other programs or lower --jobs, and run the command again."
    if not isinstance(error, OSError):
        return f"scmfa met a fault of its own ({type(error).__name__}). The terminal has the details, to report."
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "Free some space and run the command again" if full else "Check the path and its permissions"
    return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}. {remedy}."
