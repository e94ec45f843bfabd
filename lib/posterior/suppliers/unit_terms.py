"""A unit's posterior at one draw: a normal term for each curve of its likelihood and atom of G.

A term's mean is kept as a shift from the unit's estimate, which holds its digits however small
the error. Only a term can be narrower than a cell, as when G collapses because all units are
alike. It is then widened to one cell about the same mean.
"""

import math
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray, SingleArray
from lib.jit import bare_kernel
from lib.posterior.suppliers.normals import TAIL
from lib.posterior.waist import Grid
from lib.sampler.draws import UnitDraws
from lib.sampler.elementary import bell, exp, log
from lib.sampler.units.model import AREA, CENTRE, SD, UnitModel

_NEGLIGIBLE = 1e-6  # a term's weight
_SHARPEST = 1e-3  # likelihood, as a share of its window, that single precision resolves
_RESOLVED = 1.2  # cells in the SD of an atom
_FAR = 15.0  # the least exponent of any term, beyond which single precision would not reach


class Terms(NamedTuple):
    """The units, the draws end to end, and room to work on one unit at one draw."""

    curves: FloatArray
    estimates: FloatArray
    z: FloatArray
    intakes: FloatArray
    means: FloatArray
    origin: float
    populations: FloatArray  # (draw, atom, 3), with the same last axis as the curves
    size_slopes: FloatArray
    intake_slope: FloatArray
    slopes: FloatArray
    own: FloatArray  # the unit's curves and its population's atoms, about its estimate
    atoms: FloatArray
    terms: FloatArray  # (4, curve × atom): see the rows below

    @classmethod
    def of(cls, units: UnitModel, draws: UnitDraws) -> "Terms":
        """These units under these draws."""
        atoms = np.stack([draws.means, draws.sds, draws.weights], axis=-1)
        by_draw = [
            np.concatenate(x) for x in (atoms, draws.size_slopes, draws.intake_slope, draws.slopes)
        ]
        fixed = (
            np.array(x, float, order="C")
            for x in (units.curves, units.estimates, units.z, units.intakes, units.means)
        )
        curves, most = units.curves.shape[1], atoms.shape[2]
        room = np.empty((curves, 3)), np.empty((most, 3)), np.empty((4, curves * most))
        return cls(*fixed, float(units.origin), *map(np.ascontiguousarray, by_draw), *room)  # type: ignore[call-arg, arg-type]

    def apart(self) -> "Terms":
        """The same with room of its own, for another thread."""
        return self._replace(own=self.own.copy(), atoms=self.atoms.copy(), terms=self.terms.copy())


_WEIGHT, _SHIFT, _VARIANCE, _EXPONENT = range(4)


@bare_kernel
def _place(given: Terms, unit: int, draw: int) -> tuple[int, int]:
    """Write the unit's curves and atoms, and return how many there are of each."""
    estimate, z, shift, curves, atoms = given.estimates[unit], given.z[unit], 0.0, 0, 0
    for i in range(given.means.shape[1]):
        shift += given.means[unit, i] * given.slopes[draw, i]
    for curve in given.curves[unit]:
        given.own[curves, CENTRE] = curve[CENTRE] - estimate - shift
        given.own[curves, SD], given.own[curves, AREA] = curve[SD], curve[AREA]
        curves += curve[AREA] > 0
    lift, stretch = given.size_slopes[draw, 0] * z, math.exp(given.size_slopes[draw, 1] * z)
    lift += given.intake_slope[draw] * given.intakes[unit]
    for atom in given.populations[draw]:
        moved = lift + (stretch - 1) * (atom[CENTRE] - given.origin)
        given.atoms[atoms, CENTRE] = atom[CENTRE] - estimate + moved
        given.atoms[atoms, SD], given.atoms[atoms, AREA] = stretch * atom[SD], atom[AREA]
        atoms += atom[AREA] > 0
    return curves, atoms


@bare_kernel
def _update(given: Terms, curves: int, atoms: int) -> tuple[float, float]:
    """Write the terms, atom by atom. Returns their least exponent, and the log marginal."""
    terms, nearest, total = given.terms, math.inf, 0.0
    for k in range(atoms):
        mean, variance = given.atoms[k, CENTRE], given.atoms[k, SD] ** 2
        for c in range(curves):
            noise, at = given.own[c, SD] ** 2, np.uint64(k * curves + c)
            precision, gap = 1 / (variance + noise), given.own[c, CENTRE] - mean
            terms[_WEIGHT, at] = given.atoms[k, AREA] * given.own[c, AREA] * math.sqrt(precision)
            terms[_SHIFT, at] = given.own[c, CENTRE] - noise * precision * gap
            terms[_VARIANCE, at] = variance * precision * noise
            terms[_EXPONENT, at] = 0.5 * gap**2 * precision
            nearest = min(nearest, terms[_EXPONENT, at])
    for t in range(curves * atoms):
        terms[_WEIGHT, t] *= exp(nearest - terms[_EXPONENT, t])
        total += terms[_WEIGHT, t]
    for t in range(curves * atoms):
        terms[_WEIGHT, t] /= total
    return nearest, log(total / math.sqrt(2 * math.pi)) - nearest


@bare_kernel
def _reach(terms: FloatArray, t: int) -> float:
    """How far from its mean a term matters; zero if it does nowhere."""
    depth = TAIL**2 + 2 * log(terms[_WEIGHT, t] + 1e-300)
    return math.sqrt(max(depth, 0.0) * terms[_VARIANCE, t])


@bare_kernel
def summarise(given: Terms, draws: IntArray, out: FloatArray) -> None:
    """Write (draw, 3, unit): the mean shift, its mean square, and the log marginal likelihood."""
    terms = given.terms
    for d in range(len(draws)):
        for unit in range(len(given.z)):
            curves, atoms = _place(given, unit, draws[d])
            out[d, 2, unit], shift, square = _update(given, curves, atoms)[1], 0.0, 0.0
            for t in range(curves * atoms):
                shift += terms[_WEIGHT, t] * terms[_SHIFT, t]
                square += terms[_WEIGHT, t] * (terms[_SHIFT, t] ** 2 + terms[_VARIANCE, t])
            out[d, 0, unit], out[d, 1, unit] = shift, square


@bare_kernel
def add_extents(given: Terms, draws: IntArray, sums: FloatArray) -> None:
    """Add to the log variance of a term, and push out the lowest and the highest shift."""
    terms = given.terms
    for draw in draws:
        for unit in range(len(given.z)):
            curves, atoms = _place(given, unit, draw)
            _update(given, curves, atoms)
            for t in range(curves * atoms):
                shift, reach = terms[_SHIFT, t], _reach(terms, t)
                sums[0, unit] += terms[_WEIGHT, t] * log(terms[_VARIANCE, t] + 1e-300)
                if reach > 0:
                    sums[1, unit] = min(sums[1, unit], shift - reach)
                    sums[2, unit] = max(sums[2, unit], shift + reach)


@bare_kernel
def _cell(edges: FloatArray, x: float) -> int:
    """The cell that holds x, or the nearest. NumPy's search takes seconds to compile."""
    low, high = 0, len(edges) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if edges[middle] <= x else (low, middle)
    return low


class _Window(NamedTuple):
    """One unit's cells. `places` are their nodes in single precision, from 0 to 1."""

    edges: FloatArray
    nodes: FloatArray
    widths: FloatArray
    widest: float
    estimate: float
    places: SingleArray


@bare_kernel
def fill(
    given: Terms,
    draws: IntArray,
    fitted: tuple[Grid, FloatArray, IntArray, IntArray],
    scratch: SingleArray,
    mass: FloatArray,
) -> None:
    """Write each unit's masses into its window, for each draw. `scratch` is (3, cell)."""
    grid, widths, starts, offsets = fitted
    for unit in range(len(starts)):
        start, cells, widest = starts[unit], offsets[unit + 1] - offsets[unit], 0.0
        nodes, own = grid.nodes[start : start + cells], widths[start : start + cells]
        places, likelihood, spare = scratch[0, :cells], scratch[1, :cells], scratch[2, :cells]
        for j in range(cells):
            widest, places[j] = max(widest, own[j]), (nodes[j] - nodes[0]) / (nodes[-1] - nodes[0])
        edges = grid.edges[start : start + cells + 1]
        window = _Window(edges, nodes, own, widest, given.estimates[unit], places)
        for d in range(len(draws)):
            curves, atoms = _place(given, unit, draws[d])
            nearest, row = _update(given, curves, atoms)[0], mass[d, offsets[unit] :][:cells]
            if d == 0 or given.means.shape[1]:
                for j in range(cells):
                    likelihood[j] = 0.0
                for c in range(curves):
                    _add_curve(given.own[c], window, likelihood)
            for j in range(cells):
                row[j], spare[j] = 0.0, 0.0
            if nearest < _FAR and given.own[0, SD] > _SHARPEST * (nodes[-1] - nodes[0]):
                _product(given, curves, atoms, window, likelihood, spare, row)
            for t in range(curves * atoms):
                if given.terms[_WEIGHT, t] > _NEGLIGIBLE:
                    _add_term(given.terms, t, window, spare, row)


@bare_kernel
def _add_curve(curve: FloatArray, window: _Window, out: SingleArray) -> None:
    places, span = window.places, window.nodes[-1] - window.nodes[0]
    first = np.float32((window.nodes[0] - window.estimate - curve[CENTRE]) / curve[SD])
    shrink, height = np.float32(span / curve[SD]), np.float32(curve[AREA] * span / curve[SD])
    for j in range(len(places)):
        out[j] += height * bell(first + shrink * places[j])


@bare_kernel
def _product(
    given: Terms,
    curves: int,
    atoms: int,
    window: _Window,
    likelihood: SingleArray,
    prior: SingleArray,
    row: FloatArray,
) -> None:
    """The likelihood times those atoms that the grid resolves. Their terms' weights are cleared."""
    terms, widths, share, total = given.terms, window.widths, 0.0, 0.0
    for k in range(atoms):
        weight = mean = 0.0
        for t in range(k * curves, (k + 1) * curves):
            weight += terms[_WEIGHT, t]
            mean += terms[_WEIGHT, t] * terms[_SHIFT, t]
        if weight <= _NEGLIGIBLE:
            continue
        sd = given.atoms[k, SD] / _RESOLVED
        if sd < window.widest and sd < widths[_cell(window.edges, window.estimate + mean / weight)]:
            continue
        _add_curve(given.atoms[k], window, prior)
        share += weight
        for t in range(k * curves, (k + 1) * curves):
            terms[_WEIGHT, t] = 0.0
    for j in range(len(row) * (share > 0)):
        row[j] = widths[j] * prior[j] * likelihood[j]
        total += row[j]
    for j in range(len(row) * (share > 0)):
        row[j] *= share / total


@bare_kernel
def _add_term(
    terms: FloatArray, t: int, window: _Window, scratch: SingleArray, row: FloatArray
) -> None:
    (edges, nodes, widths, _, estimate, _), total = window, 0.0
    mean = min(max(estimate + terms[_SHIFT, t], nodes[0]), nodes[-1])
    sd = max(math.sqrt(terms[_VARIANCE, t]), widths[_cell(edges, mean)])
    first, last = _cell(edges, mean - TAIL * sd), _cell(edges, mean + TAIL * sd) + 1
    for j in range(np.uint64(first), np.uint64(last)):
        scratch[j] = bell(np.float32((nodes[j] - mean) / sd))
        total += scratch[j] * widths[j]
    for j in range(np.uint64(first), np.uint64(last)):
        row[j] += terms[_WEIGHT, t] / total * scratch[j] * widths[j]
