"""From the chain's visits to a fit's bundles and the covariances that they add."""

from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from lib.arrays import IntArray
from lib.dependence import parts
from lib.dependence.chain import Visited, visit
from lib.dependence.given import FEWEST_ITEMS, MOST_ITEMS, Bundles
from lib.dependence.pairs import Pairs, pair_covariances
from lib.dependence.result import Dependence
from lib.posterior.item_fit import FittedItems
from lib.posterior.suppliers.noise import SharedEffects

_NEEDED, _NEEDED_OF_RUNS, _NEEDED_ACROSS = 0.6, 0.7, 0.95  # probabilities of dependence
_ROUGHNESS, _ROUGHNESS_ACROSS = 0.01, 0.02  # residual correlations that no model need explain
_MOST_LAYERS = 3
_NEGLIGIBLE = 0.002  # of the variance of θ


class _Layer(NamedTuple):
    """Bundles that share no item, and what the chain saw of them."""

    groups: list[IntArray]
    seen: Visited


def dependence_of(fitted: FittedItems, given: Bundles | None, seed: int) -> Dependence:
    """Measure the `given` bundles, or search for some. The draws are on the reporting scale."""
    items = fitted.responses.items
    if given is None and not FEWEST_ITEMS <= len(items) <= MOST_ITEMS:
        return Dependence(items)
    pairs, rng = pair_covariances(fitted), np.random.default_rng(seed)
    if given is None:
        if not (layers := _search(pairs, rng)):
            return Dependence(items, "found")
        named = _named(layers, items)
    else:
        groups = [np.flatnonzero(np.isin(items, members)) for members in given.values()]
        layers, named = [_measured(pairs, groups, rng)], [given]

    per_theta, weights = np.outer(pairs.slopes, pairs.slopes), pairs.weights * pairs.slopes
    shared = [seen.shared / per_theta for _, seen in layers]
    sds = [
        max(parts.block_mean(covariances, weights, group, group), 0) ** 0.5
        for covariances, (groups, _) in zip(shared, layers, strict=True)
        for group in groups
    ]
    scales = {k: x for k, x in zip(named[0], layers[0].groups, strict=True) if parts.is_scale(x)}
    correlation = parts.correlation_if_apart(pairs, list(scales.values()))
    totals = rng.permutation(np.sum([seen.totals for _, seen in layers], axis=0).clip(0))
    some = totals.any()
    return Dependence(
        items,
        "found" if given is None else "given",
        tuple(named),
        SharedEffects.of(np.sum(shared, axis=0), weights) if some else None,
        totals / totals.mean() if some else np.ones(1),
        tuple(sds),
        () if correlation is None or not some else tuple(scales),
        correlation,
    )


def _measured(pairs: Pairs, groups: list[IntArray], rng: np.random.Generator) -> _Layer:
    return _Layer(groups, visit(pairs.discounted(_ROUGHNESS, searching=False), rng, groups))


def _sought(
    pairs: Pairs, roughness: float, needed: float, rng: np.random.Generator, runs: bool = False
) -> _Layer | None:
    """The groups whose pairs share a bundle more often than not, if there is dependence."""
    seen = visit(pairs.discounted(roughness, searching=True), rng, runs=runs)
    share = 2 * seen.totals.mean() / (pairs.weights @ pairs.loadings) ** 2
    if not (seen.dependent[0] > needed and share > _NEGLIGIBLE):
        return None
    tree = linkage(squareform(1 - seen.together, checks=False), "average")
    return _Layer(parts.groups_of(fcluster(tree, 0.5, "distance"), 2), seen)


def _without(pairs: Pairs, layers: list[_Layer]) -> Pairs:
    left = pairs.covariance - sum(seen.shared for _, seen in layers)
    return pairs._replace(covariance=left, loadings=layers[-1].seen.loadings)


def _search(pairs: Pairs, rng: np.random.Generator) -> list[_Layer]:
    """Layers of bundles, each sought in what the earlier ones leave unexplained.

    There are far fewer ways to cut a test into runs than into any bundles, so runs can be found
    in data that are too thin for the wider search.
    """
    if (first := _sought(pairs, _ROUGHNESS, _NEEDED, rng)) is None:
        first = _sought(pairs, _ROUGHNESS, _NEEDED_OF_RUNS, rng, runs=True)
        return [] if first is None else [first]
    coarse = parts.coarsest_groups(pairs)
    in_parts = parts.correlation_if_apart(pairs, coarse) is not None
    coarse = parts.completed(pairs, coarse) if in_parts else coarse
    layers = [_measured(pairs, coarse, rng) if in_parts else first]
    while len(layers) < _MOST_LAYERS:
        if not (more := _sought(_without(pairs, layers), _ROUGHNESS_ACROSS, _NEEDED_ACROSS, rng)):
            break
        layers.append(more)
    if len(layers) > 1:  # The first layer took the credit for any later bundles within its own.
        rest = _without(pairs, layers[1:])
        again = _measured(rest, coarse, rng) if in_parts else _sought(rest, _ROUGHNESS, 0, rng)
        layers[:1] = [again] if again else []
    return layers


def _named(layers: list[_Layer], items: tuple[str, ...]) -> list[Bundles]:
    """A bundle is named by the pattern that picks just its items, or else by a number."""
    named: list[Bundles] = []
    taken: set[str] = set()
    for groups, _ in layers:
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
