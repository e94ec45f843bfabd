"""Functions that choose a kernel by the class of their first argument, a named tuple."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

from numba.core import types

Function = TypeVar("Function", bound=Callable[..., Any])


class Generic(Protocol):
    """A function with a kernel for each class."""

    def __call__(self, first: Any, /, *rest: Any) -> Any: ...

    def register(self, kind: type) -> Callable[[Function], Function]:
        """A decorator for the kernel that serves this class."""


class _Choice:
    """What numba asks of a kernel that it calls, passed on to the one for the first argument."""

    is_compiling = False  # No kernel calls itself.

    def __init__(self, kernels: dict[type, Any]) -> None:
        self._kernels = kernels

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        return self._kernels[args[0].instance_class].part.get_call_template(args, keywords)

    def get_overload(self, args: Any) -> Any:
        return self._kernels[args[0].instance_class].part.get_overload(args)


def generic(declared: Callable[..., Any]) -> Generic:
    """Turn a declaration into a function for which classes `register` their bare kernels.

    It is like `functools.singledispatch`. Inside a kernel, the choice is made when it is compiled.
    """
    kernels: dict[type, Callable[..., Any]] = {}

    @wraps(declared)
    def call(first: Any, *rest: Any) -> Any:
        return kernels[type(first)](first, *rest)

    def register(kind: type) -> Callable[[Function], Function]:
        def add(kernel: Function) -> Function:
            kernels[kind] = kernel
            # The cache's key lists these, and must not depend on the order of imports.
            for each in sorted(kernels, key=lambda each: each.__qualname__):
                kernels[each] = kernels.pop(each)
            return kernel

        return add

    choice: Any = _Choice(kernels)  # numba's type holds it only weakly
    vars(call).update(register=register, choice=choice, _numba_type_=types.Dispatcher(choice))
    return cast(Generic, call)
