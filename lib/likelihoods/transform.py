"""From the scale on which G is a mixture of normals to the one on which results are reported."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from lib.arrays import FloatArray

_BISECTIONS = 60
_MOST_OFFSETS = 128
_FARTHEST = 100.0  # in logs, so that squares and reciprocals stay finite


@dataclass(frozen=True, eq=False)
class Transform:
    """θ as it is, as a "rate" from log odds, or as a "ratio" from its log.

    With case mix, a rate is what a unit would have if it took everybody's cases: those differ from
    θ by the `offsets`, in these `shares`.

    >>> float(Transform("rate")(0.0)), float(Transform("ratio").inverse(1.0))
    (0.5, 0.0)
    """

    name: str = "identity"
    offsets: FloatArray = field(default_factory=lambda: np.zeros(1))
    shares: FloatArray = field(default_factory=lambda: np.ones(1))

    @classmethod
    def over(cls, name: str, offsets: FloatArray, sizes: FloatArray) -> "Transform":
        """That for cases with these offsets. Many are gathered into narrow bins."""
        scaled = np.arcsinh(offsets)  # so that a few far-out cases do not widen every bin
        bins = np.floor(_MOST_OFFSETS * (scaled - scaled.min()) / (np.ptp(scaled) or 1))
        bins = np.unique(bins, return_inverse=True)[1]
        totals = np.bincount(bins, sizes)
        return cls(name, np.bincount(bins, sizes * offsets) / totals, totals / totals.sum())

    @property
    def is_identity(self) -> bool:
        """Whether θ is reported as it is."""
        return self.name == "identity"

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value that can be reported."""
        return float(self(-np.inf)), float(np.round(self(np.inf)))

    def each(self, theta: ArrayLike) -> FloatArray:
        """For one case, with no offset."""
        values = np.asarray(theta, float)
        return values if self.is_identity else (expit if self.name == "rate" else np.exp)(values)

    def __call__(self, theta: ArrayLike) -> FloatArray:
        """The reported value."""
        return (self.each(np.add.outer(theta, self.offsets)) * self.shares).sum(axis=-1)

    def rising(self, theta: FloatArray) -> FloatArray:
        """The rates or ratios of rising θ, kept a rounding error apart where they would be equal.

        >>> bool((np.diff(Transform("rate").rising(np.array([-900.0, -800, 40, 50]))) > 0).all())
        True
        """
        # Positive floats are in the order of their bits.
        bits = self(theta.clip(-_FARTHEST, _FARTHEST)).view(np.int64) - np.arange(len(theta))
        return (np.minimum.accumulate(bits[::-1])[::-1] + np.arange(len(theta))).view(float)

    def slope(self, theta: ArrayLike) -> FloatArray:
        """Its derivative."""
        if self.is_identity:
            return np.ones(np.shape(theta))
        each = self.each(np.add.outer(theta, self.offsets))
        return (each * (1 - each * (self.name == "rate")) * self.shares).sum(axis=-1)

    def inverse(self, value: ArrayLike) -> FloatArray:
        """The θ that is reported as `value`; infinite at the ends and beyond."""
        values = np.asarray(value, float)
        if self.is_identity:
            return values
        with np.errstate(divide="ignore"):
            plain = (logit if self.name == "rate" else np.log)(values.clip(*self.ends))
        low, high = plain - self.offsets.max(), plain - self.offsets.min()
        for _ in range(_BISECTIONS * (len(self.offsets) > 1)):
            middle = (low + high) / 2
            under = self(middle) < values
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        return (low + high) / 2


IDENTITY = Transform()
