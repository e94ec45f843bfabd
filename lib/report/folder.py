"""A folder of results: the page, the spreadsheets and the fit."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from lib.data.nouns import Noun
from lib.decisions.result import Selection
from lib.decisions.tiers import check_rates, tiers
from lib.errors import (
    InputError,
    as_path,
    check_count,
    check_share,
    check_switch,
    check_type,
    wrong,
)
from lib.fits.base import BaseFit, check_fit
from lib.linking.gain import Gain
from lib.posterior.membership import column
from lib.report.background import Background
from lib.report.page import render
from lib.report.results import Results
from lib.report.sheets import sheet_name, write_csv, write_workbook
from lib.writing import check_free, staged

if TYPE_CHECKING:
    from lib.comparison.sensitivity import Sensitivity

MOST_PLAUSIBLE_VALUES = 100
DIAGNOSTICS = "diagnostics.csv"
PRODUCTS = (
    "report.html",
    "persons.csv",
    "items.csv",
    "pairs.csv",
    "groups.csv",
    "plausible_values.csv",
    "results.xlsx",
    "fit.nc",
    DIAGNOSTICS,
)


def check_content(
    level: float = 0.9, plausible_values: int | None = None, noun: str | None = None, **rates: float
) -> None:
    """Raise an `InputError` unless these keywords of `write_report` are in range."""
    check_share("level", level, 0.9)
    check_rates(**rates)
    if noun is not None:
        Noun.given(noun)
    if plausible_values is not None:
        check_count("plausible_values", plausible_values, 1, MOST_PLAUSIBLE_VALUES)


def _is_texts(lines: object) -> bool:
    return isinstance(lines, list | tuple) and all(isinstance(line, str) for line in lines)


def write_report(
    fit: BaseFit,
    out: str | PathLike[str],
    *,
    selection: Selection | None = None,
    sensitivity: "Sensitivity | None" = None,
    groups: str | None = None,
    gain: Gain | None = None,
    plausible_values: int | None = None,
    level: float = 0.9,
    misorder_rate: float = 0.05,
    boundary_rate: float = 0.1,
    lower_is_better: bool = False,
    noun: str | None = None,
    title: str = "",
    notes: Sequence[str] = (),
    provenance: Sequence[tuple[str, str]] = (),
    force: bool = False,
) -> Results:
    """Write report.html, results.xlsx, fit.nc and the main tables as CSV into the folder `out`.

    The page is one file that needs no network. `selection`, `sensitivity` and `gain` are results
    of `lib.select`, `lib.sensitivity` and `Fit.gain`. The two rates are those of `lib.tiers`.
    fit.nc keeps the level, the tiers and the selection, for `Fit.score`.

    A league's report runs from the best, which is the highest values unless `lower_is_better`. It
    calls the units by `noun`, such as "hospital" or "child,children", or else by the word in the
    heading of their ids.

    A fit's own groups, covariates, sampling design, forms and anchors are all reported. `groups`
    names another column of groups, for which the model is fitted again; the persons' results and
    fit.nc stay those of `fit`. To select among groups, report `Fit.group_league` instead.
    `plausible_values` is the number of `Fit.plausible_values` to write for each person.

    `notes` and `provenance` add to the record of what was read and how. Nothing is written unless
    all of it can be, and earlier results are replaced only with `force`.

    >>> import lib, os, tempfile
    >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
    >>> with tempfile.TemporaryDirectory() as out:
    ...     results = lib.write_report(fit, out, selection=lib.select(fit, bottom=50))
    ...     sorted(os.listdir(out))
    ['fit.nc', 'items.csv', 'pairs.csv', 'persons.csv', 'report.html', 'results.xlsx']
    """
    check_fit(fit)
    check_content(level, plausible_values, misorder_rate=misorder_rate, boundary_rate=boundary_rate)
    check_type("selection", selection, Selection | None, "a result of lib.select")
    if sensitivity is not None:
        from lib.comparison.sensitivity import Sensitivity

        check_type("sensitivity", sensitivity, Sensitivity, "a result of lib.sensitivity")
    check_type("gain", gain, Gain | None, "a result of Fit.gain")
    if plausible_values is not None and fit.regressed(None) is None:
        raise InputError(f"--plausible-values needs a test's persons, and this is {fit.called}.")
    check_switch("lower_is_better", lower_is_better)
    check_type("title", title, str, "text")
    notes = [notes] if isinstance(notes, str) else notes
    if not _is_texts(notes):
        raise wrong("notes", "text, or a list of texts", notes)
    if not isinstance(provenance, list | tuple) or not all(
        _is_texts(pair) and len(pair) == 2 for pair in provenance
    ):
        raise wrong("provenance", "a list of (label, text) pairs", provenance)
    if selection is not None and not np.array_equal(selection.persons["id"], fit.ids):
        raise InputError("The selection is of other persons: make it from the same fit.")
    if groups is not None:
        column(fit, groups, "groups")
    folder = as_path("out", out)
    check_free(folder, PRODUCTS, force, ())
    fit = fit.presented(None if noun is None else Noun.given(noun), lower_is_better)
    levels = tiers(fit, misorder_rate, boundary_rate)
    saved = fit.as_reported(level, levels, selection)
    if fit.in_places:
        levels = levels.from_best(lower_is_better)
        selection = selection and selection.from_best(lower_is_better)
    rates = misorder_rate, boundary_rate
    background = Background(fit, groups, level, rates, gain, lower_is_better)
    results = Results(
        fit,
        title,
        level,
        levels,
        selection,
        background,
        sensitivity,
        lower_is_better,
        notes,
        provenance,
    )
    sheets = {
        "Items": results.items,
        "Pairs": results.written_pairs,
        "Tiers": levels.table,
        **background.sheets(),
        "Audit": None if fit.default_audit is None else fit.default_audit.table.reset_index(),
        "Sensitivity": None if sensitivity is None else sensitivity.contrasts,
        "Diagnostics": fit.diagnostics(),
    }
    about = [
        (
            "Summary",
            " ".join(filter(None, (results.warning, fit.parts_warning, results.findings.verdict))),
        ),
        *background.summary(),
        *(results.league.summary() if results.league else ()),
        ("Audit", fit.audit_warning or fit.audit_verdict),
        *([("Errors", fit.allowance)] if fit.allowance else []),
        *(("Bundle", f"{name}: {items}") for name, items in results.bundles),
        *(("Caution", caution) for caution in results.cautions),
        ("Places" if fit.in_places else "Ranks", results.direction),
        *([("Selection", selection.headline), *selection.facts()] if selection else []),
        *(("Caution", caution) for caution in (selection.cautions if selection else ())),
        *(("Note", note) for note in results.notes),
        *(results.league.key if results.league else ()),
        *results.settings(),
    ]
    # Files left by an earlier run would pass for part of this one.
    with staged(folder, replacing=PRODUCTS) as scratch:
        (scratch / "report.html").write_text(render(results), "utf-8")
        write_csv(results.written, scratch / "persons.csv", fit.extras.shape[1])
        tables = {name: table for name, table in sheets.items() if table is not None}
        for name in tables.keys() & {"Items", "Pairs"}:
            write_csv(tables[name], scratch / f"{name.lower()}.csv")
        if background.groups is not None:
            write_csv(background.groups, scratch / "groups.csv")
        if plausible_values is not None:
            values = background.plausible_values(plausible_values)
            write_csv(values, scratch / "plausible_values.csv", fit.extras.shape[1])
        main = results.league.sheet(results.persons) if results.league else results.persons
        write_workbook(
            {sheet_name(fit.nouns, tables): main} | tables, about, scratch / "results.xlsx"
        )
        saved.save(scratch / "fit.nc")
    return results
