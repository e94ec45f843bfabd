"""What a user can say about a table of responses, or a league table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pandas.api.types import is_scalar

from lib.data.coding import MAX_SCORE
from lib.errors import InputError, check_count, check_option, check_switch, wrong
from lib.headings import Names, check_column_name, check_names, entries, matching
from lib.models.items import item_model

_OF_EVENTS = ("events", "cases", "expected")


@dataclass(frozen=True)
class Options:
    """The keywords of `lib.read_responses`, which documents them."""

    model: str | None = None
    id: str | None = None
    items: Names = None
    missing: object = None
    correct: object = None
    key: Mapping[str, object] | None = None
    max_score: int | None = None
    blanks: str | None = None
    booklet: str | None = None
    reverse: Names = None
    drop: Names = None
    keep: Names = None
    carry: Names | Mapping[str, Names] = None
    equivalent_groups: bool = False
    repeats: str | None = None
    item_column: str | None = None
    response_column: str | None = None
    wave: object = None

    def __post_init__(self) -> None:
        if self.model is not None:
            item_model(self.model)
        if self.blanks is not None:
            check_option("blanks", self.blanks, ("missing", "wrong"))
        if self.repeats is not None:
            check_option("repeats", self.repeats, ("first", "last"))
        if self.key is not None and self.correct is not None:
            raise InputError("Pass --key or --correct, not both.")
        if self.max_score is not None:
            check_count("max_score", self.max_score, 1, MAX_SCORE)
        check_switch("equivalent_groups", self.equivalent_groups)
        for name in ("id", "booklet", "item_column", "response_column"):
            check_column_name(name, getattr(self, name))
        for name in ("items", "reverse", "drop", "keep"):
            check_names(name, getattr(self, name))
        for name, names in self._carried.items():
            check_names(name, names)
        if not all(map(_is_cell, entries(self.missing))):
            raise wrong("missing", "a code or a list of codes, such as 99", self.missing)
        cells = {"correct": self.correct, "wave": self.wave}
        cells |= {f'The key to "{item}"': right for item, right in (self.key or {}).items()}
        for name, given in cells.items():
            if not _is_cell(given):
                raise wrong(name, "one value, as a cell holds it", given)

    @property
    def binary(self) -> bool:
        """Whether the model, if one was named, takes only right and wrong."""
        return self.model is not None and not item_model(self.model).partial_credit

    @property
    def _carried(self) -> Mapping[str, Names]:
        return self.carry if isinstance(self.carry, Mapping) else {"carry": self.carry}

    def carried(self, columns: Sequence[str]) -> dict[str, str]:
        """The `columns` that are said to describe the persons, each with the flag that says so."""
        flags = {f"--{keyword}": names for keyword, names in self._carried.items()}
        return {x: flag for flag, names in flags.items() for x in matching(names, columns, flag)}

    def check_for_newcomers(self) -> None:
        """Refuse the options that a fit has already settled."""
        for keyword in ("items", "drop", "key", "correct", "reverse", "keep"):
            if getattr(self, keyword) is not None:
                raise InputError(
                    f"New persons are scored as the fitted ones were: leave out {keyword}."
                )


@dataclass(frozen=True)
class LeagueOptions:
    """The keywords of `lib.read_league`, which documents them."""

    id: str | None = None
    estimate: str | None = None
    se: str | None = None
    unit: str | None = None
    value: str | None = None
    adjust_for: Names = None
    missing: object = None
    decimal: str | None = None
    repeats: str | None = None
    split_by: str | None = None
    events: str | None = None
    cases: str | None = None
    expected: str | None = None
    grades: Names = None

    def __post_init__(self) -> None:
        for name in ("id", "estimate", "se", "unit", "value", "split_by", *_OF_EVENTS):
            check_column_name(name, getattr(self, name))
        check_names("adjust_for", self.adjust_for)
        check_names("grades", self.grades)
        if self.cases is not None and self.expected is not None:
            raise InputError("Pass --cases or --expected, not both.")
        kinds = ("estimate", "se"), ("value", "grades"), _OF_EVENTS
        given = [next((x for x in kind if getattr(self, x) is not None), None) for kind in kinds]
        if len(flags := [f"--{name}" for name in given if name]) > 1:
            raise InputError(
                f"{flags[1]} and {flags[0]} are for different kinds of table: pass one of them."
            )
        if self.unit and self.id and self.unit != self.id:
            raise InputError("Both --unit and --id name the column of units: pass one.")
        Options(missing=self.missing, repeats=self.repeats)  # which checks these two


def _is_cell(given: object) -> bool:
    return is_scalar(given) and not isinstance(given, bytes)
