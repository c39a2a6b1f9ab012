"""Loops that numba compiles once, and that later processes run without it.

Importing numba and reading its own cache takes half a second, which is longer than most tools work. So the machine
code is kept in a file, and loaded with llvmlite alone in a fifteenth of that time.

A loop takes arrays, integers and floats, and leaves its results in arrays that overlap no other. It allocates nothing,
checks no index, and calls only the `helper` functions of its own module. Sums may be reordered, for SIMD.
"""

import ctypes
import hashlib
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from sv.arrays import FloatArray

F = TypeVar("F", bound=Callable[..., object])
Loop = TypeVar("Loop", bound=Callable[..., None])
_Kind = tuple[str, int, bool] | str  # An array's type, dimensions and whether it is contiguous, or a number's type.

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
_ENTRY = "loop"
_new_helpers: list[Callable[..., object]] = []
_engines: list[object] = []  # Each owns the memory that its code lies in.


def padded(count: int) -> int:
    """The next multiple of 16. SIMD takes 16 values as quickly as one, but what is left over it takes one by one."""
    return -(-count // 16) * 16


def aligned(shape: Sequence[int], value: float) -> FloatArray:
    """A float32 array that starts where a cache line does. SIMD reads one twice as fast as any other."""
    size = math.prod(shape)
    room = np.full(size + 16, value, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)


def helper(function: F) -> F:
    """Let compiled loops call a function."""
    _new_helpers.append(function)
    return function


def compiled(function: Loop) -> Loop:
    """Run a function as machine code, which is made at its first call with each kind of arguments."""

    @wraps(function)
    def call(*arguments: Any) -> None:
        kinds, words = list[_Kind](), list[int | float]()
        for value in arguments:
            if isinstance(value, np.ndarray):
                kinds.append((value.dtype.str, value.ndim, value.flags.c_contiguous))
                words += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
            else:
                kinds.append("float64" if isinstance(value, float | np.floating) else "intp")
                words.append(float(value) if kinds[-1] == "float64" else int(value))
        if _load(function, tuple(kinds))(ctypes.c_void_p(), ctypes.c_void_p(), *words):
            raise RuntimeError(f"the compiled loop {function.__name__} failed")

    return cast(Loop, call)


def _parameters(kinds: Sequence[_Kind]) -> Iterator[Any]:
    """Numba's calling convention: places for a result and an error, then each array as the fields that `call` lists."""
    yield from [ctypes.POINTER(ctypes.c_void_p)] * 2
    for kind in kinds:
        words = 1 if isinstance(kind, str) else 5 + 2 * kind[1]
        yield from [ctypes.c_double if kind == "float64" else ctypes.c_ssize_t] * words


@cache
def _processor() -> tuple[str, str]:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def _machine() -> Any:
    from llvmlite import binding

    name, features = _processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


def _compile(function: Callable[..., None], kinds: Sequence[_Kind]) -> bytes:
    import numba
    from llvmlite import binding
    from numba.core.compiler import Compiler
    from numba.extending import register_jitable

    class WithoutOverlaps(Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            self.state.flags.noalias = True  # Otherwise every inner loop starts by comparing addresses.
            return super().define_pipelines()

    while _new_helpers:
        register_jitable(forceinline=True, **_OPTIONS)(_new_helpers.pop())
    signature = tuple(
        getattr(numba, kind)
        if isinstance(kind, str)
        else numba.types.Array(numba.from_dtype(np.dtype(kind[0])), kind[1], "C" if kind[2] else "A")
        for kind in kinds
    )
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": WithoutOverlaps}
    loop = numba.njit(signature, **bare, **_OPTIONS)(function)
    module = binding.parse_assembly(loop.inspect_llvm(signature))
    entry = module.get_function(loop.overloads[signature].fndesc.llvm_func_name)
    entry.name = _ENTRY
    outside = [f.name for f in module.functions if f.is_declaration and f.name.startswith(("numba", "NRT", "__svml"))]
    if outside or len(list(entry.arguments)) != len(list(_parameters(kinds))):
        raise RuntimeError(f"{function.__name__}, as numba {numba.__version__} compiles it, cannot run without numba")
    return bytes(_machine().emit_object(module))


def _machine_code(function: Callable[..., None], kinds: Sequence[_Kind]) -> bytes:
    """From beside the source or from the user's cache. Where neither can be written, each process compiles anew."""
    from llvmlite import __version__

    source = Path(str(sys.modules[function.__module__].__file__))
    depends_on = source.read_bytes(), Path(__file__).read_bytes(), function.__name__, kinds, _processor(), __version__
    name = f"{source.stem}.{function.__name__}.{hashlib.sha256(repr(depends_on).encode()).hexdigest()[:20]}.o"
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    files = source.parent / "__pycache__" / name, home / "kaldi-sv" / "loops" / name
    for file in files:
        with suppress(OSError):
            content = file.read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():  # Another job may be writing it.
                return content[32:]
    code = _compile(function, kinds)
    for file in files:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(hashlib.sha256(code).digest() + code)
            break
    return code


@cache
def _load(function: Callable[..., None], kinds: Sequence[_Kind]) -> Callable[..., int]:
    from llvmlite import binding

    code = binding.ObjectFileRef.from_data(_machine_code(function, kinds))
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())
    _engines.append(engine)
    engine.add_object_file(code)
    engine.finalize_object()
    return ctypes.CFUNCTYPE(ctypes.c_int32, *_parameters(kinds))(engine.get_function_address(_ENTRY))
