"""Quintic interpolation in the weighted score t = Σ λ·y, from a few dozen nodes.

On one form a person enters only through t, and whatever is averaged over their posterior is smooth
in it. With u the share of the largest t, the nodes are equally spaced in √u − √(1 − u), which
crowds them towards zero and perfect scores, where the tails of G make things change fastest.
"""

import numpy as np

from lib.jit import kernel

STENCIL = 6


@kernel
def node_share(node: int, nodes: int) -> float:
    """The share u at which a node lies."""
    v = 2 * node / (nodes - 1) - 1
    return (v + np.sqrt(2 - v * v)) ** 2 / 4


@kernel
def node_position(share: float, nodes: int) -> float:
    """The inverse of `node_share`: where a share falls, as a fractional node number."""
    return (np.sqrt(share) - np.sqrt(abs(1 - share)) + 1) * (nodes - 1) / 2


@kernel
def stencil(position: float, nodes: int) -> tuple[int, tuple[float, ...]]:
    """The first of the six nodes around a position, and their Lagrange weights."""
    # A diverging trajectory may bring a NaN, which must not become an index.
    first = min(int(position) - 2, nodes - STENCIL) if 2 < position < nodes else 0
    a = position - first
    b, c, d, e, f = a - 1, a - 2, a - 3, a - 4, a - 5
    ab, cd, ef = a * b, c * d, e * f
    low, middle, high = cd * ef, ab * ef / 12, ab * cd
    return first, (
        -b * low / 120,
        a * low / 24,
        -d * middle,
        c * middle,
        -f * high / 24,
        e * high / 120,
    )
