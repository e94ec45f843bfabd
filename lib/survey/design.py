"""How the persons were sampled: their weights, clusters, strata and replicate weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.cells import distinct
from lib.data.alignment import in_row_order
from lib.data.responses import Responses
from lib.data.row_columns import ColumnLike, blank_labels, check_spelling, column
from lib.errors import InputError, as_array, check_number, listing
from lib.readers.scores.decimals import column_numbers
from lib.survey.replication import Replication, replication_of

ColumnsLike = Any
"""Names of the input's columns, a pattern such as "W_FSTR*", or a table with a row for each."""

_AXES = {
    "weights": ("person",),
    "clusters": ("person",),
    "strata": ("person",),
    "replicates": ("person", "replicate"),
    "factors": ("replicate",),
}


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """A sampling design, with an entry for each row of the input.

    `weights` are as given, or ones. `clusters` and `strata` are codes from 0, and no cluster spans
    two strata. `replicates` are whole weights, as (person, replicate); a variance is the sum of
    their estimates' squared errors, each times its entry of `factors`. A row with no answers has
    weight 0 and code −1. `columns` has the names of the input's columns that were used.
    """

    weights: FloatArray
    clusters: IntArray | None = None
    replicates: FloatArray | None = None
    strata: IntArray | None = None
    factors: FloatArray | None = None
    method: str = ""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    left_out: int = 0  # persons who answered, but have weight 0

    @property
    def weighted(self) -> bool:
        """Whether the weights differ, among those who answered."""
        return bool(self.left_out or np.ptp(self.weights[self.weights > 0]) > 0)

    @property
    def effective_size(self) -> float:
        """The number of equally weighted, independent persons who would be as precise (Kish)."""
        relative = self.weights / self.weights.max()
        return float(relative.sum() ** 2 / (relative**2).sum())

    def __repr__(self) -> str:
        def named(keyword: str) -> str:
            return f" ({listing(self.columns[keyword], 2)})" if keyword in self.columns else ""

        weights = f"Sampling weights{named('weights')}" if self.weighted else "Equal weights"
        if self.factors is not None:
            errors = f"{len(self.factors)} replicate weights{named('replicates')}, by {self.method}"
        elif self.clusters is not None:
            errors = f"{self.clusters.max() + 1:,} clusters{named('clusters')}"
        else:
            errors = "persons sampled one by one"
        if self.strata is not None and self.factors is None:
            errors += f" in {self.strata.max() + 1:,} strata{named('strata')}"
        return f"{weights}; errors from {errors}."


def sample_of(
    responses: Responses,
    weights: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    replicates: ColumnsLike | None = None,
    strata: ColumnLike | None = None,
    replicate_factor: float | None = None,
) -> Sample | None:
    """The design that these describe, checked; None if they are all None.

    Replicates may be whole weights or multipliers of `weights`. Their method is recognised, unless
    `replicate_factor` states the number that multiplies their sum of squared errors.

    >>> import lib
    >>> sample_of(lib.read_responses([[1, 0], [0, 1], [1, 1]]), [1, 2, 2], ["a", "a", "b"])
    Sampling weights; errors from 2 clusters.
    """
    if replicate_factor is not None:
        check_number("replicate_factor", replicate_factor, 0, wanted="a positive number")
        if replicates is None:
            raise InputError(
                "--replicate-factor needs replicate weights: name them in --replicates."
            )
    given = {"weights": weights, "clusters": clusters, "strata": strata}
    if replicates is None and all(x is None for x in given.values()):
        return None
    names = {keyword: [x] for keyword, x in given.items() if isinstance(x, str)}
    scored = responses.n_used > 0
    whole = scored.astype(float)
    if weights is not None:
        whole = _weights("weights", column(responses, weights, "weights"), responses)
    layers = None if strata is None else _codes("strata", strata, responses)
    units = None if clusters is None else _clusters(clusters, layers, whole > 0, responses)
    if layers is not None and replicates is None:
        _check_strata(layers, units, whole > 0)
    left_out = int(np.count_nonzero(whole[scored] == 0))
    if replicates is None:
        return Sample(whole, units, strata=layers, columns=names, left_out=left_out)
    table, used = _replicate_columns(replicates, responses)
    others = _whole_weights(
        np.column_stack([_weights("replicates", x, responses) for _, x in table.items()]), whole
    )
    if replicate_factor is None:
        method, factors = replication_of(others[whole > 0] / whole[whole > 0, None])
    else:
        method, factors = Replication("a stated factor", np.full(table.shape[1], replicate_factor))
    names |= {"replicates": used} if used else {}
    return Sample(whole, units, others, layers, factors.astype(float), method, names, left_out)


def _weights(keyword: str, cells: pd.Series, responses: Responses) -> FloatArray:
    """A column of weights as numbers, with 0 for those who gave no answers."""
    scored = responses.n_used > 0
    place = keyword if cells.name is None else f'{keyword}, column "{cells.name}"'
    values = np.zeros(len(cells))
    values[scored] = column_numbers(place, cells[scored])
    faults = {"no": np.isnan(values), "an infinite": np.isinf(values), "a negative": values < 0}
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{place}: {fault} weight is given for {listing(responses.ids[rows])}. Give each "
                "a positive number, or 0 to leave that person out of the population."
            )
    if np.count_nonzero(values) < 2:
        raise InputError(f"{place}: all the weights are zero, or all but one. Check the column.")
    return values


def _codes(keyword: str, given: ColumnLike, responses: Responses) -> IntArray:
    """Codes in the sorted order of the labels, so that the order of the rows changes nothing."""
    scored = responses.n_used > 0
    found, labels = distinct(column(responses, given, keyword)[scored])
    if (blank := blank_labels(labels)[found]).any():
        raise InputError(
            f"{keyword}: none is given for {listing(responses.ids[scored][blank])}. Fill it in."
        )
    check_spelling(keyword, labels)
    codes = np.full(len(scored), -1)
    codes[scored] = np.unique(labels, return_inverse=True)[1][found]
    return codes


def _clusters(
    given: ColumnLike, strata: IntArray | None, counted: BoolArray, responses: Responses
) -> IntArray:
    codes = _codes("clusters", given, responses)
    if strata is not None:  # Surveys often number the clusters afresh in each stratum.
        rows = codes >= 0
        codes[rows] = np.unique((strata * len(codes) + codes)[rows], return_inverse=True)[1]
    if np.ptp(codes[counted]) == 0:
        raise InputError(
            "clusters: everybody is in one cluster, and a variance needs two or more. Name the "
            "units that were sampled, such as schools, or leave out --clusters."
        )
    return codes


def _check_strata(strata: IntArray, clusters: IntArray | None, counted: BoolArray) -> None:
    units = counted.sum() if clusters is None else len(np.unique(clusters[counted]))
    if len(np.unique(strata[counted])) == units:
        raise InputError(
            "strata: each has only one sampled unit, so there is no variance within them. "
            "Merge similar strata, or leave out --strata."
        )


def _replicate_columns(given: ColumnsLike, responses: Responses) -> tuple[pd.DataFrame, list[str]]:
    """The replicates' cells, and their names if they are columns of the input."""
    wanted = 'columns\' names, a pattern such as "W_FSTR*", or a table with a row for each person'
    array = as_array("replicates", given.split(",") if isinstance(given, str) else given, wanted)
    names: list[str] = []
    if array.ndim == 1 and all(isinstance(x, str) for x in array):
        known = [x for x in responses.extras if isinstance(x, str)]
        for name in map(str.strip, array.tolist()):
            matches = [name] if name in known else [x for x in known if fnmatchcase(x, name)]
            names += matches or [name]
        names = list(dict.fromkeys(names))
        table = pd.DataFrame({x: column(responses, x, "replicates") for x in names})
    elif array.ndim == 2 and len(array) == responses.n_persons:
        rows = in_row_order("replicates", given, responses.extras.index, responses.ids)
        table = pd.DataFrame(rows).reset_index(drop=True)
    else:
        raise InputError(f"replicates must be {wanted}; found shape {array.shape}.")
    if table.shape[1] < 2:
        raise InputError(f"replicates: a variance needs two or more. Give {wanted}.")
    return table, names


def _whole_weights(replicates: FloatArray, weights: FloatArray) -> FloatArray:
    """Replicates as whole weights: a person's average is near their weight, or else near 1."""
    counted = weights > 0
    average = replicates[counted].mean(axis=1)
    as_weights, as_multipliers = (np.median(np.abs(average / x - 1)) for x in (weights[counted], 1))
    if min(as_weights, as_multipliers) > 0.3:
        raise InputError(
            "replicates: they average neither to the weights nor to 1. Pass the full-sample "
            "weights that they were made from as --weights."
        )
    return replicates * (counted if as_weights <= as_multipliers else weights)[:, None]


def pack_sample(sample: Sample) -> tuple[dict[str, Any], dict[str, Any]]:
    """Arrays with their axes, and a description, as a saved fit holds them."""
    values = {name: getattr(sample, name) for name in _AXES}
    arrays = {f"sample_{x}": (_AXES[x], array) for x, array in values.items() if array is not None}
    plain = {"method": sample.method, "columns": dict(sample.columns), "left_out": sample.left_out}
    return arrays, {"sample": plain}


def unpack_sample(arrays: Mapping[str, Any], description: Mapping[str, Any]) -> Sample | None:
    """The inverse of `pack_sample`; None for a fit that had no design."""
    if "sample" not in description:
        return None
    values = {name: arrays[key] for name in _AXES if (key := f"sample_{name}") in arrays}
    return Sample(**values, **description["sample"])
