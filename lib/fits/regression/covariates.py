"""Covariates of the persons who took a test."""

from typing import Any

import numpy as np

from lib.data.case_mix import Covariates
from lib.data.responses import Responses
from lib.data.row_columns import column
from lib.errors import listing
from lib.readers.scores.covariates import Described, encoded, named_covariates


def covariates_of(responses: Responses, given: Any) -> Covariates:
    """From names of the input's columns, or a table or mapping with a value for each row.

    The values are zero for those with no answers.
    """
    scored = responses.n_used > 0
    ids, named = responses.ids[scored], named_covariates(given)
    cells = {name: column(responses, x, "covariates")[scored] for name, x in named.items()}
    instead = ", or give that column as --groups"
    persons = Described("persons", lambda some: listing(ids[some]), instead=instead)
    found = encoded(cells, len(ids), persons, responses.coding.missing)
    table = np.zeros((len(scored), len(found.names)))
    table[scored] = found.values
    return Covariates(table, found.names)
