"""Each person against the average of everybody's true values, which is itself in doubt.

A person is below the average if and only if they are below that of the others, which given a draw
is independent of their own θ. So the others' average is sampled, and the person's θ integrated.
"""

from dataclasses import dataclass

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.blocks import (
    BATCHES,
    BatchMeans,
    affordable,
    average_over,
    batched,
    numbered,
)
from lib.posterior.masses import limited_powers
from lib.posterior.sampled import sample_abilities
from lib.posterior.waist import Posteriors

_FEWEST_DRAWS, _MOST_DRAWS = 48, 2000
_NUMBERS, _MOST_SAMPLES = 2_000_000, 200_000


@dataclass(frozen=True, eq=False)
class TrueAverage:
    """Samples of the weighted mean of the limited θ, several at each of some `draws`."""

    draws: IntArray
    whole: FloatArray  # (draw, sample)
    others: FloatArray  # (draw, class, sample): without one member of the class
    share: FloatArray  # that member's share of the weight, by class
    weights: FloatArray  # the whole class's

    @classmethod
    def sampled(
        cls, posteriors: Posteriors, classes: IntArray, weights: FloatArray, seed: int
    ) -> "TrueAverage":
        """For rows with these `classes` and `weights`. A class's middle weight stands for it."""
        rows = np.lexsort((weights, classes))[np.count_nonzero(classes < 0) :]
        shares, sizes = weights[rows] / weights[rows].sum(), posteriors.sizes
        members, rng = sizes.cumsum() - (sizes + 1) // 2, np.random.default_rng(seed)
        most = int(np.clip(_NUMBERS // len(rows), _FEWEST_DRAWS, _MOST_DRAWS))
        draws = affordable(posteriors, most, effort=2)
        repeats = max(min(_NUMBERS // len(rows), _MOST_SAMPLES) // len(draws), 1)
        repeated, whole, own = np.tile(classes[rows], repeats), [], []
        for part in batched(draws, -(-len(draws) * len(repeated) // _NUMBERS)):
            theta = sample_abilities(posteriors, repeated, part, rng).clip(*posteriors.limits)
            theta = theta.reshape(len(part), repeats, -1)
            whole.append(np.einsum("dsp,p->ds", theta, shares))
            own.append(theta[..., members].swapaxes(1, 2))
        total, share = np.concatenate(whole), shares[members]
        others = (total[:, None] - share[:, None] * np.concatenate(own)) / (1 - share[:, None])
        return cls(draws, total, others, share, np.add.reduceat(shares, sizes.cumsum() - sizes))

    @property
    def sd(self) -> float:
        """The average's posterior SD."""
        return float(self.whole.std())

    def for_newcomers(self, classes: int) -> "TrueAverage":
        """The same average, against so many classes of persons who do not count towards it."""
        others = np.broadcast_to(self.whole[:, None], (len(self.draws), classes, len(self.whole.T)))
        return TrueAverage(self.draws, self.whole, others, *np.zeros((2, classes)))

    def probability_below(self, posteriors: Posteriors) -> BatchMeans:
        """Pr(θ < the average) for each class.

        >>> from lib.posterior.suppliers.normals import NormalPosteriors
        >>> two = NormalPosteriors([0.0, 1.0], [0.5, 0.5])
        >>> average = TrueAverage.sampled(two, two.classes, np.ones(2), seed=1)
        >>> average.probability_below(two).mean.round(2)
        array([0.84, 0.16])
        """
        return self._integrals(posteriors).map(lambda x: x[..., 0].clip(0, 1))

    def expected_shortfall(self, posteriors: Posteriors, above: bool) -> BatchMeans:
        """E(the average − θ)₊ for each class, or E(θ − the average)₊ if `above`."""
        found = self._integrals(posteriors)
        return found.map(lambda x: (1 - self.share) * x[..., 1 + above].clip(0))

    def _integrals(self, posteriors: Posteriors) -> BatchMeans:
        """As (class, 3): the mass below the others' average, and the distances under and over."""
        edges, nodes = posteriors.grid
        points = np.insert(edges, np.arange(1, len(edges)), nodes)
        values = limited_powers(posteriors.grid, posteriors.limits)[0]

        def total(part: IntArray) -> FloatArray:
            totals = np.zeros((len(self.share), 3))
            for block, numbers in numbered(posteriors, part):
                cuts = np.ascontiguousarray(self.others[np.searchsorted(self.draws, numbers)])
                rows = block.mass, block.windows.starts, block.windows.offsets
                running = np.empty((2, block.windows.size))
                _add_sides(rows, block.first, block.weights, points, values, cuts, running, totals)
            return totals / self.whole.shape[1]

        return average_over(posteriors, total, self.draws, BATCHES)


@bare_kernel
def _add_sides(
    rows: tuple[FloatArray, IntArray, IntArray],
    first: IntArray,
    weights: FloatArray,
    points: FloatArray,
    values: FloatArray,
    cuts: FloatArray,
    running: FloatArray,
    totals: FloatArray,
) -> None:
    """Whole cells are summed. In the cut's own, the density is a parabola through three masses.

    `points` are the edges and the nodes in turn, and `values` the limited θ at the nodes.
    """
    (mass, starts, offsets), sums, moments = rows, running[0], running[1]
    for d in range(len(cuts)):
        for row in range(len(starts)):
            total = moment = 0.0
            for i in range(offsets[row], offsets[row + 1]):
                total += mass[d, i]
                moment += mass[d, i] * values[starts[row] + i - offsets[row]]
                sums[i], moments[i] = total, moment
        for c in range(cuts.shape[1]):
            for sample in range(cuts.shape[2]):
                cut = cuts[d, c, sample]
                cell, t, width = _locate(points, cut)
                for k in range(weights.shape[2]):
                    row, weight = first[d, c] + k, weights[d, c, k]
                    begin, last = offsets[row], offsets[row + 1] - 1
                    j, below, under = begin + cell - starts[row], 0.0, 0.0
                    if j > last:
                        below, under = 1.0, cut - moments[last]
                    elif j >= begin:
                        own = mass[d, j]
                        before = mass[d, j - 1] if j > begin else 0.0
                        after = mass[d, j + 1] if j < last else 0.0
                        slope, bend = (after - before) / 2, after - 2 * own + before
                        below = sums[j] + (own - before) / 24 + own * (t - 1)
                        below += slope * t * (t - 1) / 2 + bend * ((t - 0.5) ** 3 + 0.125) / 6
                        under = cut * sums[j] - moments[j] - own * (cut - values[cell])
                        under += own * width * (t * t / 2 - 1 / 24)
                    totals[c, 0] += weight * below
                    totals[c, 1] += weight * under
                    totals[c, 2] += weight * (under + moments[last] - cut)


@bare_kernel
def _locate(points: FloatArray, x: float) -> tuple[int, float, float]:
    """The cell that holds `x`, or the nearest; how far through it `x` is; and its width."""
    low, high = 0, len(points) // 2
    while high - low > 1:
        middle = (low + high) // 2
        if points[2 * middle] <= x:
            low = middle
        else:
            high = middle
    left, node, right = points[2 * low], points[2 * low + 1], points[2 * low + 2]
    t = min(max((x - left) / (right - left), 0.0), 1.0)
    return low, t - 4 * t * (1 - t) * ((node - left) / (right - left) - 0.5), right - left
