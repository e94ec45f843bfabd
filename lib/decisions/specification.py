"""What a selection is for and how its length is set, checked before any work is done."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from lib.arrays import FloatArray, IntArray
from lib.decisions.rules import by_cost, by_fdr, cost_threshold
from lib.errors import InputError, check_count, check_number, check_share, check_switch

TARGETS = ("below", "above", "below_score", "above_score", "bottom", "top")
_LOW_TARGETS = ("below", "below_score", "bottom")
_PERCENT = re.compile(r"\s*(-?\d*\.?\d+)\s*%\s*")


@dataclass(frozen=True)
class SelectionTarget:
    """The event that makes a person one who should be selected, as `keyword=value`."""

    keyword: str
    value: float
    is_average: bool = False  # if so, the cut is the average of the true values, and `value` is 0
    is_percent: bool = False  # whether it was written as "2%", for a `value` of 0.02

    @classmethod
    def one_of(cls, options: Mapping[str, Any]) -> "SelectionTarget":
        """The only target among `options` that is not None."""
        given = [cls(name, value) for name, value in options.items() if value is not None]
        if len(given) != 1:
            found = " and ".join(f"{target.keyword}=" for target in given) or "none"
            raise InputError(
                f"A selection needs exactly one target, of {'=, '.join(options)}=; found {found}."
            )
        (target,) = given
        if target.is_rank:
            check_count(target.keyword, target.value, 1)
        elif target.keyword.endswith("_score"):
            check_number(target.keyword, target.value)
        elif isinstance(value := options[target.keyword], str) and value == "average":
            return cls(target.keyword, 0, is_average=True)
        elif isinstance(value, str) and (percent := _PERCENT.fullmatch(value)):
            return cls(target.keyword, float(f"{percent[1]}e-2"), is_percent=True)
        else:
            check_number(target.keyword, target.value, wanted='a number, or "average"')
        return target

    def check_scale(self, scale: str) -> None:
        """Refuse a cut that no "rate" or "ratio" could cross, and a percentage of anything else."""
        if self.keyword not in ("below", "above") or self.is_average:
            return
        flag = f"--{self.keyword}"
        if scale not in ("rate", "ratio"):
            if self.is_percent:
                raise InputError(
                    f"{flag} is a percentage, which only a league of counts takes. Give a plain "
                    "number on the scale of the estimates or, for a share of the list, use --top "
                    "or --bottom."
                )
        elif self.value <= 0:
            raise InputError(f"Every true {scale} is above 0, so the cut must be too: see {flag}.")
        elif scale == "rate" and self.value >= 1:
            meant = self.value < 100 and not self.is_percent
            way = f'For {self.value:g}%, pass {flag} "{self.value:g}%" or {self.value / 100:g}.'
            raise InputError(
                "A cut on rates must be below 1, which is 100%. "
                + (way if meant else f"Give a lower one with {flag}.")
            )

    @property
    def is_rank(self) -> bool:
        """Whether the event is a place among the others, as opposed to a side of a cut."""
        return self.keyword in ("bottom", "top")

    @property
    def is_low(self) -> bool:
        """Whether it is low values of θ that are sought."""
        return self.keyword in _LOW_TARGETS

    def __str__(self) -> str:
        if self.is_rank:
            return f"truly among the {self.keyword} {self.value:,}"
        if self.is_average:
            return f"truly {self.keyword} the overall average"
        scale = "an expected raw score of" if self.keyword.endswith("_score") else "θ ="
        return f"truly {'below' if self.is_low else 'above'} {scale} {self.value:g}"


@dataclass(frozen=True)
class Rule:
    """The limits on a list's length. The strictest of those given decides."""

    cost_ratio: float | None
    capacity: int | None
    fdr: float | None
    shortfall: bool

    @classmethod
    def checked(
        cls,
        target: SelectionTarget,
        cost_ratio: float | None,
        capacity: int | None,
        fdr: float | None,
        shortfall: bool,
    ) -> "Rule":
        """The rule asked for, or the target's own if none was."""
        if cost_ratio is not None:
            advice = "a positive number: the cost of a miss over that of a false alarm"
            check_number("cost_ratio", cost_ratio, 0, inf, advice)
        if capacity is not None:
            check_count("capacity", capacity, 1)
        if fdr is not None:
            check_share("fdr", fdr, 0.1)
        if cost_ratio is not None and fdr is not None:
            raise InputError(
                "Both --cost-ratio and --fdr set the length of the list, in different ways. Give "
                "one; either can be combined with --capacity."
            )
        check_switch("shortfall", shortfall)
        if shortfall and target.is_rank:
            raise InputError(
                f"A shortfall is measured from a cut, and --{target.keyword} sets none. Use "
                "--below, --above, --below-score or --above-score, with --capacity."
            )
        if shortfall and (capacity is None or cost_ratio is not None or fdr is not None):
            raise InputError(
                "With --shortfall the number of places is fixed: give --capacity, and neither "
                "--cost-ratio nor --fdr."
            )
        if (cost_ratio, capacity, fdr) == (None, None, None):
            cost_ratio, capacity = (None, int(target.value)) if target.is_rank else (1, None)
        return cls(cost_ratio, capacity, fdr, bool(shortfall))

    @property
    def threshold(self) -> float | None:
        """The probability that a person must exceed, if the rule has one."""
        return None if self.cost_ratio is None else cost_threshold(self.cost_ratio)

    def places(self, probability: FloatArray, sizes: IntArray) -> int:
        """How many to select among classes with these probabilities and sizes."""
        places = int(sizes.sum())
        if self.cost_ratio is not None:
            places = by_cost(probability, self.cost_ratio, sizes)
        if self.fdr is not None:
            places = by_fdr(probability, self.fdr, sizes)
        return places if self.capacity is None else min(places, self.capacity)

    def __str__(self) -> str:
        if self.cost_ratio is not None:
            limit = (
                f"probability above {self.threshold:.3g}, as a miss costs {self.cost_ratio:g} "
                f"false alarm{'' if self.cost_ratio == 1 else 's'}"
            )
        elif self.fdr is not None:
            limit = f"the longest list with at most {100 * self.fdr:g}% expected false alarms"
        elif self.shortfall:
            return f"the {self.capacity:,} expected to be furthest beyond the cut"
        else:
            return f"the {self.capacity:,} with the highest probability"
        return limit if self.capacity is None else f"{limit}, up to {self.capacity:,} places"


def check_room(target: SelectionTarget, rule: Rule, most: int, grouped: bool) -> None:
    """Refuse a request that all of the `most` persons meet, whatever their answers."""
    room = f"{'the largest group has' if grouped else 'there are'} only {most:,} with a score"
    if target.is_rank and target.value >= most:
        raise InputError(
            f"--{target.keyword} is {target.value:,}, but {room}, so everybody is among them. "
            "Ask for fewer."
        )
    if target.is_average and most < 2 and not grouped:
        raise InputError(f"An average needs two to compare, but {room}. Give a number as the cut.")
    if rule.cost_ratio is None and rule.fdr is None and (rule.capacity or 0) > most:
        raise InputError(
            f"--capacity is {rule.capacity:,}, but {room}. Ask for fewer places, or add "
            "--cost-ratio or --fdr to make it an upper limit."
        )
