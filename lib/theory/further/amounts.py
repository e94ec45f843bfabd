"""The least round amount of further data that meets a goal."""

from bisect import bisect_left
from collections.abc import Callable
from math import inf

MULTIPLES = [float(f"{digits}e{power}") for power in range(-3, 11) for digits in range(10, 100)]
"""From 0.01 up, to two significant digits."""
WHOLE = [float(x) for x in range(1, 100)] + [x for x in MULTIPLES if x >= 100]


def least(meets: Callable[[float], bool], amounts: list[float]) -> float:
    """An amount that `meets` a goal when the one before does not; infinite if the last fails.

    >>> least(lambda x: x * x > 2, MULTIPLES), least(lambda x: x > 123, WHOLE)
    (1.5, 130.0)
    """
    return amounts[bisect_left(amounts, True, key=meets)] if meets(amounts[-1]) else inf


def written(amount: float) -> str:
    """A number for a sentence.

    >>> written(12000.0), written(2.5), written(0.031)
    ('12,000', '2.5', '0.031')
    """
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.2g}"
