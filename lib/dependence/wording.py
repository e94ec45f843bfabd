"""What a fit says about its bundles and its day-to-day noise."""

from lib.dependence.given import MOST_ITEMS
from lib.dependence.result import Dependence
from lib.errors import listing


def facts(dependence: Dependence) -> list[tuple[str, str]]:
    """The labelled lines of the printed summary."""
    lines = [("Bundles", _bundles(dependence))]
    if dependence.retest is not None:
        effect = f"the errors allow for day-to-day noise with SD {dependence.day_variance**0.5:.2f}"
        effect += " logits"
        if not dependence.day_variance:
            effect = "one sitting is no more reliable than that, so nothing was added"
        lines.append(("Retest", f"stated as {dependence.retest:g}; {effect}"))
    return lines


def _bundles(dependence: Dependence) -> str:
    if dependence.source == "none":
        many = len(dependence.items) > MOST_ITEMS
        limit = f" among more than {MOST_ITEMS:,} items" if many else ""
        return f"not looked for{limit}: the items are taken to be independent"
    if dependence.effects is None:
        return "none found" if dependence.source == "found" else "those given share nothing extra"
    bundles = dependence.bundles
    sizes = [f"{name} ({len(items)} items)" for name, items in bundles.items()]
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
