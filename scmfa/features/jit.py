"""Compiling kernels with numba, through a cache on disk that is optional and that follows the code they inline."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# numba watches only the file that defines a kernel, and kernels inline code from the files of this package.
_INLINED = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("[!.]*.py"))))).hexdigest()


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole library and scipy.linalg, in 0.4 s. Compiled code needs only its runtime.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(signature, codegen), _INLINED


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with these options. The kernel releases the GIL, and is cached if any cache folder is writable."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        # This is what cache=True does. With no writable folder it raises, and each run then compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate
