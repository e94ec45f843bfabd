"""What a sitting shares beyond the trait: the effects of its bundles, and of the day."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray
from lib.dependence.given import Bundles
from lib.posterior.suppliers.noise import Noise, SharedEffects
from lib.sampler.draws import ItemDraws


@dataclass(frozen=True, eq=False, repr=False)
class Dependence:
    """What the errors of a fit allow for, beyond the luck of single items.

    A sitting measures θ + δ, where δ is the mean of the effects of the bundles that a person met,
    plus that of the day. Variances are in squared logits, on the reporting scale.

    - `source`: "found" or "given"; "none" if the items were taken to be independent.
    - `table`: the bundles, with the SD of each one's effect.
    - `bundle_variance`, `day_variance`: the two parts of the variance of δ.
    - `parts`: the bundles that are better ranked on their own, if the test measures several things.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("pirls"), bundles={"G": "R31G*", "P": "R31P*"})
    >>> fit.dependence.table.n_items.tolist()
    [19, 16]
    """

    items: tuple[str, ...] = ()
    source: str = "none"
    layers: tuple[Bundles, ...] = ()  # the bundles, and then any others that cut across them
    effects: SharedEffects | None = None
    scales: FloatArray = field(default_factory=lambda: np.ones(1))  # draws, with mean one
    # The pairs show the bundles' share of the scores. Where long tails give θ more variance than
    # the scores reflect, `effects` is this many times larger, so as to keep that share.
    tails: float = 1.0
    sds: tuple[float, ...] = ()  # of each bundle, through the layers
    parts: tuple[str, ...] = ()
    part_correlation: float | None = None
    retest: float | None = None
    day_variance: float = 0.0

    @property
    def bundles(self) -> Bundles:
        """Each bundle's items, by its name."""
        return dict(self.layers[0]) if self.layers else {}

    @property
    def table(self) -> pd.DataFrame:
        """A row for each bundle. Those of a later `layer` cut across the earlier ones."""
        rows = [
            (name, number, len(items), items)
            for number, layer in enumerate(self.layers, 1)
            for name, items in layer.items()
        ]
        table = pd.DataFrame(rows, columns=["bundle", "layer", "n_items", "items"])
        table.insert(3, "sd", np.array(self.sds))
        return table

    @property
    def bundle_variance(self) -> float:
        """The variance of the mean bundle effect, for somebody who answers every item."""
        return 0.0 if self.effects is None else self.effects.overall

    def contrast_variances(self, first: BoolArray, answered: BoolArray | None = None) -> FloatArray:
        """Draws of the variance of δ on the `first` items, less δ on the others.

        It is negative if the bundles are cut so that the sides agree better than independent items
        would. Given forms with `answered` items on both sides, the result is (form, draw).
        """
        if answered is None:
            return self.contrast_variances(first, np.ones((1, len(first)), dtype=bool))[0]
        if self.effects is None:
            return np.zeros((len(answered), 1))
        sides = answered & first, answered & ~first
        ours, theirs = (side * self.effects.weights for side in sides)
        across = np.einsum("fi,fi->f", ours @ self.effects.shared, theirs)
        across /= ours.sum(axis=1) * theirs.sum(axis=1)
        within = sum(map(self.effects.variances, sides))
        return np.outer(within - 2 * across, self.scales) / self.tails

    def noise(self, draws: ItemDraws, sds: FloatArray) -> Noise | None:
        """δ on the scale of these draws, at which θ + δ has these `sds`; None if it is zero.

        A stated retest reliability fixes the day's share of the variance, however large that is.
        """
        if self.effects is None and not self.day_variance:
            return None
        logits = np.exp(2 * np.log(draws.discrimination).mean(axis=2)).ravel()
        variances = sds.ravel() ** 2
        common = self.day_variance * variances / np.mean(variances * logits)
        return Noise(self.effects, np.resize(self.scales, len(logits)) / logits, common)

    def __repr__(self) -> str:
        head = (
            f"Dependence({self.source}: bundle variance {self.bundle_variance:.3f}, "
            f"day variance {self.day_variance:.3f})"
        )
        table = self.table.drop(columns="items").round(2)
        return f"{head}\n{table.to_string(index=False)}" if len(table) else head
