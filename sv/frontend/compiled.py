"""How recursions are compiled. Importing numba is slow, so modules that use this one are imported late."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def compiled(function: F) -> F:
    """Compile at the first call and keep the result on disk. Sums may be reordered, which lets loops use SIMD."""
    dispatcher = numba.njit(error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to, so each process compiles anew.
        dispatcher.enable_caching()
    return cast(F, dispatcher)
