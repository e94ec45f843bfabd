"""From the chain's visits to a fit's bundles and the covariances that they add."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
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
from lib.dependence.prior import LARGEST
from lib.dependence.result import Dependence
from lib.posterior.item_fit import FittedItems
from lib.posterior.suppliers.noise import SharedEffects
from lib.sampler.run.chains import cores


class _Search(NamedTuple):
    """One way of looking for bundles."""

    needed: float  # the probability of dependence above which they count
    roughness: float = 0.01  # a residual correlation that no model need explain
    largest: float = LARGEST
    runs: bool = False


_ANY = _Search(0.6)
_RUNS = _Search(0.7, runs=True)
# A bundle looks the same in the data as one of all the other items. Later layers take the smaller.
_ACROSS = _Search(0.95, roughness=0.02, largest=0.5)
_MOST_LAYERS = 3
_SEARCHES, _SEARCHES_IF_LONG, _SHORT_TEST = 8, 4, 50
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
    if given is not None:
        groups = [np.flatnonzero(np.isin(items, members)) for members in given.values()]
        return _described(pairs, [[_measured(pairs, groups, rng)]], items, given)
    searches = _searches(pairs, rng)
    return _described(pairs, searches, items, None) if searches else Dependence(items, "found")


def _described(
    pairs: Pairs, searches: list[list[_Layer]], items: tuple[str, ...], given: Bundles | None
) -> Dependence:
    """The effects are the mean of all the searches. The bundles are those of the most typical."""
    per_theta, weights = np.outer(pairs.slopes, pairs.slopes), pairs.weights * pairs.slopes
    by_search = [np.sum([seen.shared for _, seen in layers], axis=0) for layers in searches]
    shared = np.mean(by_search, axis=0)
    layers = searches[np.argmin([(pairs.precision * (x - shared) ** 2).sum() for x in by_search])]
    named = _named(layers, items) if given is None else [given]
    sds = [
        max(parts.block_mean(seen.shared / per_theta, weights, group, group), 0) ** 0.5
        for groups, seen in layers
        for group in groups
    ]
    plain = Dependence(items, "found" if given is None else "given", tuple(named), sds=tuple(sds))
    by_draw = [np.sum([seen.totals for _, seen in each], axis=0) for each in searches]
    totals = np.column_stack(by_draw).ravel().clip(0)
    if not totals.any():
        return plain
    scales = {k: x for k, x in zip(named[0], layers[0].groups, strict=True) if parts.is_scale(x)}
    correlation = parts.correlation_if_apart(pairs, list(scales.values()))
    return replace(
        plain,
        effects=SharedEffects.of(pairs.tails * shared / per_theta, weights),
        tails=pairs.tails,
        # In the chain's order, they would pass for slow mixing of the fit's own draws.
        scales=np.random.default_rng(0).permutation(totals / totals.mean()),
        parts=() if correlation is None else tuple(scales),
        part_correlation=correlation,
    )


def _measured(pairs: Pairs, groups: list[IntArray], rng: np.random.Generator) -> _Layer:
    return _Layer(groups, visit(pairs.discounted(_ANY.roughness, searching=False), rng, groups))


def _sought(pairs: Pairs, how: _Search, rng: np.random.Generator) -> _Layer | None:
    """The groups whose pairs share a bundle more often than not, if there is dependence."""
    trusted = pairs.discounted(how.roughness, searching=True)
    seen = visit(trusted, rng, runs=how.runs, largest=how.largest)
    share = 2 * seen.totals.mean() / (pairs.weights @ pairs.loadings) ** 2
    if not (seen.dependent[0] > how.needed and share > _NEGLIGIBLE):
        return None
    tree = linkage(squareform(1 - seen.together, checks=False), "average")
    return _Layer(parts.groups_of(fcluster(tree, 0.5, "distance"), 2), seen)


def _without(pairs: Pairs, layers: list[_Layer]) -> Pairs:
    left = pairs.covariance - sum(seen.shared for _, seen in layers)
    return pairs._replace(covariance=left, loadings=layers[-1].seen.loadings)


def _searches(pairs: Pairs, rng: np.random.Generator) -> list[list[_Layer]]:
    """Nothing, if the items seem independent; or else the layers that several searches found.

    There are far fewer ways to cut a test into runs than into any bundles, so runs can be found
    in data that are too thin for the wider search. A real test can be bundled in several ways that
    fit about equally well, and one chain seldom passes between them.
    """
    if (first := _sought(pairs, _ANY, rng)) is None:
        first = _sought(pairs, _RUNS, rng)
        return [] if first is None else [[first]]

    def search(number: int, own: np.random.Generator) -> list[_Layer]:
        return _layers(pairs, (number and _sought(pairs, _Search(0), own)) or first, own)

    count = _SEARCHES if len(pairs.weights) <= _SHORT_TEST else _SEARCHES_IF_LONG
    with ThreadPoolExecutor(min(cores(), count)) as pool:
        return list(pool.map(search, range(count), rng.spawn(count)))


def _layers(pairs: Pairs, first: _Layer, rng: np.random.Generator) -> list[_Layer]:
    """The `first` layer of bundles, and any others in what it leaves unexplained."""
    coarse = parts.coarsest_groups(pairs)
    in_parts = parts.correlation_if_apart(pairs, coarse) is not None
    coarse = parts.completed(pairs, coarse) if in_parts else coarse
    layers = [_measured(pairs, coarse, rng) if in_parts else first]
    while len(layers) < _MOST_LAYERS:
        if not (more := _sought(_without(pairs, layers), _ACROSS, rng)):
            break
        layers.append(more)
    if len(layers) > 1:  # The first layer took the credit for any later bundles within its own.
        rest = _without(pairs, layers[1:])
        again = _measured(rest, coarse, rng) if in_parts else _sought(rest, _Search(0), rng)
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
