"""From basis rows to tie classes, and from single draws to averages over them.

Everything that is reported of a class is a smooth functional of its posterior. It is computed for
the few basis rows and carried to the classes by the block's weights.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.waist import Block, Posteriors
from lib.posterior.windows import Totals, Windows, add_rows
from lib.sampler.draws import Draws
from lib.sampler.run.chains import cores

BATCHES = 24
LEAST_PARTS = 4
THREADS_FROM = 1000
_FEWEST_DRAWS, _FEWEST_HUGE_DRAWS = 48, 12
# A draw's work is counted in grid cells. This many take about a quarter of a second.
_WORK = 12e6

Result = TypeVar("Result")
RowValues = Callable[[Block, IntArray], FloatArray]
"""Maps a block and the numbers of its draws to an array (draw, row, value)."""


@dataclass(frozen=True)
class BatchMeans:
    """An average over draws, with the means of consecutive batches of them on the first axis."""

    mean: FloatArray
    batches: FloatArray

    @property
    def mcse(self) -> FloatArray:
        """The Monte Carlo standard error by batch means; zero if there is only one batch."""
        count = len(self.batches)
        return self.batches.std(axis=0) / np.sqrt(max(count - 1, 1))

    def map(self, function: Callable[[FloatArray], FloatArray]) -> "BatchMeans":
        """Apply `function` to the mean and to the batches."""
        return BatchMeans(function(self.mean), function(self.batches))


def every_draw(posteriors: Posteriors) -> IntArray:
    """The numbers of all draws, through the chains in turn."""
    return np.arange(posteriors.shape[0] * posteriors.shape[1])


def spaced_draws(source: Posteriors | Draws, most: int) -> IntArray:
    """The numbers of at most `most` evenly spaced draws."""
    total = source.shape[0] * source.shape[1]
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def recycled_draws(source: Posteriors | Draws, count: int) -> IntArray:
    """Exactly `count` evenly spaced draws, in rising order, with repeats if there are too few."""
    return np.sort(np.resize(spaced_draws(source, count), count))


def affordable(posteriors: Posteriors, most: int, effort: float = 1.0) -> IntArray:
    """Evenly spaced draws for a costly quantity: fewer, where each draw is more work.

    Draws are dear when there are many persons. The items and G are then well determined, so that
    draws differ little. The count depends on the data alone, never on the machine.
    """
    block = next(iter(posteriors.blocks(spaced_draws(posteriors, 1))))
    work = block.mass.size + block.weights.size
    fewest = np.clip(10 * _WORK / work, _FEWEST_HUGE_DRAWS, _FEWEST_DRAWS)
    return spaced_draws(posteriors, min(most, int(max(effort * _WORK / work, fewest))))


def batched(draws: IntArray, batches: int = BATCHES) -> list[IntArray]:
    """Cut draws into consecutive batches of nearly equal length."""
    return np.array_split(draws, min(batches, len(draws)))


def each_part(
    posteriors: Posteriors, work: Callable[[int], Result], parts: Sized, many: bool = False
) -> list[Result]:
    """`work` for each part's number: on threads, if there are `many` persons or tie classes.

    The parts do not depend on the machine, so neither do the results.
    """
    if len(parts) == 1 or (not many and len(posteriors.sizes) < THREADS_FROM):
        return [work(number) for number in range(len(parts))]
    with ThreadPoolExecutor(min(cores(), LEAST_PARTS)) as pool:
        return list(pool.map(work, range(len(parts))))


def numbered(posteriors: Posteriors, draws: IntArray) -> Iterator[tuple[Block, IntArray]]:
    """Each block with the numbers of its draws."""
    start = 0
    for block in posteriors.blocks(draws):
        yield block, draws[start : (start := start + len(block.mass))]


def row_counts(block: Block, sizes: IntArray) -> FloatArray:
    """How many persons each basis row stands for, as (draw, row). Counts may be fractional."""
    counts = np.zeros((len(block.mass), len(block.windows)))
    _add_counts(block.first, block.weights, sizes.astype(np.float64), counts)
    return counts


@bare_kernel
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
        add_combined(block.at(slice(d, d + 1)), values[d : d + 1], out)
    return combined


def add_combined(block: Block, values: FloatArray, totals: FloatArray) -> None:
    """Add `combine(block, values)`, summed over its draws, to `totals` (class, value)."""
    _add_combined(np.ascontiguousarray(values), block.first, block.weights, totals)


@bare_kernel
def _add_combined(
    values: FloatArray, first: IntArray, weights: FloatArray, totals: FloatArray
) -> None:
    for d in range(weights.shape[0]):
        for c in range(weights.shape[1]):
            for j in range(totals.shape[1]):
                total = 0.0
                for k in range(weights.shape[2]):
                    total += weights[d, c, k] * values[d, np.uint64(first[d, c] + k), j]
                totals[c, j] += total


def add_running(block: Block, source: tuple[FloatArray, Windows], target: Totals) -> None:
    """Carry the rows' running totals to the classes' windows, and add them up over the draws."""
    count = block.first.shape[1]
    add_rows(source, block.first, block.weights, target, np.arange(count), np.ones(count), True)


def average_over(
    posteriors: Posteriors,
    total: Callable[[IntArray], FloatArray],
    draws: IntArray,
    batches: int = BATCHES,
    many: bool = False,
) -> BatchMeans:
    """Average over `draws` whatever `total` sums over some of them; see `each_part` for `many`."""
    parts = batched(draws, max(batches, LEAST_PARTS))
    totals = each_part(posteriors, lambda number: total(parts[number]), parts, many)
    mean = np.sum(totals, axis=0) / len(draws)
    means = [x / len(part) for x, part in zip(totals, parts, strict=True)]
    return BatchMeans(mean, np.stack(means if batches > 1 else [mean]))


def class_totals(stream: Iterable[tuple[Block, FloatArray]]) -> FloatArray:
    """The sum over draws, as (class, value), of row values that come with their blocks."""
    totals = np.zeros(0)
    for block, values in stream:
        if not totals.size:
            totals = np.zeros((block.first.shape[1], values.shape[2]))
        add_combined(block, values, totals)
    return totals


def class_average(posteriors: Posteriors, draws: IntArray, function: RowValues) -> BatchMeans:
    """The average over draws of a functional of each class's posterior, as (class, value)."""

    def total(part: IntArray) -> FloatArray:
        return class_totals((x, function(x, numbers)) for x, numbers in numbered(posteriors, part))

    return average_over(posteriors, total, draws)


def group_mass(block: Block, sizes: IntArray, groups: IntArray) -> tuple[FloatArray, Windows]:
    """The posterior of a random member of each group of classes, as rows with their windows.

    `groups` labels each class 0, 1, ..., or -1 to leave it out.
    """
    rows, count = block.windows, groups.max() + 1
    starts, stops = np.full(count, rows.stops.max()), np.zeros(count, np.int64)
    persons = np.bincount(groups + 1, sizes)[1:]
    _enclose(block.first, block.weights, groups, rows.starts, rows.stops, starts, stops)
    windows = Windows.between(np.minimum(starts, stops), stops)
    shares = sizes / np.maximum(persons, 1)[groups]
    pooled, strides = np.zeros((len(block.mass), windows.size)), np.ones(count, np.int64)
    for d, out in enumerate(pooled):
        mass, _, first, weights = block.at(slice(d, d + 1))
        add_rows(
            (mass, rows),
            first,
            weights,
            Totals(out, windows, strides),
            groups,
            shares,
            running=False,
        )
    return pooled, windows


@bare_kernel
def _enclose(
    first: IntArray,
    weights: FloatArray,
    groups: IntArray,
    row_starts: IntArray,
    row_stops: IntArray,
    starts: IntArray,
    stops: IntArray,
) -> None:
    """Widen each group's window until it holds every row that its classes use."""
    for d in range(weights.shape[0]):
        for c in range(weights.shape[1]):
            for k in range(weights.shape[2] if groups[c] >= 0 else 0):
                if weights[d, c, k] != 0:
                    group, row = np.uint64(groups[c]), np.uint64(first[d, c] + k)
                    starts[group] = min(starts[group], row_starts[row])
                    stops[group] = max(stops[group], row_stops[row])


def by_person(values: FloatArray, classes: IntArray) -> FloatArray:
    """Give each person the value of their class, and NaN to those who have none."""
    return np.append(values, np.nan)[classes]
