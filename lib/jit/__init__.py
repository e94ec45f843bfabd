"""Compilation of numba kernels, with a disk cache that notices every edit that matters."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from lib.jit.cache import KernelCache
from lib.jit.dispatch import generic as generic
from lib.jit.parts import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
# A call that is not inlined may be linked to any loaded copy of its kernel. Copies round
# differently, so results would depend on what was compiled or loaded before.
_OPTIONS |= {"forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It releases the GIL, so it can run on threads."""
    return _compiled(function, _nrt=True)


def bare_kernel(function: Function) -> Function:
    """A kernel that works in arrays it is given: it can neither allocate nor return one.

    In exchange numba counts no references, which would otherwise take half the sampler's time.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    options |= _OPTIONS
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    dispatcher: Any = Kernel(function, {}, options | {"nopython": True})
    dispatcher._cache = KernelCache(function, options)
    return cast(Function, dispatcher)
