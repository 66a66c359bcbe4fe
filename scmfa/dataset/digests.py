"""The digest by which a file is known, in caches, models and the record of results."""

import hashlib
import io
from pathlib import Path


def file_digest(file: Path | bytes) -> str:
    """Half of the SHA-256 of a file, or of the content of one."""
    with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
