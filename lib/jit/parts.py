"""A kernel as another kernel calls it: translated, but neither optimised nor made machine code.

numba would do both for every kernel, and again in each of its callers, so that the innermost were
compiled as many times as calls are deep. Here it happens once, in the kernel that Python calls.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _Unfinished(JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Translator(Compiler):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = _Unfinished(state.targetctx.codegen(), "part")


class Part(CPUDispatcher):
    """Its overloads have no entry point, so each is known by its descriptor."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, {}, options, _Translator)

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres
        self.targetctx.insert_user_function(cres.fndesc, cres.fndesc, [cres.library])

    def get_overload(self, sig: Any) -> Any:
        found: Any = self.overloads[tuple(sig)]
        return found.fndesc

    def _make_finalizer(self) -> Callable[[], None]:
        return lambda: None


class Kernel(CPUDispatcher):
    """A compiled function that other kernels see as its `part`."""

    @cached_property
    def part(self) -> Any:
        """The same function, for other kernels to call."""
        return Part(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> types.Dispatcher:
        return types.Dispatcher(self.part)
