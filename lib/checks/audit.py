"""The audit: a check of a fit's stated errors that needs no truth."""

import numpy as np

from lib.auditing.result import Audit
from lib.errors import check_count
from lib.fits.base import AUDIT_SEED, BaseFit, check_fit
from lib.headings import Names, check_names


def audit(
    fit: BaseFit, *, halves: Names = None, on: object = None, seed: int = AUDIT_SEED
) -> Audit:
    """Check the stated errors: do two halves of the data agree as well as the fit predicts?

    For a test, the halves are the first half of the items and the second, adjusted to keep the
    fit's bundles whole and to give every booklet items on both sides. `halves` names the first
    half's items instead, by names or patterns such as `"Q*"`. `on` takes other persons' answers,
    read as `Fit.score` reads them, in place of those that were fitted. The prediction comes from
    replications with the same blanks, given the spread of scores on the whole test. Beyond 5,000
    persons, or fewer on a long test, a sample is compared.

    For a league table, the halves are those into which `lib.read_league` divided each unit's
    rows; pass its whole result to `lib.fit_estimates`. Bare estimates have no halves, and raise an
    `InputError`.

    The audit cannot see what both halves share, such as a bad day or a bias: see `retest` in
    `lib.fit`. Its table is of the errors before any `retest` adds to them, but a shortfall that
    the `retest` covers is no failure. A printed fit and a report give the default audit's verdict.

    >>> import lib
    >>> fit = lib.fit(lib.simulate(1000, items=20).responses)
    >>> found = lib.audit(fit)
    >>> found.passed, found.outcome, found.halves[0][-1]
    (True, 'holds', 'item10')
    """
    check_fit(fit)
    check_names("halves", halves)
    check_count("seed", seed, 0)
    return fit.audited(halves, on, np.random.default_rng(seed))
