"""The options that our loops give to `numba.njit`, and the care that its cache needs.

Importing this takes half a second, so import a module of loops inside the function that runs them. The cache watches
only a loop's own file: pass as an argument any constant from another. A loop checks no index.
"""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., object])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_MACHINE = numba.__version__, binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def _is_ours(folder: Path) -> bool:
    """Close a folder to other users, and say whether it is ours and they have left nothing in it."""
    folder.chmod(0o700)
    return all(path.lstat().st_uid == os.geteuid() for path in [folder, *folder.glob("*.nb[ci]")])


def jit(function: F) -> F:
    """Compile a loop at its first call, and cache it if there is a safe place. Call it with one set of types."""
    source = Path(inspect.getfile(function))
    # Jobs that fill numba's cache together can mix up the versions of a function, so each version gets its own name.
    version = repr((source.read_bytes(), Path(__file__).read_bytes(), _MACHINE))
    function.__qualname__ += "_" + hashlib.sha256(version.encode()).hexdigest()[:12]
    with suppress(RuntimeError, OSError):  # No folder can be written, or it is another user's.
        cached = numba.njit(cache=True, **_OPTIONS)(function)
        folder = Path(cached.stats.cache_path)
        if folder.parent == source.parent or _is_ours(folder):  # Python trusts __pycache__ too.
            return cast(F, cached)
    return cast(F, numba.njit(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """A function that only the loops of its own file call. It is cached as a part of them."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))
