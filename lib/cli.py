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
from lib.flags import (
    ANSWERS,
    BUILD,
    CONTENT,
    FILE,
    GROUPS,
    ITEMS,
    LEAGUE_CONTENT,
    LEAGUE_MODEL,
    LINKING,
    MODEL,
    SAMPLE,
    SAMPLING,
    SCORE_CONTENT,
    SCORE_CUTS,
    SELECTION,
    TEST_CONTENT,
    UNITS,
    WORDING,
    Flags,
    Parser,
)

BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130

_EXIT_CODES = """
Exit codes: 0 done; 2 bad input, and nothing is written; 3 not converged, and only
diagnostics.csv is written, or nothing beside earlier results.
In a test, rank 1 is the lowest; in a league, place 1 is the best.
Limits: 5 million persons, 10,000 columns, 250 million cells and 1 GB."""
_EXAMPLES = {
    "report": """examples:
  rankbook report class.xlsx --out results
  rankbook report class.csv --items "Q*" --missing 99 --bottom 5 --out results
  rankbook report reading.csv --bundles "whales=W*" --bundles "rivers=R*" --out results
  rankbook report answers.csv --key key.csv --below-score 12 --cost-ratio 4 --out results
  rankbook report pupils.csv --groups school --covariates intake --rank groups --out schools
  rankbook report survey.sav --groups country --weights w --clusters school --out results
  rankbook report this_year.csv --anchors last_year/fit.nc --out this_year
""",
    "league": """examples:
  rankbook league schools.csv --estimate mean --se std_error --out results
  rankbook league pupils.xlsx --unit school --value exam --adjust-for intake --out results
  rankbook league surgery.csv --events deaths --cases operations --lower-is-better --out results
  rankbook league grades.csv --grades U,E,D,C,B,A --out results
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
    _add(report, "reading the file", FILE | ANSWERS)
    _add(report, "items and scoring", ITEMS)
    _add(report, "groups and value added", GROUPS)
    _add(report, "with --rank groups", WORDING)
    _add(report, "the sampling design", SAMPLE)
    _add(report, "forms and years", LINKING)
    league = command(
        "league", "rank schools or other units from estimates or counts", "FILE --out DIR "
    )
    _add(league, "reading the file", FILE | UNITS)
    for ranking, model, cuts, content in (
        (report, MODEL, SCORE_CUTS, TEST_CONTENT),
        (league, LEAGUE_MODEL, {}, WORDING | LEAGUE_CONTENT),
    ):
        _add(ranking, "selecting: one target, then any rule", cuts | SELECTION)
        _add(ranking, "the report", CONTENT | content)
        _add(ranking, "fitting", model | SAMPLING).add_argument(
            "--on-unconverged",
            choices=("raise", "keep"),
            help="keep: write the report anyway, under a warning",
        )
    score = command("score", "score new persons against a saved fit", "FIT FILE --out DIR ")
    _add(score, "reading the file", FILE | ANSWERS | {"max_score": ITEMS["max_score"]})
    _add(score, "the results", SCORE_CONTENT)
    build = command("build", "execute the book and render it", "")
    _add(build, "building", BUILD).add_argument(
        "--chapter", action="append", default=[], metavar="NAME", help="only this; may be repeated"
    )
    return top


def _run(arguments: argparse.Namespace, typed: str) -> int:
    if arguments.command == "build":
        from lib.book.build import build

        return build(chapters=arguments.chapter, **_given(arguments, BUILD))
    rules = _given(arguments, SCORE_CUTS | SELECTION)
    if rules and not any(name.startswith(("bottom", "top", "below", "above")) for name in rules):
        raise InputError(
            f"{next(iter(rules))}= needs one target: say whom to select, as with --bottom 10, "
            "--top 10, --below X or --above X."
        )
    from lib.report import commands
    from lib.report.request import Request

    of_league = arguments.command == "league"
    fitting = LEAGUE_MODEL if of_league else MODEL | GROUPS | SAMPLE | LINKING
    request = Request(
        typed,
        as_path("FILE", arguments.file),
        as_path("out", arguments.out),
        arguments.force,
        reading=_given(arguments, FILE | ANSWERS | ITEMS | UNITS),
        fitting=_given(arguments, fitting | SAMPLING),
        selecting=rules,
        content=_given(arguments, CONTENT | WORDING | (LEAGUE_CONTENT if of_league else {})),
        keep_unconverged=getattr(arguments, "on_unconverged", None) == "keep",
    )
    with commands.compile_notice():
        if arguments.command == "report":
            commands.report(request, **_given(arguments, TEST_CONTENT))
        elif of_league:
            commands.league(request)
        else:
            commands.score(request, as_path("FIT", arguments.fit))
    return 0


def as_flags(message: str) -> str:
    """A message of the library, with its keywords spelt as the flags that mirror them.

    >>> as_flags('level must be 0.9, in "a by=b". Give fdr=, shortfall=True or below_score.')
    '--level must be 0.9, in "a by=b". Give --fdr, --shortfall or --below-score.'
    """
    groups = FILE | ANSWERS | ITEMS | UNITS | MODEL | SAMPLING | SCORE_CUTS | SELECTION
    names = [*groups, *LEAGUE_MODEL, *GROUPS, *SAMPLE, *LINKING, *CONTENT, *WORDING, *BUILD]
    names += ["force", "plausible_values"]
    # A bare word may be plain English, but not if it opens the message or has an underscore.
    every, compounds = "|".join(names), "|".join(name for name in names if "_" in name)
    keyword = (
        rf'"[^"]*"|(?<![^\s(`])(?:({every})=(True|(?=[\s,.;)`]|$))?'
        rf"|(^(?:{every})(?= must|:|, column )|(?:{compounds})(?=[\s,.;:)`]|$)))"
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
