"""The probability of each pair's order."""

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.posterior.events import exceedance
from lib.posterior.waist import Posteriors

MOST_PAIRED = 2500
"""Work on all pairs is refused for more rows than this."""
_MOST_DRAWS = 1200  # A row's errors add up, where the population's spread is in doubt.


def pair_probabilities(posteriors: Posteriors, classes: IntArray) -> FloatArray:
    """Pr(θ of the row > θ of the column) for persons of these `classes`; NaN for class -1.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> pair_probabilities(NormalPosteriors([0.0, 1.0], [0.5, 0.5]), np.array([1, 0])).round(3)
    array([[0.   , 0.841],
           [0.159, 0.   ]])
    """
    ranked = np.flatnonzero(classes >= 0)
    present, places = np.unique(classes[ranked], return_inverse=True)
    groups = np.full(len(posteriors.sizes), -1)
    groups[present] = np.arange(len(present))
    by_class = exceedance(posteriors, groups, _MOST_DRAWS)
    np.fill_diagonal(by_class, 0.5)
    table = np.full((len(classes), len(classes)), np.nan)
    table[np.ix_(ranked, ranked)] = by_class[np.ix_(places, places)]
    table[ranked, ranked] = 0
    return table
