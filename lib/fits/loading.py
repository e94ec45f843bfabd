"""The kinds of fit that a file may hold."""

from os import PathLike
from typing import get_args

from lib.fits import storage
from lib.fits.grouping.league import GroupFit
from lib.fits.item import Fit
from lib.fits.units.counts import CountFit
from lib.fits.units.estimates import LeagueFit
from lib.fits.units.grades import GradeFit

AnyFit = Fit | LeagueFit | CountFit | GradeFit | GroupFit
KINDS: dict[str, type[AnyFit]] = {each.kind: each for each in get_args(AnyFit)}


def load(path: str | PathLike[str]) -> AnyFit:
    """Read a fit that `save` or the command wrote. It gives the same tables as the original.

    >>> import lib, tempfile
    >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/fit.nc")
    ...     lib.load(f"{folder}/fit.nc").persons().equals(fit.persons())
    True
    """
    return storage.read(path, KINDS)
