"""The one error that a user, not a programmer, has to act on."""

import errno
import re

_SENTENCE_END = re.compile(r"(?<=\.) ")
_COMMAND = re.compile(r"(?<!\S)--[a-z]|\bscmfa (?:check|train|evaluate|audit|index|influence|serve)\b")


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
        return "Out of memory. Close other programs, and try again. A lower --jobs takes less."
    if not isinstance(error, OSError):
        return f"scmfa met a fault of its own ({type(error).__name__}). The terminal has the details, to report."
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "Free some space and try again" if full else "Check the path and its permissions"
    return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}. {remedy}."


def without_commands(message: str) -> str:
    """A message for the app, whose user has no terminal: less its later sentences that name a command or an option."""
    first, *others = _SENTENCE_END.split(message)
    return " ".join([first, *(sentence for sentence in others if not _COMMAND.search(sentence))])
