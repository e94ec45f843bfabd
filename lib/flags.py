"""The command's flags, and a parser that drops none of them in silence."""

import argparse
from typing import Any


def _cut(text: str) -> float | str:
    if text.strip().casefold() == "average":
        return "average"
    if text.rstrip().endswith("%"):
        return text
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'give a number or "average", not "{text}"') from None


Flags = dict[str, tuple[str, dict[str, Any]]]
_NAMES = {"action": "append", "metavar": "NAMES"}
_COLUMN = {"metavar": "COLUMN"}
_SWITCH = {"action": "store_true"}
_COUNT = {"type": int, "metavar": "N"}
_NUMBER = {"type": float, "metavar": "X"}
_CUT = {"type": _cut, "metavar": "X|average"}

# Each flag is the keyword of the same name in the library, which holds the defaults.
FILE: Flags = {
    "sheet": ("the workbook's sheet, by name or by number from 1", {}),
    "encoding": ("for text that is not UTF-8, UTF-16 or Windows-1252, such as cp1251", {}),
    "id": ("the column that names each row", _COLUMN),
    "missing": ("a code for no answer; may be repeated", {"action": "append", "metavar": "CODE"}),
    "repeats": ("which to keep of a repeated id or answer", {"choices": ("first", "last")}),
}
ANSWERS: Flags = {
    "blanks": ("whether a blank was not asked, or not known", {"choices": ("missing", "wrong")}),
    "booklet": ("the column that names each booklet; none, if all had every item", _COLUMN),
    "item_column": ("with one row for each answer: the column of item names", _COLUMN),
    "response_column": ("with one row for each answer: the column of answers", _COLUMN),
    "wave": ('the value of the column "wave" to read', {}),
}
ITEMS: Flags = {
    "items": ('the item columns: names or patterns, such as "Q*,essay"', _NAMES),
    "drop": ("columns to leave out of the items", _NAMES),
    "carry": ("columns that describe the persons, and are never items or the id", _NAMES),
    "key": ("a file of each item's right option, for unscored answers", {"metavar": "FILE"}),
    "correct": ("which of two codes means right", {"metavar": "CODE"}),
    "max_score": ("accept partial-credit scores up to this, even after a gap", _COUNT),
    "reverse": ("items on which a higher score means less of the trait", _NAMES),
    "keep": ("items to fit as they are, although they run against the rest", _NAMES),
    "equivalent_groups": ("assume that groups who share no item are equally able", _SWITCH),
}
UNITS: Flags = {
    "estimate": ("the column of estimates", _COLUMN),
    "se": ("the column of their standard errors", _COLUMN),
    "unit": ("with several rows for each unit: the column of units", _COLUMN),
    "value": ("with one row for each observation: the column to average, or of 0 and 1", _COLUMN),
    "events": ('the column that counts deaths, passes or other events; "<5" is a range', _COLUMN),
    "cases": ("the column of the numbers that the events are out of, for rates", _COLUMN),
    "expected": ("the column of the numbers of events expected, for ratios", _COLUMN),
    "grades": (
        "the columns of counts by grade, lowest first; with --value, the grades that it takes, "
        "such as U,C,B,A, or auto for numbers",
        _NAMES,
    ),
    "adjust_for": ("measures or categories to allow for, as case mix or for value added", _NAMES),
    "split_by": ("with one row for each observation: a class or year, for the audit", _COLUMN),
    "decimal": ("the decimal mark, if 1,234 leaves it in doubt", {"metavar": "MARK"}),
}
MODEL: Flags = {
    "model": (
        "the item model (default rasch); pcm and gpcm take partial credit and ratings",
        {"choices": ("rasch", "2pl", "3pl", "pcm", "gpcm"), "default": "rasch", "type": str.lower},
    ),
    "bundles": (
        'items that hang together: auto (the default), none, or one bundle such as "text 1=A*,B2"; '
        "may be repeated",
        {"action": "append", "metavar": "NAME=ITEMS"},
    ),
    "retest": ("the correlation between two sittings, to allow for in every error", _NUMBER),
    "scale": (
        "put 0 at the mean item (reporting, the default) or the mean person (standard)",
        {"choices": ("reporting", "standard")},
    ),
    "limits": (
        "report θ within the range that the test can measure (the default), or unlimited",
        {"choices": ("measurable", "none"), "type": str.lower},
    ),
}
GROUPS: Flags = {
    "groups": ("the column of schools, countries or other groups, to rank their means", _COLUMN),
    "covariates": ("measures or categories to allow for: groups are ranked by value added", _NAMES),
    "conditioned": ("let a person's group and covariates bear on their own score", _SWITCH),
}
SAMPLE: Flags = {
    "weights": ("the column of sampling weights", _COLUMN),
    "clusters": ("the column of the units that were sampled, such as schools", _COLUMN),
    "strata": ("the column of the strata within which they were sampled", _COLUMN),
    "replicates": ('the columns of replicate weights, such as "W_FSTR*"', _NAMES),
    "replicate_factor": ("multiplies their sum of squared errors (default: found)", _NUMBER),
}
LINKING: Flags = {
    "forms": (
        "whether the takers of different forms are alike (default auto: the answers decide)",
        {"choices": ("auto", "equivalent", "different", "routed"), "type": str.lower},
    ),
    "anchors": ("an earlier fit.nc, or a table of items, whose scale to keep", {"metavar": "FILE"}),
}
LEAGUE_MODEL: Flags = {
    "precision": (
        "whether small units may truly differ from large ones (dependent, the default) or not",
        {"choices": ("dependent", "independent"), "type": str.lower},
    ),
    "retest": (
        "the correlation between two years' estimates, to allow for in every error",
        _NUMBER,
    ),
}
SAMPLING: Flags = {
    "prior": (
        "the prior on the population (default adaptive)",
        {"choices": ("adaptive", "gaussian", "focused", "broad"), "type": str.lower},
    ),
    "seed": ("the sampler's seed (default 1)", _COUNT),
    "chains": ("the number of chains (default 4)", _COUNT),
    "draws": ("draws in each chain (default: until the results are precise)", _COUNT),
    "warmup": ("warm-up iterations of each chain", _COUNT),
}
SCORE_CUTS: Flags = {
    "below_score": ("those whose true raw score is below X", _NUMBER),
    "above_score": ("those whose true raw score is above X", _NUMBER),
}
SELECTION: Flags = {
    "bottom": ("the N lowest; in a league, the N worst", _COUNT),
    "top": ("the N highest; in a league, the N best", _COUNT),
    "below": ("those truly below X, as an estimate or a rate such as 2%%; or below average", _CUT),
    "above": ("those truly above X, as an estimate or a rate such as 2%%; or above average", _CUT),
    "cost_ratio": ("how many false alarms are as bad as one miss", _NUMBER),
    "capacity": ("the number of places", _COUNT),
    "fdr": ("the largest acceptable share of false alarms among the selected", _NUMBER),
    "shortfall": ("give the places by the expected distance from the cut", _SWITCH),
    "by": ("select within each group of this column", _COLUMN),
    "ties": ("what to do with a tie at the cutoff", {"choices": ("report", "include", "lottery")}),
    "tie_break": ("tied places go to its lowest values; --tie-break=-NAME, highest", _COLUMN),
    "lottery_key": ("any text, stated in advance, that fixes the lottery", {"metavar": "TEXT"}),
}
CONTENT: Flags = {
    "level": ("the probability of each interval (default 0.9)", _NUMBER),
    "misorder_rate": ("the share of pairs across tiers that may be misordered (0.05)", _NUMBER),
    "boundary_rate": ("the same, between any two neighbouring tiers (0.1)", _NUMBER),
}
TEST_CONTENT: Flags = {
    "rank": (
        "whom the report, its tiers and its selection are about (default persons)",
        {"choices": ("persons", "groups"), "type": str.lower},
    ),
    "plausible_values": ("write N for each person, in plausible_values.csv", _COUNT),
    "sensitivity": ("compare the gaussian, focused and broad priors (six more fits)", _SWITCH),
}
WORDING: Flags = {
    "noun": (
        'what is ranked, such as hospital, or "child,children" (default: from its heading)',
        {"metavar": "WORD"},
    ),
    "lower_is_better": ("the best, and the top, are the lowest values", _SWITCH),
}
LEAGUE_CONTENT: Flags = {
    "higher_is_better": (
        "the default, unless the events are headed as deaths or the like",
        _SWITCH,
    ),
    "groups": ("also compare the means of the groups in this column", _COLUMN),
}
SCORE_CONTENT: Flags = {
    "level": ("the probability of each interval (default: as in the report)", _NUMBER),
}
BUILD: Flags = {
    "out": ("the folder to build in (default _build)", {"metavar": "DIR"}),
    "claims": ("what a claim that differs does to the build", {"choices": ("fail", "report")}),
    "replications": ("replications of each condition of the simulation study", _COUNT),
    "pdf": ("typeset a PDF, with xelatex", _SWITCH),
    "jobs": ("chapters to execute at a time", _COUNT),
}


class _Once(argparse.Action):
    """Store a flag's value, and refuse a second that differs."""

    def __call__(
        self, parser: Any, namespace: Any, value: Any, option_string: str | None = None
    ) -> None:
        first = vars(namespace).setdefault("_given", {}).setdefault(self.dest, value)
        if first is not value and first != value:
            parser.error(f'{option_string} takes one value, but was given "{first}" and "{value}".')
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    """A parser whose flags, and those of its subcommands, take one value unless they say not."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.register("action", None, _Once)
