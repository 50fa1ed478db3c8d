"""Compile the kernels with Numba, and keep the machine code between processes where possible."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: Callable | None = None, **options: Any) -> Any:
    """Compile a function on first use. It releases the GIL; `options` go to ``numba.njit``.

    The cache only saves time: when it is damaged, full or has no writable folder, the function is
    compiled again. With ``NUMBA_DISABLE_JIT=1`` it runs as plain Python.
    """
    if function is None:
        return partial(kernel, **options)
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # machine code does not warn either
    compiled = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError, OSError):  # Numba found no folder to write to
        compiled._cache = _KernelCache(function)
    return compiled


class _KernelCache(FunctionCache):
    """Numba's choice of folder and its serialisation, with `_Files` as the store."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        self._cache_file = _Files(Path(self.cache_path), name, _source_digest(function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load all of its compiler, of which machine code needs only the runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _Files:
    """One file per signature and processor, which starts with its own checksum.

    Unlike Numba's shared index, this cannot be left inconsistent by a crash or by two processes.
    """

    def __init__(self, folder: Path, name: str, version: str) -> None:
        self.folder, self.name, self.version = folder, name, version

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(code) if hashlib.sha256(code).digest() == checksum else None

    def save(self, key: Any, compiled: Any) -> None:
        for file in self.folder.glob(f"{self.name}.*.nbc"):
            if self.version not in file.name:
                file.unlink(missing_ok=True)
        code = dumps(compiled)
        self._path(key).write_bytes(hashlib.sha256(code).digest() + code)

    def _path(self, key: Any) -> Path:
        return self.folder / f"{self.name}.{self.version}.{_digest(repr(key).encode())}.nbc"


def _source_digest(function: Callable) -> str:
    """Covers all that is compiled in: its module, those it takes kernels from, and the vectors."""
    files = {Path(__file__).with_name(f"{name}.py") for name in ("compiler", "simd", "lanes")}
    pending = [function]
    while pending:
        function = pending.pop()
        if (file := Path(inspect.getfile(function))) not in files:
            files.add(file)
            pending += [item.py_func for item in function.__globals__.values() if is_jitted(item)]
    parts = [numba.__version__, np.__version__, *sorted(map(_file_digest, files))]
    return _digest(" ".join(parts).encode())


@cache
def _file_digest(file: Path) -> str:
    return _digest(file.read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
