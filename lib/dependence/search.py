"""From the chain's visits to a fit's bundles and the covariances that they add."""

from itertools import combinations
from os.path import commonprefix

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from lib.arrays import FloatArray, IntArray
from lib.dependence.chain import LOOSE, Visited, visit
from lib.dependence.given import MOST_ITEMS, Bundles
from lib.dependence.pairs import Pairs, pair_covariances
from lib.dependence.result import Dependence
from lib.posterior.item_fit import FittedItems
from lib.posterior.suppliers.noise import SharedEffects

NEEDED = (0.75, 0.95, 0.95)
"""The probability of dependence at which bundles count: the first set, and those that cross it."""
FEWEST_ITEMS = 4
"""One trait can explain any three covariances, so a shorter test is not searched."""

_NEGLIGIBLE = 0.002  # of the variance of θ
_FEW_PARTS, _APART, _FAR_APART = 3, 0.6, 0.4


def dependence_of(fitted: FittedItems, given: Bundles | None, seed: int) -> Dependence:
    """Measure the `given` bundles, or search for some. The draws are on the reporting scale."""
    items = fitted.responses.items
    if given is None and not FEWEST_ITEMS <= len(items) <= MOST_ITEMS:
        return Dependence(items)
    pairs, rng = pair_covariances(fitted), np.random.default_rng(seed)
    if given is None:
        visits = _search(pairs, rng)
        layers = _named([_consensus(seen.together) for seen in visits], items)
    else:
        visits, layers = [visit(pairs, _labels(given, items), rng)], [given]
    source, totals = "found" if given is None else "given", sum(x.totals for x in visits)
    if not np.mean(totals) > 0:
        return Dependence(items, source, tuple(layers), sds=(0.0,) * sum(map(len, layers)))

    per_theta = np.outer(pairs.slopes, pairs.slopes)
    shared = np.sum([seen.shared for seen in visits], axis=0) / per_theta
    effects = SharedEffects.of(shared, pairs.weights * pairs.slopes)
    sds = [
        np.sqrt(max(_mean(seen.shared / per_theta, effects.weights, labels == k, labels == k), 0))
        for seen, layer in zip(visits, layers, strict=True)
        for labels in [_labels(layer, items)]
        for k in range(len(layer))
    ]
    parts, correlation = _parts(pairs, layers[0], _labels(layers[0], items))
    scales = rng.permutation(np.clip(totals, 0, None))
    return Dependence(
        items,
        source,
        tuple(layers),
        effects,
        scales / scales.mean(),
        tuple(sds),
        parts,
        correlation,
    )


def _search(pairs: Pairs, rng: np.random.Generator) -> list[Visited]:
    """Sets of bundles, each sought in what the earlier ones leave unexplained."""
    visits = []
    for needed in NEEDED:
        seen = visit(pairs, None, rng)
        share = 2 * seen.totals.mean() / (pairs.weights @ pairs.loadings) ** 2
        if seen.dependent[0] < needed or share < _NEGLIGIBLE:
            break
        visits.append(seen)
        pairs = pairs._replace(covariance=pairs.covariance - seen.shared, loadings=seen.loadings)
    return visits


def _consensus(together: FloatArray) -> list[IntArray]:
    """The groups of items whose pairs share a bundle more often than not, in the items' order."""
    tree = linkage(squareform(1 - together, checks=False), "average")
    labels = fcluster(tree, 0.5, "distance")
    groups = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels))
    return [group for group in groups if len(group) > 1]


def _named(layers: list[list[IntArray]], items: tuple[str, ...]) -> list[Bundles]:
    """A bundle is named by the pattern that picks just its items, or else by a number."""
    named: list[Bundles] = []
    taken: set[str] = set()
    for groups in layers:
        named.append({})
        for group in groups:
            members = tuple(items[i] for i in group)
            start, end = commonprefix(members), commonprefix([x[::-1] for x in members])[::-1]
            name = f"{start}*{end}"
            picked = sum(item.startswith(start) and item.endswith(end) for item in items)
            if picked > len(members) or name in taken or not any(map(str.isalpha, name)):
                name = f"bundle {len(taken) + 1}"
            taken.add(name)
            named[-1][name] = members
    return named


def _labels(bundles: Bundles, items: tuple[str, ...]) -> IntArray:
    numbers = {item: k for k, members in enumerate(bundles.values()) for item in members}
    return np.array([numbers.get(item, LOOSE) for item in items])


def _mean(values: FloatArray, weights: FloatArray, rows: np.ndarray, columns: np.ndarray) -> float:
    """The weighted mean of `values` over pairs of distinct items; zero if there are none."""
    by_pair = np.outer(weights[rows], weights[columns])
    by_pair *= np.not_equal.outer(np.flatnonzero(rows), np.flatnonzero(columns))
    return float((by_pair * values[np.ix_(rows, columns)]).sum() / max(by_pair.sum(), 1e-300))


def _parts(
    pairs: Pairs, bundles: Bundles, labels: IntArray
) -> tuple[tuple[str, ...], float | None]:
    """The bundles that make up most of a test and have little in common; and their correlation."""
    large = [(name, labels == k) for k, name in enumerate(bundles) if len(bundles[name]) >= 3]
    if len(large) < 2 or sum(mask.sum() for _, mask in large) < 0.7 * len(labels):
        return (), None
    weights = np.sqrt(pairs.precision.sum(axis=1))
    within = {name: _mean(pairs.covariance, weights, mask, mask) for name, mask in large}
    correlation = np.mean(
        [
            _mean(pairs.covariance, weights, ours, theirs)
            / np.sqrt(max(within[first], 1e-9) * max(within[second], 1e-9))
            for (first, ours), (second, theirs) in combinations(large, 2)
        ]
    )
    if correlation >= (_APART if len(large) <= _FEW_PARTS else _FAR_APART):
        return (), None
    return tuple(within), float(max(correlation, -1))
