"""A parsed command line, and the faults in it that can be found without a fit."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import BoolArray
from lib.data.responses import Responses
from lib.decisions.specification import TARGETS, Rule, SelectionTarget, check_room
from lib.decisions.ties import check_policy
from lib.errors import InputError, as_path, listing
from lib.fits.answers.raw_scores import check_score_cut
from lib.fits.keywords.columns import ONE_COLUMN, named_columns
from lib.headings import Names, in_order_named, one_column
from lib.posterior.membership import check_grouped
from lib.report.folder import check_content

_OF_PERSONS = (
    "by",
    "tie_break",
    "below_score",
    "above_score",
    "conditioned",
    "plausible_values",
    "sensitivity",
)


@dataclass(frozen=True)
class Request:
    """A command line, with its flags sorted by the function whose keywords they are."""

    typed: str
    file: Path
    out: Path
    force: bool
    reading: dict[str, Any]
    fitting: dict[str, Any]
    selecting: dict[str, Any]
    content: dict[str, Any]
    keep_unconverged: bool

    def __post_init__(self) -> None:
        unchecked = ("groups", "lower_is_better", "higher_is_better")
        if self.content.keys() >= {"lower_is_better", "higher_is_better"}:
            raise InputError("Pass --lower-is-better or --higher-is-better, but not both.")
        check_content(**{name: x for name, x in self.content.items() if name not in unchecked})
        if self.selecting:
            self._target_and_rule()
            check_policy(self.selecting.get("ties", "report"), self.selecting.get("lottery_key"))

    def _target_and_rule(self) -> tuple[SelectionTarget, Rule]:
        given = self.selecting.get
        target = SelectionTarget.one_of({name: given(name) for name in TARGETS})
        limits = given("cost_ratio"), given("capacity"), given("fdr"), given("shortfall", False)
        return target, Rule.checked(target, *limits)

    @property
    def inputs(self) -> list[Path]:
        """The files that are read."""
        others = {"key": self.reading.get("key"), "anchors": self.fitting.get("anchors")}
        return [self.file, *(as_path(name, x) for name, x in others.items() if x is not None)]

    @property
    def carried(self) -> dict[str, Names]:
        """The columns that the flags say describe the persons, by keyword."""
        return {"carry": self.reading.get("carry")} | named_columns(self.fitting)

    def fitting_for(self, responses: Responses) -> dict[str, Any]:
        """The keywords of `lib.fit`, with each pattern replaced by the headings that it matches."""
        columns, found = list(responses.extras), dict(self.fitting)
        for name, given in named_columns(self.fitting).items():
            find: Any = one_column if name in ONE_COLUMN else in_order_named
            found[name] = find(given, columns, f"--{name}")
        return found

    def check_for_groups(self, **others: object) -> None:
        """Refuse what a report whose units are groups cannot hold, here or among `others`."""
        if "groups" not in self.fitting:
            raise InputError("To rank groups, name their column with --groups.")
        given = self.selecting | self.fitting | others
        for keyword in _OF_PERSONS:
            if keyword in given:
                raise InputError(
                    f"--{keyword.replace('_', '-')} is about persons, and this report is about "
                    "groups. Leave it out, or leave out --rank."
                )

    def check_for_persons(self) -> None:
        """Refuse the words of a league in a report on a test's persons."""
        for keyword in sorted(self.content.keys() & {"noun", "lower_is_better"}):
            raise InputError(
                f"--{keyword.replace('_', '-')} is for a league, and this report is about a "
                "test's persons. Leave it out, or add --rank groups."
            )

    def provenance(self, *others: Path) -> list[tuple[str, str]]:
        """What is needed to repeat the command, and to know its input again."""
        lines = [("Command", self.typed)]
        for path in (*self.inputs, *others):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            lines.append((f"SHA-256 of {path.name}", digest))
        return lines

    def check_scale(self, scale: str) -> None:
        """Refuse a cut that is not on the scale of the results."""
        if self.selecting:
            self._target_and_rule()[0].check_scale(scale)

    def facing(self, harm: str | None) -> "Request":
        """This request with its direction settled, given the heading of any events that are bad.

        The heading alone never decides whom --top and --bottom select.
        """
        content = {name: x for name, x in self.content.items() if name != "higher_is_better"}
        if harm is not None and not self.content.keys() & {"lower_is_better", "higher_is_better"}:
            for end in sorted(self.selecting.keys() & {"top", "bottom"}):
                raise InputError(
                    f'--{end} depends on which end is the best, and "{harm}" seems to count '
                    "something bad. Pass --lower-is-better or --higher-is-better."
                )
            content["lower_is_better"] = True
        return replace(self, content=content)

    def check_responses(self, responses: Responses) -> None:
        """As `check_against`, and refuse a cut that no raw score can reach."""
        self.check_scale("identity")
        self.check_against(responses.ids, responses.extras, responses.n_used > 0)
        if self.selecting.keys() & {"below_score", "above_score"}:
            target = self._target_and_rule()[0]
            check_score_cut(target.keyword, target.value, responses)

    def check_against(
        self, ids: Any, extras: pd.DataFrame, scored: BoolArray | None = None
    ) -> None:
        """Refuse what these rows cannot meet, so that nobody waits for a fit to hear of it."""
        scored = np.ones(len(ids), bool) if scored is None else scored
        given = self.selecting | self.content
        for keyword in ("by", "tie_break", "groups"):
            name = given.get(keyword)
            if name is None:
                continue
            plain = name.removeprefix("-") if keyword == "tie_break" else name
            if name not in extras and plain not in extras:
                raise InputError(
                    f'{keyword}: "{name}" is not among the columns carried to the results '
                    f"({listing(extras, 12) or 'there are none but the id'})."
                )
            if keyword != "tie_break":
                check_grouped(keyword, np.asarray(ids)[scored], extras[name][scored])
        if self.selecting:
            by = given.get("by")
            most = scored.sum() if by is None else extras[by][scored].value_counts().max()
            check_room(*self._target_and_rule(), int(most), grouped=by is not None)
