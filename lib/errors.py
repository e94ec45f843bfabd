"""The two errors that a caller is expected to handle."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """The data or an option cannot be used. The message names the place and the way out."""


class ConvergenceError(RuntimeError):
    """Sampling reached its cap before the stopping rule was met.

    The unconverged fit is in the attribute `fit`, for its `diagnostics()`.
    """

    def __init__(self, message: str, fit: Any = None) -> None:
        super().__init__(message)
        self.fit = fit


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Raise an `InputError` that lists the options, unless `value` is one of them."""
    if isinstance(value, str) and value in options:
        return
    close = get_close_matches(str(value).lower(), options, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"Unknown {name} {value!r}: use one of {', '.join(map(repr, options))}.{hint}")
