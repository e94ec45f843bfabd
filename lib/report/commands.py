"""What `rankbook report`, `league` and `score` do, once their arguments are parsed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from numba.core import event

from lib.data.counts import Counts
from lib.data.nouns import Noun
from lib.decisions.selection import select, unconverged
from lib.errors import ConvergenceError, InputError, as_path
from lib.fits.base import BaseFit, own_cautions
from lib.fits.fitting import fit
from lib.fits.keywords.anchors import is_saved_fit
from lib.fits.loading import load
from lib.fits.regression.terms import Groups
from lib.fits.standards import Standards
from lib.fits.stopping import way_out
from lib.fits.units.fitting import fit_estimates
from lib.readers.reading import read_league, read_responses
from lib.report.folder import DIAGNOSTICS, PRODUCTS, check_content, write_report
from lib.report.groups import cautioned_league
from lib.report.request import Request
from lib.report.results import bullets
from lib.report.sheets import write_csv, write_workbook
from lib.writing import check_free, staged

Kind = TypeVar("Kind", bound=BaseFit)


class _CompileNotice(event.Listener):
    shown = False

    def on_start(self, _: event.Event) -> None:
        if not self.shown:
            self.shown = True
            print(
                "Compiling for this computer. It can take a minute or two, once.", file=sys.stderr
            )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so if a kernel has to be compiled. One that comes from the cache raises no event."""
    with event.install_listener("numba:compile", _CompileNotice()):
        yield


def report(request: Request, rank: str = "persons", **more: Any) -> None:
    """From a file of answers to a folder of results. `more` is what only a test's report holds."""
    check_content(plausible_values=more.get("plausible_values"))
    if rank == "groups":
        request.check_for_groups(**more)
    else:
        request.check_for_persons()
    check_free(request.out, PRODUCTS, request.force, request.inputs)
    reading: dict[str, Any] = request.reading | {
        "model": request.fitting["model"],
        "carry": request.carried,
    }
    responses = read_responses(request.file, **reading)
    print(f"Read {request.file.name}: {responses}", flush=True)
    fitting = request.fitting_for(responses)
    if rank == "groups":
        request.check_against(Groups.of(responses, fitting["groups"]).labels, pd.DataFrame())
    else:
        request.check_responses(responses)
    earlier: Any = None
    if "anchors" in fitting and is_saved_fit(as_path("anchors", fitting["anchors"])):
        earlier = fitting["anchors"] = load(fitting["anchors"])
    fitted = _converged(fit(responses, **fitting, on_unconverged="keep"), request)
    if earlier is not None:
        more["gain"] = fitted.gain(earlier, request.content.get("level", 0.9))
    if more.pop("sensitivity", False):
        from lib.comparison.sensitivity import sensitivity

        shared = fitting.keys() & signature(sensitivity).parameters
        more["sensitivity"] = sensitivity(responses, **{name: fitting[name] for name in shared})
    ranked = cautioned_league(fitted) if rank == "groups" else fitted
    _finish(ranked, request, **more)


def league(request: Request) -> None:
    """From a file of estimates or observations to a folder of results."""
    check_free(request.out, PRODUCTS, request.force, request.inputs)
    units = read_league(request.file, **request.reading)
    if "noun" in request.content:
        units = replace(units, noun=Noun.given(request.content["noun"]))
    given, request = request.content, request.facing(units.harm)
    if request.content.keys() - given.keys():
        note = f'Took fewer "{units.harm}" to be better. If not, pass --higher-is-better.'
        units = replace(units, notes=(*units.notes, note))
    print(f"Read {request.file.name}: {units}", flush=True)
    if "groups" in request.content and units.counts is not None:
        raise InputError(
            "--groups compares groups of estimates, and these are counts. Give that column to "
            "--adjust-for instead: its slopes compare the groups, and each unit is ranked against "
            "its own group. To rank the groups on their pooled counts, as if the units in each "
            "were alike, give it to --unit."
        )
    request.check_against(units.ids, units.extras)
    request.check_scale(units.counts.scale if isinstance(units.counts, Counts) else "identity")
    fitted = _converged(fit_estimates(units, **request.fitting, on_unconverged="keep"), request)
    _finish(fitted, request, notes=units.notes)


def score(request: Request, saved: Path) -> None:
    """From a saved fit and a file of new answers to the new persons' results."""
    if (request.out / "report.html").exists():
        raise InputError(
            f'"{request.out}" holds a report, whose tables the new persons would replace. '
            "Give --out another folder."
        )
    check_free(request.out, ("persons.csv", "results.xlsx"), request.force, [saved, request.file])
    fitted = load(saved)
    scorer = fitted.scorer(f'"{saved}"')
    responses = read_responses(request.file, like=scorer.responses, **request.reading)
    print(f"Read {request.file.name}: {responses}", flush=True)
    about = [("Note", note) for note in responses.notes]
    if warning := unconverged(fitted):
        print(warning, file=sys.stderr)
        about.insert(0, ("Warning", warning))
    said = [fitted.parts_warning, fitted.audit_warning, *own_cautions(fitted)]
    cautions = [f"Of the fitted persons: {caution}" for caution in filter(None, said)]
    about += [("Caution", caution) for caution in cautions]
    persons = scorer.score(responses, **request.content)
    ranks = f"Each is ranked alone among the {fitted.n_persons:,} fitted persons; 1 is the lowest."
    later = [note for note in persons.attrs["notes"] if note not in responses.notes]
    judged = _judged_by(scorer.standards)
    if fitted.settings.conditioned:
        later.append(
            "The fitted persons were scored given their groups and covariates. New persons are "
            "scored on their answers alone, so equal answers may not get equal results."
        )
    about += [*(("Note", note) for note in later), ("Ranks", ranks), *judged]
    about += request.provenance(saved)
    with staged(request.out) as scratch:
        write_csv(persons, scratch / "persons.csv", responses.extras.shape[1])
        write_workbook({"Persons": persons}, about, scratch / "results.xlsx")
    print(*bullets([*later, *cautions, ranks, *(text for _, text in judged)]), sep="\n")
    print(f"Wrote persons.csv and results.xlsx in {request.out}")


def _judged_by(standards: Standards) -> list[tuple[str, str]]:
    """What the newcomers' tier, probability and decision mean."""
    if standards.tier_bounds is None:
        tiers = "The saved fit holds no tiers: one from a new report would."
    elif count := len(standards.tier_bounds):
        tiers = f"The tiers are those of the fitted persons, from 1, the lowest, to {count + 1:,}."
    else:
        tiers = "The fitted persons could not be divided into tiers, so everybody is in tier 1."
    if (criterion := standards.criterion) is None:
        return [("Tiers", tiers)]
    alone = "" if criterion.k is None else ", if that person alone joined the fitted ones"
    said = f'"probability" is the chance of being {criterion.text}{alone}. '
    if criterion.threshold is not None:
        said += f"Those whose probability is above {criterion.threshold:.3g} are selected."
    else:
        said += "The places are taken, so it is for you to decide on adding or exchanging one."
        if criterion.last_place is not None:
            said += f" The last place went to a probability of {criterion.last_place:.2f}."
    return [("Tiers", tiers), ("Selection", said)]


def _converged(fitted: Kind, request: Request) -> Kind:
    if fitted.converged or request.keep_unconverged:
        return fitted
    if any((request.out / name).exists() for name in PRODUCTS if name != DIAGNOSTICS):
        written = f"Nothing was written, and {request.out} still holds the earlier results"
    else:
        with staged(request.out) as scratch:
            write_csv(fitted.diagnostics(), scratch / DIAGNOSTICS)
        written = f"Only {request.out / DIAGNOSTICS} was written"
    advice = "Leave out --draws" if "draws" in request.fitting else way_out(fitted)
    raise ConvergenceError(
        f"Not converged: {fitted.failure.rstrip('.')}. {written}. {advice}, or pass "
        "--on-unconverged keep to see the report under a warning.",
        fitted,
    )


def _finish(fitted: BaseFit, request: Request, **content: Any) -> None:
    selection, lower = None, request.content.get("lower_is_better", False)
    if request.selecting:
        selection = select(fitted, **request.selecting, lower_is_better=lower)
    results = write_report(
        fitted,
        request.out,
        selection=selection,
        title=request.file.name,
        provenance=request.provenance(),
        force=request.force,
        **request.content,
        **content,
    )
    print(f"\n{results}\n\nOpen {request.out / 'report.html'}")
