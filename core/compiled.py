"""Compiles kernels with numba, releasing the GIL, and caches them for the next start."""

import hashlib
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.typing.templates import infer_global
from numba.extending import register_jitable
from platformdirs import user_cache_path

from core.linking import KernelCache, KernelCompiler

# Kernels take a record, such as a Body, or any that extends it, and numba compiles each apart.
warnings.filterwarnings("ignore", "(?s).*considered a subtype of Record")

_CORE = Path(__file__).parent
# The files without a kernel from which kernels take a constant or the layout of a record.
_KERNEL_INPUTS = (
    *("compiled.py", "linking.py", "records.py", "rules.py", "agents/agent.py", "envs/vector.py"),
    *("experiment/settings.py", "storage/episodes.py", "storage/trajectory.py", "tasks/scene.py"),
    *("worlds/contract.py", "worlds/simulator/state.py"),
    *("kinds/blocks.py", "kinds/items.py", "kinds/mobs.py", "experiment/places.py"),
    "experiment/mission/objectives.py",
)


def kernel_sources() -> list[Path]:
    return [
        path
        for path in sorted(_CORE.rglob("*.py"))
        if path.relative_to(_CORE).as_posix() in _KERNEL_INPUTS
        or b"from core.compiled" in path.read_bytes()
    ]


def _cache_folder() -> Path:
    """A folder named after every source that can end up in a kernel.

    numba notices a change only in a kernel's own file, and would run stale code after a change
    to a function, record or rule that the kernel imports.
    """
    digest = hashlib.sha256()
    for path in kernel_sources():
        digest.update(path.read_bytes())
    return user_cache_path("zombie-arena", appauthor=False) / "kernels" / digest.hexdigest()[:16]


_CACHE_FOLDER = _cache_folder()
with suppress(OSError):
    _CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
_CAN_CACHE = os.access(_CACHE_FOLDER, os.W_OK)  # if not, each start compiles again
# Dividing by zero gives infinity, as in numpy. No C code calls a kernel, so it needs no wrapper.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEES: list[Any] = []  # numba holds them only weakly


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    config: Any = numba.config
    # numba reads the folder when it makes a cache. Other libraries' kernels keep their own.
    usual_folder, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE_FOLDER)
    try:
        jit: Any = numba.njit
        compiled = jit(pipeline_class=KernelCompiler, **_OPTIONS, **options)(function)
        if _CAN_CACHE:
            compiled._cache = KernelCache(function)
        return cast("Function", compiled)
    finally:
        config.CACHE_DIR = usual_folder


def _for_kernels[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Like numba's `register_jitable`, which would compile it again for each kind of caller.

    An option that is left unsaid is inherited from the first caller.
    """
    jit: Any = numba.njit
    usual = {"_nrt": False, "fastmath": False, "forceinline": False, "no_cpython_wrapper": True}
    _CALLEES.append(jit(**usual | options, **_OPTIONS)(function))
    infer_global(function, numba.typeof(_CALLEES[-1]))
    return function


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting."""
    return _compile(function, _nrt=False, nogil=True)


def brief_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, but it keeps the GIL, which would take longer to win back than it runs."""
    return _compile(function, _nrt=False)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels inline. When Python calls it, it runs uncompiled."""
    return _for_kernels(function, forceinline=True)


def tuple_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inner_kernel`, for a function that returns records in a tuple, which no call can."""
    return register_jitable(_nrt=False, inline="always", **_OPTIONS)(function)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inner_kernel`, for a function that is too long or too seldom run to be inlined."""
    return _for_kernels(function)


def array_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that calls BLAS or wants its loops vectorised."""
    return _compile(function, fastmath=True, nogil=True)


def array_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `subroutine`, for a function that only an `array_kernel` calls."""
    return _for_kernels(function, _nrt=True, fastmath=True)
