"""Several chains on threads. Each has its own random stream, so the cores change nothing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numba
import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.sampler.draws import Draws
from lib.sampler.moves.state import State, refresh
from lib.sampler.population_prior import LOG_SD, MEAN, WEIGHT, PopulationPrior
from lib.sampler.run.chain import Record, Segment, Tuning, advance
from lib.sampler.seam import Evidence, Reported

Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Told how many iterations are done, and how many have been asked for, over all chains."""

NEGLIGIBLE = 10.0
"""A mode whose log density is this far below another's is taken to hold no probability."""


def cores() -> int:
    """The cores that this process may use; joblib lowers the number in its workers."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@dataclass
class Chains(Generic[Reported]):
    """Chains that can be run on, segment after segment."""

    evidence: Evidence[Reported]
    prior: PopulationPrior
    states: list[State]
    tunings: list[Tuning]
    streams: list[np.random.Generator]
    progress: Progress | None = None
    restarts: int = 0
    _asked: int = 0
    _heights: FloatArray = field(init=False)
    _height_error: float = field(init=False)
    _signals: IntArray = field(init=False)

    def __post_init__(self) -> None:
        # A row to a cache line, so that the chains' counters do not contend.
        self._signals = np.zeros((len(self.states), 16), np.int64)

    def each(self, work: Callable[[int], Result], count: int | None = None) -> list[Result]:
        """Call `work` with the number of each chain, or of the first `count` chains.

        An interrupt stops the kernels, too.
        """
        numbers = range(count or len(self.states))
        with ThreadPoolExecutor(min(len(numbers), cores())) as pool:
            futures = [pool.submit(work, number) for number in numbers]
            try:
                while wait(futures, timeout=0.2).not_done:
                    if self.progress:
                        self.progress(int(self._signals[:, 0].sum()), self._asked)
            except BaseException:
                self._signals[:, 1] = 1
                raise
        return [future.result() for future in futures]

    def run(
        self, n_draws: int, thin: int = 1, adaptation: float = 0.0, climbing: bool = False
    ) -> list[Record]:
        """Advance every chain, keeping one iteration in `thin`."""

        def work(chain: int) -> Record:
            state, segment = (
                self.states[chain],
                Segment(thin, adaptation, climbing, self._signals[chain]),
            )
            record = Record.blank(state, n_draws)
            advance(self.prior, self.tunings[chain], state, segment, record, self.streams[chain])
            return record

        self._asked += n_draws * thin * len(self.states)
        records = self.each(work)
        recent = np.array([record.height[n_draws // 2 :] for record in records])
        self._heights = recent.mean(axis=1)
        # The standard error of a gap. A median, because a chain that is still climbing varies more.
        self._height_error = float(np.median(recent.std(axis=1)) * np.sqrt(2 / recent.shape[1]))
        return records

    def restart_stragglers(self) -> bool:
        """Move each chain that is stuck in a negligible mode to the best one; say if any was.

        The prior counts as well as the likelihood, because a mode can fit worse and be as
        probable. A chain in a mode that might matter stays there, for R-hat to see.
        """
        best = int(self._heights.argmax())
        gaps = self._heights[best] - self._heights
        stragglers = np.flatnonzero(gaps > NEGLIGIBLE + 3 * self._height_error)
        for chain in stragglers:
            state, leader = self.states[chain], self.states[best]
            for name in ("whole", "atoms", "n_atoms", "frame"):
                getattr(state, name)[:] = getattr(leader, name)
            refresh(state)
            self.tunings[chain].step_sizes[:] = self.tunings[best].step_sizes
        self.restarts += len(stragglers)
        return bool(stragglers.size)

    def sample(self, n_draws: int, thin: int = 1) -> Reported:
        """The next `n_draws` of each chain, on the reporting scale."""
        records = self.run(int(n_draws), int(thin))
        parts = [self.evidence.reported(each.positions, _population(each)) for each in records]
        return parts[0].join(parts, axis=0)


def _population(record: Record) -> Draws:
    """One chain's draws of G, on the working scale."""
    counts = np.diff(record.atom_start)
    present = np.arange(counts.max()) < counts[:, None]
    atoms = np.zeros((1, *present.shape, 3))
    atoms[0, present] = record.atoms_of(0, len(counts))
    return Draws(
        weights=atoms[..., WEIGHT],
        means=atoms[..., MEAN],
        sds=np.exp(atoms[..., LOG_SD]),
        log_likelihood=record.log_likelihood[None],
        acceptance=record.acceptance[None],
        divergence=record.divergence[None],
    )
