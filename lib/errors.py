"""The two errors that a caller is expected to handle, their wording, and checks on arguments."""

import re
import reprlib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from os import PathLike, fsdecode
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

SWITCHES = (
    "conditioned",
    "equivalent_groups",
    "force",
    "higher_is_better",
    "lower_is_better",
    "sensitivity",
    "shortfall",
)
"""The flags that take no value."""

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_PROSE = r"--|(?:or|and|instead|too)\b"
# Quoted text is the user's, and is passed over. A bare word is a value if it ends a clause.
_FLAG = re.compile(
    rf'"[^"]*"|(?<![^\s(])--(?P<name>[a-z][a-z-]*)'
    rf'(?: (?P<value>"[^"]*"|{_NUMBER}(?!\w)|(?!{_PROSE})[^\s,.;:()]+(?=[,.;:)]| or |$)))?'
)


class InputError(ValueError):
    """The data or an option cannot be used. The message names the place and the way out.

    A message may be written with flags. Python shows the keywords that they mirror, and the
    command prints it as `written`.

    >>> print(InputError('Pass --missing 99, --model pcm or --items "Q*"; or see --max-score.'))
    Pass missing=99, model="pcm" or items="Q*"; or see max_score=.
    >>> print(InputError("Give --expected instead."))
    Give expected= instead.
    """

    def __init__(self, message: str) -> None:
        super().__init__(as_keywords(message))
        self.written = message


class ConvergenceError(RuntimeError):
    """Sampling reached its cap before the stopping rule was met.

    The unconverged fit is in the attribute `fit`, for its `diagnostics()`.
    """

    def __init__(self, message: str, fit: Any = None) -> None:
        super().__init__(message)
        self.fit = fit


def as_keywords(message: str) -> str:
    """A message with its flags spelt as the keywords that mirror them."""

    def keyword(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found[0]
        name, value = found["name"].replace("-", "_"), found["value"]
        if name in SWITCHES:
            return f"{name}=True {value or ''}".rstrip()
        if value is None:
            return f"{name}=" if found.start() else name
        return f"{name}={value}" if re.fullmatch(rf'".*"|{_NUMBER}', value) else f'{name}="{value}"'

    return _FLAG.sub(keyword, message)


def listing(names: Iterable[object], most: int = 6, quote: str = '"') -> str:
    """Names for a message: the first few, and a count of the others.

    >>> listing(["Q1", "Q2", "Q3"], most=2)
    '"Q1", "Q2" and 1 more'
    """
    names = list(names)
    shown = ", ".join(f"{quote}{str(name)[:60]}{quote}" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def wrong(name: str, wanted: str, value: object) -> InputError:
    """The error for a keyword whose `value` is not what is `wanted`.

    >>> print(wrong("seed", "a whole number", "1"))
    seed must be a whole number, not '1'.
    """
    plain = value is None or isinstance(value, str | bytes | list | tuple)
    shown = reprlib.repr(value) if plain else f"an object of type {type(value).__name__}"
    return InputError(
        f"{name} must be {wanted}, not {value if isinstance(value, Real) else shown}."
    )


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Raise an `InputError` that lists the options, unless `value` is one of them."""
    if isinstance(value, str) and value in options:
        return
    listed = f"one of {', '.join(map(repr, options))}"
    if not isinstance(value, str):
        raise wrong(name, listed, value)
    close = get_close_matches(value.lower(), options, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"Unknown {name} {value!r}: use {listed}.{hint}")


def check_count(name: str, value: Any, least: int, most: float = inf) -> None:
    """Raise an `InputError` unless `value` is a whole number from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limits = f"of at least {least:,}" if most == inf else f"from {least:,} to {most:,}"
        raise wrong(name, f"a whole number {limits}", value)


def check_number(
    name: str, value: Any, low: float = -inf, high: float = inf, wanted: str = "a number"
) -> None:
    """Raise an `InputError` unless `value` is a number strictly between the limits."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        raise wrong(name, wanted, value)


def check_share(name: str, value: Any, example: float) -> None:
    """Raise an `InputError` unless `value` is strictly between 0 and 1."""
    check_number(name, value, 0, 1, f"between 0 and 1, such as {example}")


def check_switch(name: str, value: object) -> None:
    """Raise an `InputError` unless `value` is true or false. The text "no" would count as true."""
    if isinstance(value, Collection) or value not in (True, False):
        raise wrong(name, "True or False", value)


def check_type(name: str, value: object, kind: Any, wanted: str) -> None:
    """Raise an `InputError` unless `value` is an instance of `kind`, described as `wanted`."""
    if not isinstance(value, kind):
        raise wrong(name, wanted, value)


def as_path(name: str, value: Any) -> Path:
    """`value` as a path, with any `~` expanded."""
    if not isinstance(value, str | PathLike) or "\0" in (text := fsdecode(value)) or not text:
        raise wrong(name, "a path, as text or a Path", value)
    return Path(expanduser(text))


def as_array(name: str, value: Any, wanted: str, kinds: str = "") -> "NDArray[Any]":
    """`value` as an array that is not ragged, and has one of NumPy's `kinds` if any are given."""
    import numpy as np  # not at the top, because the command's help must load quickly

    try:
        array = np.asarray(value)
    except ValueError:
        raise wrong(name, wanted, value) from None
    if kinds and array.size and array.dtype.kind not in kinds:
        raise wrong(name, wanted, value)
    return array


def as_numbers(name: str, value: Any) -> "NDArray[Any]":
    """`value`, a number or an array of numbers, as floats."""
    wanted = "a number, or a list of numbers"
    array = as_array(name, value, wanted, "iufO")
    if array.dtype.kind == "O":
        array = as_array(name, array.tolist(), wanted, "iuf")
    return array.astype(float)
