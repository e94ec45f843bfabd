"""What a fit of any kind says of all its ranks together: sets, pairs, and one order."""

from functools import cached_property

import numpy as np
import pandas as pd

from lib.errors import InputError, check_count, check_option, check_switch
from lib.fits.monitoring import MonitoredFit
from lib.posterior.blocks import by_person
from lib.posterior.ranking.average import TrueAverage
from lib.posterior.ranking.pairs import MOST_PAIRED, pair_probabilities
from lib.posterior.ranking.r_values import r_values
from lib.posterior.ranking.ranks import RankMoments, rank_moments, rank_quantiles
from lib.posterior.ranking.simultaneous import simultaneous_sets
from lib.posterior.table import interval_ends, whole_ranks

METHODS = ("posterior", "frequentist")
ENDS = ("top", "bottom")


class RankedFit(MonitoredFit):
    """The statements about ranks that concern everybody at once."""

    @cached_property
    def _rank_moments(self) -> RankMoments:
        return RankMoments(self.averages.rank_mean, rank_moments(self.posteriors).sd)

    @cached_property
    def true_average(self) -> TrueAverage:
        """The posterior of the mean of everybody's θ, under any sampling weights."""
        weights = self.sample.weights if self.sample else np.ones(len(self.ids))
        return TrueAverage.sampled(self.posteriors, self.classes, weights, self.settings.seed)

    def _generator(self, seed: int | None) -> np.random.Generator:
        seed = self.settings.seed if seed is None else seed
        check_count("seed", seed, 0)
        return np.random.default_rng(seed)

    def rank_sets(
        self, level: float = 0.9, simultaneous: bool = True, method: str = "posterior"
    ) -> pd.DataFrame:
        """Each row's `id`, `rank_lower` and `rank_upper`. Rank 1 is the lowest.

        Simultaneous sets hold all the true ranks at once, with probability at least `level`.
        Otherwise each holds its own, and with many rows some are almost sure to miss.

        - `"posterior"`: the probability is the fit's, given the data. Marginal sets are those of
          `persons`, and simultaneous ones widen them by the same probability in every tail.
        - `"frequentist"`: the probability is over new data, whatever the true values, and a set
          holds every rank that a tie allows. These are the stepdown sets of Mogstad, Romano, Shaikh
          & Wilhelm (2024), with exact tests for counts. They use no population, and are wider.
          They need a league table, of at most 2,500 units.

        >>> import lib
        >>> schools = lib.fit_estimates(lib.datasets.league("london_schools"))
        >>> each, together = schools.rank_sets(simultaneous=False), schools.rank_sets()
        >>> bool((together.rank_lower <= each.rank_lower).all())
        True
        """
        ends = interval_ends(level)
        check_switch("simultaneous", simultaneous)
        check_option("method", method, METHODS)
        rng = self._generator(None)
        if method == "frequentist":
            tests = self.pair_tests()
            self._check_pairs(
                "Frequentist sets test", "Use --method posterior, which has no limit."
            )
            lower, upper = tests.rank_sets(level, simultaneous, rng).astype(float)
        else:
            if simultaneous:
                found = simultaneous_sets(self.posteriors, self._rank_moments, level, rng)
            else:
                found = rank_quantiles(self.posteriors, ends, self._rank_moments)
            lower, upper = (by_person(end, self.classes) for end in found)
        sets = {"rank_lower": whole_ranks(lower), "rank_upper": whole_ranks(upper)}
        return pd.DataFrame({"id": self.ids} | sets)

    def pairs(self) -> pd.DataFrame:
        """The probability that the row is truly above the column, for at most 2,500 input rows.

        Rows and columns are labelled by id, in input order. The diagonal is zero, so one more than
        a row's sum is its expected rank. A person with no answers has no probabilities.

        >>> import lib
        >>> fit = lib.fit_estimates([-2.0, 0.0, 0.0, 3.0], [0.1] * 4, ids=list("abcd"))
        >>> fit.pairs().loc["b"].round(2).tolist()
        [1.0, 0.0, 0.5, 0.0]
        """
        self._check_pairs("This table holds", "For one pair, use exceeds(first, second).")
        ids = pd.Index(self.ids, name="id")
        table = pair_probabilities(self.posteriors, self.classes)
        return pd.DataFrame(table, ids, ids.rename(None), copy=False)

    def r_values(self, end: str = "top") -> pd.DataFrame:
        """Each row's `id` and `r_value` (Henderson & Newton, 2016), for the "top" or "bottom".

        That is the shortest list, as a share of everybody, on which `lib.select` would put the row
        as one of that many at this end. Sorting by it gives one order whose first k are nearly the
        best list for every k. Rows with equal data share their mean value. A list's target is a
        place among those who were fitted, where Henderson and Newton's is one in the population.

        >>> import lib
        >>> fit = lib.fit_estimates([-2.0, 0.0, 1.0, 3.0], [0.1] * 4)
        >>> fit.r_values().r_value.tolist(), fit.r_values("bottom").r_value.tolist()
        ([1.0, 0.75, 0.5, 0.25], [0.25, 0.5, 0.75, 1.0])
        """
        check_option("end", end, ENDS)
        found = r_values(self.posteriors, self.averages.rank_mean, top=end == "top")
        return pd.DataFrame({"id": self.ids, "r_value": by_person(found, self.classes)})

    def _check_pairs(self, what: str, instead: str) -> None:
        if len(self.ids) > MOST_PAIRED:
            raise InputError(
                f"{what} every pair, for at most {MOST_PAIRED:,} {self.nouns}, and the fit has "
                f"{len(self.ids):,}. {instead}"
            )
