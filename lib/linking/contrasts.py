"""Two forms side by side, on the items that they share. An omission counts as wrong."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from lib.arrays import FloatArray
from lib.linking.takers import Takers

_MOST_FORMS = 40
_SPREAD_RATIO, _SPREAD_LEVEL = 1.4, 0.002  # of the variances of the shared score
_FEWEST_TAKERS = 50
_CERTAIN = 3.5  # standard errors


class Contrast(NamedTuple):
    """A pair of forms, the abler second, and z statistics of their shared scores."""

    low: int
    high: int
    gap: float  # in SDs of that score
    mean_z: float
    spread_z: float  # zero unless the variances are far enough apart to matter

    @property
    def z(self) -> float:
        """The greater of the two."""
        return max(self.mean_z, self.spread_z)


def contrasts(takers: Takers) -> list[Contrast]:
    """The pairs among the largest forms that share items, those that differ most first."""
    largest = np.argsort(-takers.sizes, kind="stable")[:_MOST_FORMS]
    found = []
    for pair in combinations(largest.tolist(), 2):
        if not (shared := takers.asked[pair[0]] & takers.asked[pair[1]]).any():
            continue
        totals = [takers.on(form, shared).clip(0).sum(axis=1).astype(float) for form in pair]
        squares = [(total - total.mean()) ** 2 for total in totals]
        narrow, wide = sorted(square.mean() for square in squares)
        apart = wide > _SPREAD_RATIO * narrow and min(map(len, totals)) >= _FEWEST_TAKERS
        z = _z(*totals)
        gap = abs(z) * np.sqrt(sum(1 / len(total) for total in totals))
        low, high = pair if z > 0 else pair[::-1]
        found.append(Contrast(low, high, gap, abs(z), apart * abs(_z(*squares))))
    return sorted(found, key=lambda contrast: -contrast.z)


def _z(first: FloatArray, second: FloatArray) -> float:
    variance = np.concatenate([first, second]).var() * (1 / len(first) + 1 / len(second))
    return float((second.mean() - first.mean()) / np.sqrt(variance)) if variance > 1e-18 else 0.0


def spreads_differ(pairs: list[Contrast]) -> bool:
    """Whether some form's takers vary much more than another's, beyond chance among all pairs."""
    return any(pair.spread_z > -ndtri(_SPREAD_LEVEL / 2 / len(pairs)) for pair in pairs)


def deflated(takers: Takers, pair: Contrast) -> bool:
    """Whether the shared items go together less, within forms, than the other items imply.

    Choosing persons by a score makes its items' errors cancel, however gently the chance rises.
    Choosing them by θ does not. If that score has variance 1 and reliability ρ, and the variance
    between forms is B, routing takes B(1 − ρ)² / (1 − ρB) from the sum of the covariances. Bundles
    add to that sum, so they can hide routing here but not feign it.
    """
    shared = takers.asked[pair.low] & takers.asked[pair.high]
    if (length := shared.sum()) < 2:
        return False
    parts = [takers.on(form, shared).clip(0).astype(float) for form in (pair.low, pair.high)]
    found = [
        _shortfall(part, takers.on(form, ~shared).clip(0).astype(float))
        for part, form in zip(parts, (pair.low, pair.high), strict=True)
    ]
    shortfalls, precisions = np.array(found).T
    if not precisions.any():
        return False
    shortfall = np.average(shortfalls, weights=precisions)
    pooled = np.concatenate(parts)
    variance = pooled.sum(axis=1).var()
    between = 1 - sum(len(part) * part.sum(axis=1).var() for part in parts) / len(pooled) / variance
    reliability = max(0, length / (length - 1) * (1 - pooled.var(axis=0).sum() / variance))
    by_routing = between * (1 - reliability) ** 2 / max(1 - reliability * between, 1e-9)
    by_routing *= variance * (length - 1) / length
    return bool(shortfall > max(_CERTAIN / np.sqrt(precisions.sum()), by_routing / 2))


def _shortfall(shared: FloatArray, own: FloatArray) -> tuple[float, float]:
    """The sum of covariances that the tetrads imply, less that observed; and its precision.

    Under one factor c_ij c_uv = c_iu c_jv, for shared items i ≠ j and other items u ≠ v.
    """
    x, y = shared - shared.mean(axis=0), own - own.mean(axis=0)
    among_x, among_y = (z.sum(axis=1) ** 2 - (z**2).sum(axis=1) for z in (x, y))
    if len(x) < _FEWEST_TAKERS or among_y.mean() <= 5 * among_y.std() / np.sqrt(len(y)):
        return 0.0, 0.0
    cross = x.T @ y / len(x)
    partners = cross.sum() - cross.sum(axis=0) - cross.sum(axis=1, keepdims=True) + cross
    implied = (cross * partners).sum() / among_y.mean()
    influence = (2 * np.vecdot(x @ partners, y) - implied * among_y) / among_y.mean() - among_x
    return implied - among_x.mean(), len(x) / max(influence.var(), 1e-9)
