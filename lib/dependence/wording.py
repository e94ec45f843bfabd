"""What a fit says about its bundles and its day-to-day noise."""

from lib.dependence.given import FEWEST_ITEMS, MOST_ITEMS
from lib.dependence.result import Dependence
from lib.errors import listing

_FEW_PERSONS = 500


def facts(dependence: Dependence, persons: int) -> list[tuple[str, str]]:
    """The labelled lines of the printed summary."""
    lines = [("Bundles", _bundles(dependence, persons))]
    if dependence.retest is not None:
        effect = f"the errors allow for day-to-day noise with SD {dependence.day_variance**0.5:.2f}"
        effect += " logits"
        if not dependence.day_variance:
            effect = "one sitting is no more reliable than that, so nothing was added"
        lines.append(("Retest", f"stated as {dependence.retest:g}; {effect}"))
    return lines


def _bundles(dependence: Dependence, persons: int) -> str:
    if dependence.source == "none":
        possible = FEWEST_ITEMS <= len(dependence.items) <= MOST_ITEMS
        limit = "" if possible else f", which needs {FEWEST_ITEMS} to {MOST_ITEMS:,} items"
        return f"not looked for{limit}: the items are taken to be independent"
    if dependence.effects is None and dependence.source == "given":
        return "those given share nothing beyond the trait"
    if dependence.effects is None:
        few = ", but so few persons can hide them: name any passages or topics as bundles"
        return "none found" + few * (persons < _FEW_PERSONS)
    bundles = dependence.bundles
    sizes = [
        f"{name} ({len(items)} item{'s' * (len(items) != 1)})" for name, items in bundles.items()
    ]
    which = f"{dependence.source}: {listing(sizes, 6, quote='')}"
    if not bundles:
        which = "some items hang together, though the data cannot say which"
    if crossing := sum(map(len, dependence.layers[1:])):
        which += f"; and {crossing} more across them"
    noise = dependence.bundle_variance**0.5
    return f"{which}. The errors allow for the noise that they add, with SD {noise:.2f} logits"


def parts(dependence: Dependence) -> str:
    """That the test measures several things, with their items; empty if it does not."""
    if not dependence.parts:
        return ""
    count = {2: "two", 3: "three"}.get(len(dependence.parts), str(len(dependence.parts)))
    members = [listing(dependence.bundles[name], 6, quote="") for name in dependence.parts]
    named = "; ".join(f"{name} ({x})" for name, x in zip(dependence.parts, members, strict=True))
    return (
        f"This test measures {count} things, not one: {named}. Their true scores correlate about "
        f"{dependence.part_correlation:.2f}. The results describe only what they have in common, "
        "so fit and rank each part on its own."
    )
