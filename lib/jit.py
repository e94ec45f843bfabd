"""Compilation of numba kernels, with a disk cache that notices every edit.

numba checks only the file in which a kernel is defined, so it would keep running a stale copy of
a kernel that is called from another file. The cache folder is therefore named after the sources of
all the kernels that a package can call.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent
# Reordering sums lets loops vectorise. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


@cache
def cache_folder(package: str) -> Path:
    """Where the compiled kernels of one subpackage of `lib` are kept."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for folder in sorted({"sampler", package}):
        for path in sorted((_ROOT / folder).glob("*.py")):
            source = path.read_bytes()
            if b"lib.jit" in source or b"NamedTuple" in source:
                digest.update(source)
    return user_cache_path("rankbook") / f"{package}-{digest.hexdigest()[:16]}"


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It releases the GIL, so it can run on threads.

    A kernel may call those of its own subpackage and of `lib.sampler`.
    """
    return _compiled(function, _nrt=True)


def bare_kernel(function: Function) -> Function:
    """A kernel that works in arrays it is given: it can neither allocate nor return one.

    In exchange numba counts no references, which would otherwise take half the sampler's time.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    package = Path(function.__code__.co_filename).parent.name
    options |= {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    # A call that is not inlined may be linked to any loaded copy of its kernel. Copies round
    # differently, so results would depend on what was compiled or loaded before.
    options |= {"forceinline": True, "no_cfunc_wrapper": True}
    outside = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_folder(package))  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    finally:
        numba.config.CACHE_DIR = outside  # type: ignore[attr-defined]
