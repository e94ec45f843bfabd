"""The book's checkable statements, and the comparison of each with what a chapter computes.

What is expected lives in `claims.toml`, apart from the code that has to meet it. A chapter passes
its result to `check`, which displays the verdict and never raises on a difference, so that a
reader can experiment. The build collects the verdicts and is the one to fail.
"""

import math
import re
import tomllib
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from html import escape
from pathlib import Path
from typing import Literal, SupportsFloat

REGISTER = Path(__file__).with_name("claims.toml")
PAYLOAD_KEY = "rankbook_claim"


@dataclass(frozen=True)
class Claim:
    """One statement and the rule that decides it. The head of `claims.toml` explains the fields."""

    id: str
    chapter: str
    sentence: str
    origin: Literal["published", "book"]
    reason: str
    section: str | None = None
    published: float | str | None = None
    expected: float | bool | None = None
    above: float | None = None
    below: float | None = None
    tolerance: float = 0.0
    standard_errors: float = 0.0
    format: str = ".3g"

    def __post_init__(self) -> None:
        bounded = self.above is not None or self.below is not None
        faults = {
            "give either `expected`, or `above` and/or `below`": bounded
            == (self.expected is not None),
            "`tolerance` goes with `expected`; move the bound instead": bounded and self.tolerance,
            '`origin` is "published" or "book"': self.origin not in ("published", "book"),
            "a published claim needs its `section`": self.origin == "published"
            and not self.section,
            "say in `reason` why the rule is as tight as it is": not self.reason,
        }
        for advice, faulty in faults.items():
            if faulty:
                raise ValueError(f"Claim {self.id!r}: {advice}.")

    def holds(self, value: float, se: float = 0.0) -> bool:
        """Whether `value` meets the rule. Monte Carlo error widens a tolerance, never a bound."""
        margin = self.standard_errors * se
        if not math.isfinite(value + margin):
            return False
        if self.expected is not None:
            return abs(value - self.expected) <= self.tolerance + margin
        return (self.above is None or value - margin > self.above) and (
            self.below is None or value + margin < self.below
        )

    def show(self, value: float) -> str:
        """`value` as the book prints it."""
        if isinstance(self.expected, bool):
            return "true" if value else "false"
        return re.sub("^-", "−", format(value, self.format))

    def in_units(self, number: float | str, digits: int = 10) -> str:
        """A bound, error or published value, as a percentage if the claim's value is one."""
        if isinstance(number, str):
            return number
        scale, unit = (100, "%") if self.format.endswith("%") else (1, "")
        return re.sub("^-", "−", f"{scale * number:.{digits}g}{unit}")

    def rule(self, se: float = 0.0) -> str:
        """The rule in words, for a result with standard error `se`."""
        margin = self.standard_errors * se
        if self.expected is not None:
            slack = self.tolerance + margin
            return self.show(self.expected) + (f" ± {self.in_units(slack, 2)}" if slack else "")
        bounds = {"above": self.above, "below": self.below}
        words = " and ".join(
            f"{side} {self.in_units(at)}" for side, at in bounds.items() if at is not None
        )
        return words + (f", by {self.standard_errors:g} SE" if margin else "")


@dataclass(frozen=True)
class Result:
    """What a chapter computed for a claim."""

    id: str
    value: float
    se: float = 0.0

    def show(self, claim: Claim) -> str:
        """The value, with its standard error if it has one."""
        return claim.show(self.value) + (f" (SE {claim.in_units(self.se, 2)})" if self.se else "")


def register() -> dict[str, Claim]:
    """Every claim of the book, by id."""
    entries = tomllib.loads(REGISTER.read_text(encoding="utf-8"))
    return {name: Claim(id=name, **fields) for name, fields in entries.items()}


def check(name: str, value: SupportsFloat, *, se: SupportsFloat | None = None) -> None:
    """Display, in a notebook, whether a computed value bears out the claim called `name`.

    Pass `se`, the value's Monte Carlo standard error, if the claim's rule uses it.

    >>> check("reliability-six-items", 0.6)  # doctest: +ELLIPSIS
    {...'differs: ...
    """
    from IPython.display import display

    claims = register()
    if name not in claims:
        close = "".join(f" Did you mean {c!r}?" for c in get_close_matches(name, claims, n=1))
        raise LookupError(f"No claim {name!r} in {REGISTER.name}.{close}")
    claim = claims[name]
    if claim.standard_errors and se is None:
        raise ValueError(f"Claim {name!r} is judged in standard errors: pass se=.")
    result = Result(name, float(value), 0.0 if se is None else float(se))
    # As text, because JSON has no NaN.
    payload = {field: str(entry) for field, entry in asdict(result).items()}
    display(_renderings(claim, result), metadata={PAYLOAD_KEY: payload}, raw=True)


def _renderings(claim: Claim, result: Result) -> dict[str, str]:
    verdict = "holds" if claim.holds(result.value, result.se) else "differs"
    figures = f"Computed {result.show(claim)}; expected {claim.rule(result.se)}"
    if claim.published is not None:
        figures += f"; published {claim.in_units(claim.published)}"
    return {
        "text/plain": f"{verdict}: {claim.sentence} {figures}.",
        "text/markdown": f"**Claim {verdict}.** {claim.sentence} *{figures}.*",
        "text/html": (
            f'<p class="claim {verdict}" id="claim-{claim.id}"><b>Claim {verdict}.</b> '
            f"{escape(claim.sentence)} <small>{escape(figures)}.</small></p>"
        ),
    }
