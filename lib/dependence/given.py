"""Bundles as a user names them."""

from collections.abc import Mapping

import numpy as np

from lib.arrays import MISSING
from lib.data.responses import Responses
from lib.errors import InputError, listing, wrong
from lib.headings import Names, entries, matching

Bundles = dict[str, tuple[str, ...]]
BundlesLike = str | Mapping[str, Names] | None

FEWEST_ITEMS = 4
"""One trait can explain any three covariances, so a shorter test is not searched."""
MOST_ITEMS = 2000
"""Time and memory grow with the square of the number of items, so there is a limit."""

_WANTED = "'auto', None, or a dict from each bundle's name to its items, such as {'text 1': 'A*'}"


def check_bundles(bundles: object) -> None:
    """Raise an `InputError` unless `bundles` has one of the forms that `lib.fit` takes."""
    auto = isinstance(bundles, str) and bundles == "auto"
    if not (auto or bundles is None or isinstance(bundles, Mapping)):
        raise wrong("bundles", _WANTED, bundles)


def named_bundles(bundles: Mapping[str, Names], responses: Responses) -> Bundles:
    """Each bundle's items, from names or patterns, without any that are not calibrated."""
    if responses.n_items > MOST_ITEMS:
        raise InputError(
            f"--bundles takes at most {MOST_ITEMS:,} items, and there are {responses.n_items:,}. "
            "Add up each bundle's scores, and fit those with --model pcm."
        )
    found: Bundles = {}
    owners: dict[str, str] = {}
    for key, patterns in bundles.items():
        if not (name := str(key)).strip() or name in found:
            raise InputError(f'--bundles: each bundle needs a name of its own, not "{name}".')
        if patterns is None or not entries(patterns):
            raise InputError(f'--bundles: "{name}" has no items. Name them, or leave it out.')
        items = matching(patterns, responses.all_items, "--bundles")
        if twice := [item for item in items if item in owners]:
            raise InputError(
                f'--bundles: both "{owners[twice[0]]}" and "{name}" hold {listing(twice)}. An item '
                'has one bundle at most; mind that "Q1*" also matches "Q10".'
            )
        owners |= dict.fromkeys(items, name)
        found[name] = tuple(item for item in items if item not in responses.left_out)
        if len(found[name]) == responses.n_items:
            raise InputError(
                f'--bundles: "{name}" holds every item, so what it adds cannot be told from the '
                "trait. If you know how well two such tests agree, state it with --retest."
            )
    if all(len(members) < 2 for members in found.values()):
        raise InputError(
            "--bundles names no two items that could hang together. List each bundle's items, or "
            "say that there are no bundles: None in Python, none on the command line."
        )
    _check_joined(found, responses)
    return found


def _check_joined(bundles: Bundles, responses: Responses) -> None:
    """A bundle's effect shows only in those who also answered something else."""
    answered = responses.scores != MISSING
    counts = answered.sum(axis=1)
    for name, items in bundles.items():
        inside = answered[:, np.isin(responses.items, items)].sum(axis=1)
        if len(items) > 1 and not ((inside > 0) & (inside < counts)).any():
            raise InputError(
                f'--bundles: nobody answered both "{name}" and an item outside it, so what it adds '
                "cannot be told from the trait. Leave it out. If you know how well two such forms "
                "agree, state it with --retest."
            )
