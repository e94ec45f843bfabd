"""From basis rows to tie classes, and from single draws to averages over them.

Everything that is reported of a class is a smooth functional of its posterior. It is computed for
the few basis rows and carried to the classes by the block's weights.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from lib.arrays import FloatArray, IntArray
from lib.jit import kernel
from lib.posterior.waist import Block, Posteriors
from lib.sampler.chains import cores

BATCHES = 24
LEAST_PARTS = 4
_THREADS_FROM = 1000
_FEWEST_DRAWS = 48
# A draw's work is counted in grid cells. This many take about a quarter of a second.
_WORK = 12e6

Result = TypeVar("Result")
RowValues = Callable[[Block, IntArray], FloatArray]
"""Maps a block and the numbers of its draws to an array (draw, row, value)."""


@dataclass(frozen=True)
class Average:
    """An average over draws, with the means of consecutive batches of them on the first axis."""

    mean: FloatArray
    batches: FloatArray

    @property
    def mcse(self) -> FloatArray:
        """The Monte Carlo standard error by batch means; zero if there is only one draw."""
        count = len(self.batches)
        return self.batches.std(axis=0) / np.sqrt(max(count - 1, 1))

    def map(self, function: Callable[[FloatArray], FloatArray]) -> "Average":
        """Apply `function` to the mean and to the batches."""
        return Average(function(self.mean), function(self.batches))


def every_draw(posteriors: Posteriors) -> IntArray:
    """The numbers of all draws, through the chains in turn."""
    return np.arange(posteriors.shape[0] * posteriors.shape[1])


def thin(posteriors: Posteriors, most: int) -> IntArray:
    """At most `most` evenly spaced draws."""
    total = posteriors.shape[0] * posteriors.shape[1]
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def affordable(posteriors: Posteriors, most: int, effort: float = 1.0) -> IntArray:
    """Evenly spaced draws for a costly quantity: fewer, where each draw is more work.

    Draws are dear when there are many persons. The items and G are then well determined, so that
    draws differ little. The count depends on the data alone, never on the machine.
    """
    block = next(iter(posteriors.blocks(thin(posteriors, 1))))
    work = block.mass.size + block.weights.size
    return thin(posteriors, min(most, max(int(effort * _WORK / work), _FEWEST_DRAWS)))


def batched(draws: IntArray, batches: int = BATCHES) -> list[IntArray]:
    """Cut draws into consecutive batches of nearly equal length."""
    return np.array_split(draws, min(batches, len(draws)))


def each_part(
    posteriors: Posteriors, work: Callable[[int], Result], parts: Sized, many: bool = False
) -> list[Result]:
    """`work` for each part's number: on threads, if there are `many` persons or tie classes.

    The parts do not depend on the machine, so neither do the results.
    """
    if not many and len(posteriors.sizes) < _THREADS_FROM:
        return [work(number) for number in range(len(parts))]
    with ThreadPoolExecutor(min(cores(), LEAST_PARTS)) as pool:
        return list(pool.map(work, range(len(parts))))


def numbered(posteriors: Posteriors, draws: IntArray) -> Iterator[tuple[Block, IntArray]]:
    """Each block with the numbers of its draws."""
    start = 0
    for block in posteriors.blocks(draws):
        yield block, draws[start : (start := start + len(block.mass))]


def one_draw(block: Block, d: int) -> Block:
    """The block that holds only the d-th draw of this one."""
    return Block(block.mass[d : d + 1], block.first[d : d + 1], block.weights[d : d + 1])


def identity_block(mass: FloatArray) -> Block:
    """The block in which every row of `mass` is a class."""
    draws, rows, _ = mass.shape
    return Block(mass, np.tile(np.arange(rows), (draws, 1)), np.ones((draws, rows, 1)))


def row_counts(block: Block, sizes: IntArray) -> FloatArray:
    """How many persons each basis row stands for, as (draw, row). Counts may be fractional."""
    counts = np.zeros(block.mass.shape[:2])
    _add_counts(block.first, block.weights, sizes.astype(np.float64), counts)
    return counts


@kernel
def _add_counts(
    first: IntArray, weights: FloatArray, sizes: FloatArray, counts: FloatArray
) -> None:
    for d in range(weights.shape[0]):
        for c in range(weights.shape[1]):
            row, size = np.uint64(first[d, c]), sizes[c]
            for k in range(weights.shape[2]):
                counts[d, row + np.uint64(k)] += size * weights[d, c, k]


def combine(block: Block, values: FloatArray) -> FloatArray:
    """Carry values (draw, row, value) to the classes, as (draw, class, value)."""
    combined = np.zeros((*block.first.shape, values.shape[2]))
    for d, out in enumerate(combined):
        add_combined(one_draw(block, d), values[d : d + 1], out)
    return combined


def add_combined(block: Block, values: FloatArray, totals: FloatArray) -> None:
    """Add `combine(block, values)`, summed over its draws, to `totals` (class, value)."""
    classes, width = totals.shape
    starts, offsets = np.zeros(classes, np.int64), width * np.arange(classes + 1)
    values = np.ascontiguousarray(values)
    add_windows(values, block.first, block.weights, starts, offsets, totals.reshape(-1))


@kernel
def add_windows(
    values: FloatArray,
    first: IntArray,
    weights: FloatArray,
    starts: IntArray,
    offsets: IntArray,
    totals: FloatArray,
) -> None:
    """Add class c's values, from `starts[c]` on, to `totals[offsets[c] : offsets[c + 1]]`."""
    # Unsigned indices spare the check for negative ones, and so let the inner loop vectorise.
    for d in range(weights.shape[0]):
        for c in range(weights.shape[1]):
            start, offset = np.uint64(starts[c]), np.uint64(offsets[c])
            for k in range(weights.shape[2]):
                row, weight = np.uint64(first[d, c] + k), weights[d, c, k]
                for j in range(np.uint64(offsets[c + 1] - offsets[c])):
                    totals[offset + j] += weight * values[d, row, start + j]


def average_over(
    posteriors: Posteriors,
    stream: Callable[[IntArray], Iterable[tuple[Block, FloatArray]]],
    draws: IntArray,
    batches: int = BATCHES,
) -> Average:
    """Average by class the row values that `stream` yields, with their blocks, for some draws."""
    parts = batched(draws, max(batches, LEAST_PARTS))

    def total(number: int) -> FloatArray:
        totals = np.zeros(0)
        for block, values in stream(parts[number]):
            if not totals.size:
                totals = np.zeros((block.first.shape[1], values.shape[2]))
            add_combined(block, values, totals)
        return totals

    totals = np.stack(each_part(posteriors, total, parts))
    mean = totals.sum(axis=0) / len(draws)
    totals /= np.array([len(part) for part in parts])[:, None, None]
    return Average(mean, totals if batches > 1 else mean[None].copy())


def average(posteriors: Posteriors, draws: IntArray, function: RowValues) -> Average:
    """The average over draws of a functional of each class's posterior, as (class, value)."""

    def stream(part: IntArray) -> Iterator[tuple[Block, FloatArray]]:
        return ((block, function(block, numbers)) for block, numbers in numbered(posteriors, part))

    return average_over(posteriors, stream, draws)


def group_mass(block: Block, sizes: IntArray, groups: IntArray) -> FloatArray:
    """The posterior of a random member of each group of classes, as (draw, group, cell).

    `groups` labels each class 0, 1, ..., or -1 to leave it out.
    """
    kept = np.flatnonzero(groups >= 0)
    labels, width = groups[kept], block.weights.shape[2]
    shares = sizes[kept] / np.bincount(labels, sizes[kept])[labels]
    shape = (labels.max() + 1, block.mass.shape[1])
    pooled = []
    for mass, first, weights in zip(*block, strict=True):
        places = (labels.repeat(width), (first[kept, None] + np.arange(width)).ravel())
        pooled.append(csr_array(((shares[:, None] * weights[kept]).ravel(), places), shape) @ mass)
    return np.stack(pooled)


def by_person(values: FloatArray, classes: IntArray) -> FloatArray:
    """Give each person the value of their class, and NaN to those who have none."""
    return np.append(values, np.nan)[classes]
