"""Stored files: arrays and a JSON header in one safetensors file, versioned, checksummed and replaced atomically."""

import hashlib
import json
import os
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from scmfa.errors import UserError

FORMAT = 2
_PAUSES = (0.01, 0.05, 0.2, 1, 3)  # seconds
Arrays = dict[str, np.ndarray]


class DamagedFile(UserError):
    def __init__(self, path: Path, kind: str) -> None:
        super().__init__(f"{path} is damaged or is not an scmfa {kind}. Restore it, or delete it and build it again.")


def key_of(*parts: Any) -> str:
    """A short name for any mix of JSON values, arrays and dicts of arrays."""

    def summary(array: np.ndarray) -> list[Any]:
        return [array.shape, array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=summary).encode()).hexdigest()[:24]


def file_stem(text: str) -> str:
    """`text` as a safe file name. Different texts get different names, even where the disk ignores case."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")[:60]
    return plain if plain == text else f"{plain}-{key_of(text)[:8]}".lstrip("-")


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def text_array(value: Any) -> np.ndarray:
    """A JSON value as bytes, for what grows with the number of works: a header holds no more than 100 MB."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_text_array(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def digest_array(digests: np.ndarray) -> np.ndarray:
    """Digests (n,) of type S32 as uint8, since safetensors has no strings."""
    return digests.view(np.uint8)


def places_in(stored: np.ndarray, digests: np.ndarray) -> np.ndarray:
    """The place (n,) of each digest in a `digest_array`, or -1."""
    places = {digest: place for place, digest in enumerate(stored.view("S32").tolist())}
    return np.array([places.get(digest, -1) for digest in digests.tolist()], np.intp)


def pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save(_contiguous(arrays))


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or on a full disk, `path` holds either all of `content` or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        for pause in _PAUSES:
            with suppress(PermissionError):  # on Windows, while a reader such as the app has the old file open
                partial.replace(path)
                return
            time.sleep(pause)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps(header)
    metadata = {"kind": kind, "format": str(FORMAT), "header": text, "checksum": _checksum(text, arrays)}
    write_atomically(path, safetensors.numpy.save(_contiguous(arrays), metadata))


def read(path: Path, kind: str) -> tuple[int, dict[str, Any], Arrays]:
    """The format, header and arrays that `write` stored."""
    if not path.is_file():
        raise UserError(f"There is no {kind} at {path}. Check the path.")
    with checking(path, kind), safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if (version := int(metadata["format"])) > FORMAT:
            raise UserError(f"{path} has format {version}, and this scmfa reads up to {FORMAT}. Upgrade scmfa.")
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["kind"] != kind or metadata["checksum"] != _checksum(metadata["header"], arrays):
            raise DamagedFile(path, kind)
        return version, json.loads(metadata["header"]), arrays


@contextmanager
def checking(path: Path, kind: str) -> Iterator[None]:
    """Whatever is missing or misshapen in what is read here is damage to the file."""
    try:
        yield
    except UserError:
        raise
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise DamagedFile(path, kind) from error


def peek(path: Path, kind: str) -> dict[str, Any] | None:
    """The header alone, which is quick and unchecked. None if the file is not of this kind and a known format."""
    with suppress(SafetensorError, OSError, KeyError, TypeError, ValueError), safe_open(path, "numpy") as file:
        metadata = file.metadata()
        if metadata["kind"] == kind and int(metadata["format"]) <= FORMAT:
            return json.loads(metadata["header"])
    return None


def _contiguous(arrays: Mapping[str, np.ndarray]) -> Arrays:
    # safetensors writes an array's memory as it lies, so a transposed view would come back scrambled.
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def _checksum(header: str, arrays: Mapping[str, np.ndarray]) -> str:
    total = zlib.crc32(header.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name}{array.shape}{array.dtype.str}".encode(), total)
        total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return f"{total:08x}"
