"""What the bundles and the day cost a test in reliability, in words for the top of a report."""

from typing import NamedTuple

from lib.dependence import wording
from lib.dependence.result import Dependence


class Reliabilities(NamedTuple):
    """The empirical reliability, as each kind of noise is allowed for in turn."""

    independent: float
    one_sitting: float
    stated: float


def allowance(dependence: Dependence, persons: int, reliability: Reliabilities) -> str:
    """A sentence or two on the bundles, and one on any retest reliability."""
    facts = dict(wording.facts(dependence, persons))
    said = f"Do some items hang together in bundles? {facts['Bundles'].capitalize()}."
    if dependence.effects is not None:
        claimed, left = f"{reliability.independent:.2f}", f"{reliability.one_sitting:.2f}"
        cost = (
            f"Taken as independent, they would have claimed a reliability of {claimed}; "
            f"allowing for their bundles, it is {left}."
        )
        if claimed == left:
            cost = f"Allowing for their bundles hardly changes the reliability, which is {left}."
        said = (
            "Some items hang together, as those on one passage or topic do, and so tell less than "
            f"their number suggests. {cost}"
        )
    if dependence.day_variance:
        return (
            f"{said} Allowing for good and bad days, as the stated retest requires, takes the "
            f"reliability from {reliability.one_sitting:.2f} to {reliability.stated:.2f}."
        )
    return said if dependence.retest is None else f"{said} The retest is {facts['Retest']}."
