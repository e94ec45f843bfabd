"""The real data sets that come with the library. `describe` gives their sources and licences."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal, overload

import pandas as pd

from lib.data.case_mix import Covariates
from lib.data.leagues import League, with_mix
from lib.data.responses import Responses
from lib.datasets.catalogue import INTAKE, LEAGUES, TESTS
from lib.errors import InputError, check_option, check_switch
from lib.readers.files.opening import Source
from lib.readers.league_arguments import league_of_counts, league_of_grades
from lib.readers.options import Options
from lib.readers.pipeline import to_responses
from lib.readers.scores.unit_means import adjusted_means
from lib.readers.table.frames import Table

_SHIPPED = Path(__file__).parent / "shipped"


def names() -> list[str]:
    """The item-response data sets, for `load`."""
    return list(TESTS)


def league_names() -> list[str]:
    """The league tables, for `league` and `observations`."""
    return list(LEAGUES)


def describe() -> pd.DataFrame:
    """The title, scoring rule, source, citation and licence of every data set, by name.

    >>> describe().loc["lsat6", "source"]
    'R package psych, lsat6'
    """
    entries = {name: asdict(entry) for name, entry in (TESTS | LEAGUES).items()}
    return pd.DataFrame.from_dict(entries, orient="index").rename_axis("name")


def load(name: str, *, partial_credit: bool = False) -> Responses:
    """One of the item-response data sets, without the persons who gave no answers.

    With `partial_credit`, the Swedish mathematics tests keep their marks.

    >>> load("verbal_aggression")
    316 persons × 24 items, 0.0% missing
    """
    check_option("data set", name, TESTS)
    check_switch("partial_credit", partial_credit)
    table = pd.read_csv(_SHIPPED / f"{name}.csv.gz")
    items = [column for column in table if column != "id" and not column.startswith("cov_")]
    table = table.rename(columns=lambda column: column.removeprefix("cov_"))
    responses = to_responses(Source(Table(table, items)), Options())
    notes = tuple(note for note in responses.notes if not note.startswith("Not an item"))
    if name.startswith("swemath"):
        if not partial_credit:  # The data set is then the 0s and 1s, and so are new answers.
            responses = replace(responses.dichotomised(), coding=responses.coding)
        return replace(responses, notes=notes)
    if partial_credit and responses.max_scores.max() == 1:
        raise InputError(f"{name!r} has no partial credit. Try 'swemath_1' or 'timss07_math'.")
    return replace(responses, notes=notes, full_credit=True)


def observations(name: str) -> pd.DataFrame:
    """The rows behind a league table: the unit, the outcome, then other columns.

    >>> list(observations("london_schools"))
    ['school', 'normexam', 'standLRT']
    """
    check_option("league table", name, LEAGUES)
    return pd.read_csv(_SHIPPED / f"{name}.csv.gz", dtype={0: str})


@overload
def league(  # type: ignore[overload-overlap]
    name: Literal["hospitals", "melanoma", "chemistry"], *, adjusted: bool = False
) -> League: ...
@overload
def league(name: str, *, adjusted: bool = False) -> pd.DataFrame: ...
def league(name: str, *, adjusted: bool = False) -> League | pd.DataFrame:
    """A league table for `lib.fit_estimates`.

    A table of means is a DataFrame with the columns id, estimate and se. If they are means of
    observations, n follows, and three columns for `lib.audit`; see `adjusted_means` for the method.
    "hospitals", "melanoma" and "chemistry" are each a `League` that holds its counts, which are
    then fitted exactly, as by `lib.fit_counts` or `lib.fit_grades`.

    With `adjusted`, the results are value added: they allow for the pupils' intake, or for the
    patients' case mix. A DataFrame carries the slope's error to the fit in its `attrs`.

    >>> list(league("london_schools", adjusted=True))
    ['id', 'estimate', 'se', 'n', 'first_half', 'second_half', 'n_first']
    >>> int(league("hospitals").counts.low.sum())
    513
    """
    check_switch("adjusted", adjusted)
    rows = observations(name)
    if adjusted and name not in INTAKE:
        raise InputError(f"{name!r} has no covariate to adjust for.")
    unit, outcome = rows.iloc[:, 0], rows.iloc[:, 1]
    covariates = rows[INTAKE[name]] if adjusted else None
    match name:
        case "pisa_countries":
            return rows.rename(columns={"country": "id"})
        case "melanoma":
            extras = rows[["nation", "region", "uvb"]]
            return league_of_counts(outcome, expected=rows["expected"], ids=unit, extras=extras)
        case "hospitals":
            return league_of_counts(outcome, unit=unit, covariates=covariates)
        case "chemistry":
            return league_of_grades(outcome, unit=unit, covariates=covariates)
    names = INTAKE[name] if adjusted else []
    intake = Covariates(rows[names].to_numpy(float), tuple(names))
    return with_mix(*adjusted_means(unit, outcome, intake))
