"""Stored files: arrays and a JSON header in one safetensors file, versioned, checksummed and replaced atomically."""

import hashlib
import json
import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from scmfa.errors import UserError

FORMAT = 2
Arrays = dict[str, np.ndarray]


def key_of(*parts: Any) -> str:
    """A short name for any mix of JSON values, arrays and dicts of arrays."""

    def summary(array: np.ndarray) -> list[Any]:
        return [array.shape, array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=summary).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def file_stem(text: str) -> str:
    """`text` as a safe file name. Different texts get different names, even where the disk ignores case."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")[:60]
    return plain if plain == text else f"{plain}-{key_of(text)[:8]}".lstrip("-")


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def pack(arrays: Mapping[str, np.ndarray], metadata: dict[str, str] | None = None) -> bytes:
    # safetensors writes an array's memory as it lies, so a transposed view would come back scrambled.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()}, metadata)


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or on a full disk, `path` holds either all of `content` or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps(header)
    metadata = {"kind": kind, "format": str(FORMAT), "header": text, "checksum": _checksum(text, arrays)}
    write_atomically(path, pack(arrays, metadata))


def read(path: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays that `write` stored."""
    if not path.is_file():
        raise UserError(f"There is no {kind} at {path}. Check the path.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if int(metadata["format"]) > FORMAT:
                raise UserError(
                    f"{path} has format {metadata['format']}, and this scmfa reads up to {FORMAT}. Upgrade scmfa."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["kind"] != kind or metadata["checksum"] != _checksum(metadata["header"], arrays):
            raise damaged(path, kind)
        return json.loads(metadata["header"]), arrays
    except UserError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, kind) from error


def peek(path: Path, kind: str) -> dict[str, Any] | None:
    """The header alone, which is quick and unchecked. None if the file is not of this kind and a known format."""
    with suppress(SafetensorError, OSError, KeyError, TypeError, ValueError), safe_open(path, "numpy") as file:
        metadata = file.metadata()
        if metadata["kind"] == kind and int(metadata["format"]) <= FORMAT:
            return json.loads(metadata["header"])
    return None


def damaged(path: Path, kind: str) -> UserError:
    return UserError(f"{path} is damaged or is not an scmfa {kind}. Restore it, or delete it and build it again.")


def _checksum(header: str, arrays: Mapping[str, np.ndarray]) -> str:
    total = zlib.crc32(header.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name}{array.shape}{array.dtype.str}".encode(), total)
        total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return f"{total:08x}"
