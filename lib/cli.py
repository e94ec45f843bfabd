"""The `rankbook` command. It imports nothing heavy until it has work to do."""

import argparse
import io
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lib.errors import ConvergenceError, InputError, as_path
from lib.flags import Parser

BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130

_EXIT_CODES = """
Exit codes: 0 done; 2 bad input, and nothing is written; 3 not converged, and only
diagnostics.csv is written, or nothing beside earlier results. Rank 1 is the lowest.
Limits: 5 million persons, 10,000 columns, 250 million cells and 1 GB."""
_EXAMPLES = {
    "report": """examples:
  rankbook report class.xlsx --out results
  rankbook report class.csv --items "Q*" --missing 99 --bottom 5 --out results
  rankbook report reading.csv --bundles "whales=W*" --bundles "rivers=R*" --out results
  rankbook report answers.csv --key key.csv --below-score 12 --cost-ratio 4 --out results
""",
    "league": """examples:
  rankbook league schools.csv --estimate mean --se std_error --out results
  rankbook league pupils.xlsx --unit school --value exam --adjust-for intake --out results
  rankbook league waits.csv --lower-is-better --bottom 5 --out results
""",
    "score": """example:
  rankbook score results/fit.nc latecomers.csv --out late
""",
    "build": """examples:
  rankbook build
  rankbook build --chapter ranks --claims report
""",
}

Flags = dict[str, tuple[str, dict[str, Any]]]
_NAMES = {"action": "append", "metavar": "NAMES"}
_COLUMN = {"metavar": "COLUMN"}
_SWITCH = {"action": "store_true"}
_COUNT = {"type": int, "metavar": "N"}
_NUMBER = {"type": float, "metavar": "X"}

# Each flag is the keyword of the same name in the library, which holds the defaults.
_FILE: Flags = {
    "sheet": ("the workbook's sheet, by name or by number from 1", {}),
    "encoding": ("for text that is not UTF-8, UTF-16 or Windows-1252, such as cp1251", {}),
    "id": ("the column that names each row", _COLUMN),
    "missing": ("a code for no answer; may be repeated", {"action": "append", "metavar": "CODE"}),
    "repeats": ("which to keep of a repeated id or answer", {"choices": ("first", "last")}),
}
_ANSWERS: Flags = {
    "blanks": ("whether a blank was not asked, or not known", {"choices": ("missing", "wrong")}),
    "booklet": ("the column that names each booklet; none, if all had every item", _COLUMN),
    "item_column": ("with one row for each answer: the column of item names", _COLUMN),
    "response_column": ("with one row for each answer: the column of answers", _COLUMN),
    "wave": ('the value of the column "wave" to read', {}),
}
_ITEMS: Flags = {
    "items": ('the item columns: names or patterns, such as "Q*,essay"', _NAMES),
    "drop": ("columns to leave out of the items", _NAMES),
    "key": ("a file of each item's right option, for unscored answers", {"metavar": "FILE"}),
    "correct": ("which of two codes means right", {"metavar": "CODE"}),
    "max_score": ("accept partial-credit scores up to this, even after a gap", _COUNT),
    "reverse": ("items on which a higher score means less of the trait", _NAMES),
    "keep": ("items to fit as they are, although they run against the rest", _NAMES),
    "equivalent_groups": ("assume that groups who share no item are equally able", _SWITCH),
}
_UNITS: Flags = {
    "estimate": ("the column of estimates", _COLUMN),
    "se": ("the column of their standard errors", _COLUMN),
    "unit": ("with one row for each observation: the column of units", _COLUMN),
    "value": ("with one row for each observation: the column to average", _COLUMN),
    "adjust_for": ("with one row for each observation: a covariate, for value added", _COLUMN),
    "split_by": ("with one row for each observation: a class or year, for the audit", _COLUMN),
    "decimal": ("the decimal mark, if 1,234 leaves it in doubt", {"metavar": "MARK"}),
}
_MODEL: Flags = {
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
_LEAGUE_MODEL: Flags = {
    "retest": (
        "the correlation between two years' estimates, to allow for in every error",
        _NUMBER,
    ),
}
_SAMPLING: Flags = {
    "prior": (
        "the prior on the population (default adaptive)",
        {"choices": ("adaptive", "gaussian", "focused", "broad"), "type": str.lower},
    ),
    "seed": ("the sampler's seed (default 1)", _COUNT),
    "chains": ("the number of chains (default 4)", _COUNT),
    "draws": ("draws in each chain (default: until the results are precise)", _COUNT),
    "warmup": ("warm-up iterations of each chain", _COUNT),
}
_SCORE_CUTS: Flags = {
    "below_score": ("those whose true raw score is below X", _NUMBER),
    "above_score": ("those whose true raw score is above X", _NUMBER),
}
_SELECTION: Flags = {
    "bottom": ("the N lowest", _COUNT),
    "top": ("the N highest", _COUNT),
    "below": ("those truly below X, on the scale of the estimates", _NUMBER),
    "above": ("those truly above X, on the scale of the estimates", _NUMBER),
    "cost_ratio": ("how many false alarms are as bad as one miss", _NUMBER),
    "capacity": ("the number of places", _COUNT),
    "fdr": ("the largest acceptable share of false alarms among the selected", _NUMBER),
    "shortfall": ("give the places by the expected distance from the cut", _SWITCH),
    "by": ("select within each group of this column", _COLUMN),
    "ties": ("what to do with a tie at the cutoff", {"choices": ("report", "include", "lottery")}),
    "tie_break": ("tied places go to its lowest values; --tie-break=-NAME, highest", _COLUMN),
    "lottery_key": ("any text, stated in advance, that fixes the lottery", {"metavar": "TEXT"}),
}
_CONTENT: Flags = {
    "level": ("the probability of each interval (default 0.9)", _NUMBER),
    "misorder_rate": ("the share of pairs across tiers that may be misordered (0.05)", _NUMBER),
    "boundary_rate": ("the same, between any two neighbouring tiers (0.1)", _NUMBER),
    "groups": ("also compare the means of the groups in this column", _COLUMN),
}
_BUILD: Flags = {
    "out": ("the folder to build in (default _build)", {"metavar": "DIR"}),
    "claims": ("what a claim that differs does to the build", {"choices": ("fail", "report")}),
    "replications": ("replications of each condition of the simulation study", _COUNT),
    "pdf": ("typeset a PDF, with xelatex", _SWITCH),
    "jobs": ("chapters to execute at a time", _COUNT),
}


def _add(command: argparse.ArgumentParser, title: str, flags: Flags) -> Any:
    group = command.add_argument_group(title)
    for name, (text, settings) in flags.items():
        group.add_argument(f"--{name.replace('_', '-')}", help=text, **settings)
    return group


def _given(arguments: argparse.Namespace, flags: Flags) -> dict[str, Any]:
    values = {name: getattr(arguments, name, None) for name in flags}
    given = {name: x for name, x in values.items() if x is not None and x is not False}
    if "bundles" in given:
        given["bundles"] = _bundles(given["bundles"])
    return given | ({"limits": None} if given.get("limits") == "none" else {})


def _bundles(entries: list[str]) -> str | dict[str, str] | None:
    """The keyword's value. A bundle that has no name is called by its items."""
    if words := {entry.casefold() for entry in entries} & {"auto", "none"}:
        if len({entry.casefold() for entry in entries}) > 1:
            raise InputError(f"--bundles {min(words)} cannot go with another value: give one.")
        return "auto" if "auto" in words else None
    named: dict[str, str] = {}
    for entry in entries:
        name, equals, items = (part.strip() for part in entry.partition("="))
        if not name:  # The sign begins an item's name.
            name, equals = entry, ""
        if name in named:
            raise InputError(f'--bundles: "{name}" is given twice. List its items with commas.')
        named[name] = items if equals else name
    return named


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"rankbook {version('rankbook')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    """The command's arguments and help."""
    layout = argparse.RawDescriptionHelpFormatter
    top = Parser(
        prog="rankbook",
        description="Rank and classify people from test scores, and say how far to trust it.",
        epilog=f"{_EXAMPLES['report']}{_EXIT_CODES}",
        formatter_class=layout,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, text: str, usage: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            prog=f"rankbook {name}",
            help=text,
            description=f"{text[0].upper()}{text[1:]}.",
            usage=f"%(prog)s {usage}[options]",
            epilog=_EXAMPLES[name] + (_EXIT_CODES if usage else ""),
            formatter_class=layout,
            allow_abbrev=False,
        )
        if "FIT" in usage:
            added.add_argument("fit", type=Path, metavar="FIT", help="the fit.nc of a report")
        if usage:
            formats = "CSV, TSV, Excel, OpenDocument, Parquet, SPSS or Stata"
            added.add_argument("file", type=Path, metavar="FILE", help=formats)
            added.add_argument(
                "--out", type=Path, required=True, metavar="DIR", help="the folder to write to"
            )
            added.add_argument("--force", action="store_true", help="replace earlier results")
        return added

    report = command("report", "rank persons from their answers to a test", "FILE --out DIR ")
    _add(report, "reading the file", _FILE | _ANSWERS)
    _add(report, "items and scoring", _ITEMS)
    league = command("league", "rank schools or other units from estimates", "FILE --out DIR ")
    _add(league, "reading the file", _FILE | _UNITS).add_argument(
        "--lower-is-better", action="store_true", help="so the top is the lowest estimates"
    )
    for ranking, model, cuts in ((report, _MODEL, _SCORE_CUTS), (league, _LEAGUE_MODEL, {})):
        _add(ranking, "selecting: one target, then any rule", cuts | _SELECTION)
        content = _add(ranking, "the report", _CONTENT)
        _add(ranking, "fitting", model | _SAMPLING).add_argument(
            "--on-unconverged",
            choices=("raise", "keep"),
            help="keep: write the report anyway, under a warning",
        )
        if ranking is report:
            content.add_argument(
                "--sensitivity",
                action="store_true",
                help="compare the gaussian, focused and broad priors (six more fits)",
            )
    score = command("score", "score new persons against a saved fit", "FIT FILE --out DIR ")
    _add(score, "reading the file", _FILE | _ANSWERS | {"max_score": _ITEMS["max_score"]})
    level = ("the probability of each interval (default: as in the report)", _NUMBER)
    _add(score, "the results", {"level": level})
    build = command("build", "execute the book and render it", "")
    _add(build, "building", _BUILD).add_argument(
        "--chapter", action="append", default=[], metavar="NAME", help="only this; may be repeated"
    )
    return top


def _run(arguments: argparse.Namespace, typed: str) -> int:
    if arguments.command == "build":
        from lib.book.build import build

        return build(chapters=arguments.chapter, **_given(arguments, _BUILD))
    rules = _given(arguments, _SCORE_CUTS | _SELECTION)
    if rules and not any(name.startswith(("bottom", "top", "below", "above")) for name in rules):
        raise InputError(
            f"{next(iter(rules))}= needs one target: say whom to select, as with --bottom 10, "
            "--top 10, --below X or --above X."
        )
    from lib.report import commands
    from lib.report.request import Request

    request = Request(
        typed,
        as_path("FILE", arguments.file),
        as_path("out", arguments.out),
        arguments.force,
        reading=_given(arguments, _FILE | _ANSWERS | _ITEMS | _UNITS),
        fitting=_given(arguments, _MODEL | _LEAGUE_MODEL | _SAMPLING),
        selecting=rules,
        content=_given(arguments, _CONTENT),
        keep_unconverged=getattr(arguments, "on_unconverged", None) == "keep",
    )
    with commands.compile_notice():
        if arguments.command == "report":
            commands.report(request, arguments.sensitivity)
        elif arguments.command == "league":
            commands.league(request, arguments.lower_is_better)
        else:
            commands.score(request, as_path("FIT", arguments.fit))
    return 0


def as_flags(message: str) -> str:
    """A message of the library, with its keywords spelt as the flags that mirror them.

    >>> as_flags('level must be 0.9, in "a by=b". Give fdr=, shortfall=True or below_score.')
    '--level must be 0.9, in "a by=b". Give --fdr, --shortfall or --below-score.'
    """
    groups = _FILE | _ANSWERS | _ITEMS | _UNITS | _MODEL | _SAMPLING | _SCORE_CUTS | _SELECTION
    names = [*groups, *_LEAGUE_MODEL, *_CONTENT, *_BUILD, "force"]
    # A bare word may be plain English, but not if it opens the message or has an underscore.
    every, compounds = "|".join(names), "|".join(name for name in names if "_" in name)
    keyword = (
        rf'"[^"]*"|(?<![^\s(`])(?:({every})=(True|(?=[\s,.;)`]|$))?'
        rf"|(^(?:{every})(?= must|:)|(?:{compounds})(?=[\s,.;:)`]|$)))"
    )

    def flag(found: re.Match[str]) -> str:
        name = found[1] or found[3]
        if name is None:
            return found[0]
        return f"--{name.replace('_', '-')}{' ' if found[1] and found[2] is None else ''}"

    return re.sub(keyword, flag, message)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console may lack θ, or a pupil's name.
        sys.stdout.reconfigure(errors="replace")
    arguments = parser().parse_args(words or ["--help"])
    try:
        return _run(arguments, shlex.join(["rankbook", *words]))
    except InputError as error:
        code, message = BAD_INPUT, as_flags(error.written)
    except OSError as error:
        code, message = BAD_INPUT, " ".join([*getattr(error, "__notes__", ()), str(error)])
    except MemoryError:
        code, message = BAD_INPUT, "Out of memory. Fit a sample, and score the others against it."
    except ConvergenceError as error:
        code, message = NOT_CONVERGED, str(error)
    except KeyboardInterrupt:
        code, message = INTERRUPTED, "Interrupted."
    print(f"rankbook: {message}", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
