"""The keywords that name columns of the input. The reader must leave those columns alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from lib.headings import Names

ONE_COLUMN = ("groups", "weights", "clusters", "strata")
SEVERAL_COLUMNS = ("covariates", "replicates")


def named_columns(keywords: Mapping[str, Any]) -> dict[str, Names]:
    """Those of the `keywords` that give names of columns, and not the values themselves.

    >>> named_columns({"groups": ["a", "a", "b"], "weights": "w", "covariates": ["age"], "seed": 1})
    {'weights': 'w', 'covariates': ['age']}
    """
    named: dict[str, Names] = {}
    for keyword, given in keywords.items():
        if keyword in (*ONE_COLUMN, *SEVERAL_COLUMNS) and isinstance(given, str):
            named[keyword] = given
        elif (
            keyword in SEVERAL_COLUMNS
            and isinstance(given, list | tuple | pd.Index)
            and all(isinstance(name, str) for name in given)
        ):
            named[keyword] = list(given)
    return named
