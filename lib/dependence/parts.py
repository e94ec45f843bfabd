"""Whether a test measures several things, and which items measure each."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from lib.arrays import FloatArray, IntArray
from lib.dependence.pairs import Pairs
from lib.dependence.prior import LARGEST

_FEWEST_ITEMS = 3
_COVERED = 0.8  # of the items must be in the parts
_MOST_GROUPS = 12
# The more parts there are, the more their own effects cancel, and the less they need in common.
_FEW, _APART_IF_FEW, _APART = 3, 0.6, 0.4


def groups_of(labels: IntArray, fewest: int) -> list[IntArray]:
    """The items with each label, if there are at least `fewest`, in the order of the first."""
    groups = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels))
    return [group for group in groups if len(group) >= fewest]


def is_scale(group: IntArray) -> bool:
    """Whether there are enough items to rank anybody by."""
    return len(group) >= _FEWEST_ITEMS


def block_mean(values: FloatArray, weights: FloatArray, rows: IntArray, columns: IntArray) -> float:
    """The weighted mean of `values` over pairs of distinct items; zero if there are none."""
    by_pair = np.outer(weights[rows], weights[columns]) * np.not_equal.outer(rows, columns)
    return float((by_pair * values[np.ix_(rows, columns)]).sum() / max(by_pair.sum(), 1e-300))


def coarsest_groups(pairs: Pairs) -> list[IntArray]:
    """Groups of items that covary alike with all the others, cut where they differ most clearly."""
    scale = np.sqrt(pairs.weights / pairs.slopes)
    profiles = pairs.covariance * np.outer(scale, scale)
    np.fill_diagonal(profiles, 0)
    np.fill_diagonal(profiles, profiles.max(axis=1).clip(1e-12))
    tree = linkage(profiles, "average", "cosine")
    gaps = np.diff(tree[:, 2])[::-1][: _MOST_GROUPS - 1]
    for count in 2 + np.argsort(-gaps):
        if len(groups := groups_of(fcluster(tree, count, "maxclust"), _FEWEST_ITEMS)) > 1:
            return groups
    return []


def completed(pairs: Pairs, groups: list[IntArray]) -> list[IntArray]:
    """The groups, each with any other items that go with it twice as closely as with the rest."""
    weights, joined = pairs.weights / pairs.slopes, list(groups)
    for item in np.setdiff1d(np.arange(len(weights)), np.concatenate(groups)):
        means = [block_mean(pairs.covariance, weights, item[None], group) for group in groups]
        second, best = np.argsort(means)[-2:]
        if means[best] > 2 * max(means[second], 0):
            joined[best] = np.union1d(joined[best], item)
    return joined


def correlation_if_apart(pairs: Pairs, groups: list[IntArray]) -> float | None:
    """The mean correlation of the groups' true scores, if they make up the test and it is low."""
    shares = [len(group) / len(pairs.weights) for group in groups]
    if sum(shares) < _COVERED or max(shares) > LARGEST:
        return None
    weights = pairs.weights / pairs.slopes
    means = np.array(
        [[block_mean(pairs.covariance, weights, a, b) for b in groups] for a in groups]
    )
    sds = np.sqrt(np.diag(means).clip(1e-9))
    across = list(combinations(range(len(groups)), 2))
    correlation = max(float(np.mean([means[a, b] / (sds[a] * sds[b]) for a, b in across])), -1)
    # Its sampling variance comes from the luck of the items, and from that of the persons.
    blocks = [(np.ix_(groups[a], groups[b]), (sds[a] * sds[b]) ** 2) for a, b in across]
    variances = [
        1 / max(pairs.precision[at].sum() * scale, 1e-9) + 1 / max(pairs.counts[at].max(), 1)
        for at, scale in blocks
    ]
    highest = correlation + 2 * np.sqrt(np.mean(variances))
    return correlation if highest < (_APART_IF_FEW if len(groups) <= _FEW else _APART) else None
