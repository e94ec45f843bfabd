"""A unit's likelihood as a mixture of a few normal curves, so that G integrates it in closed form.

Frühwirth-Schnatter, Frühwirth, Held & Rue (2009) do this for counts, with tables of up to ten
curves. Here each unit gets the fewest that match its own log likelihood wherever a posterior could
have mass, by the Levenberg-Marquardt method.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.elementary import exp, log
from lib.sampler.run.chains import cores
from lib.sampler.units.model import AREA, CENTRE, SD

TOLERANCE = 5e-3
"""The weighted root mean square error in the log likelihood at which no more curves are added."""
MOST_CURVES = 10
_MOST_ITERATIONS = 40
_AT_ONCE = 250  # units on a thread

# A curve's three parameters are its centre, the log of its SD, and the log of its peak.


class _Work(NamedTuple):
    trial: FloatArray
    jacobian: FloatArray  # (parameter, point), and the weighted residuals in the last row
    products: FloatArray  # of those rows
    root: FloatArray
    scratch: FloatArray  # (2, point)


def fit_curves(
    points: FloatArray, values: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Mixtures for log likelihoods given as (unit, point), and the logs of their whole areas.

    The points should lie within a few units of zero, near which the values are greatest.

    >>> x = np.linspace(-4, 4, 30)[None]
    >>> curves, _ = fit_curves(x, -((x - 0.5) ** 2) / 8, np.ones_like(x))
    >>> curves.round(2).tolist()
    [[[0.5, 2.0, 1.0]]]
    """
    size, length, peaks = 3 * MOST_CURVES + 1, points.shape[1], values.max(axis=1)
    found = np.tile([0.0, 0.0, -np.inf], (len(points), MOST_CURVES))
    given = points, values - peaks[:, None], np.sqrt(weights / weights.sum(axis=1, keepdims=True))

    def fit(start: int) -> None:
        shapes = size, (size, length), (size, size), (size, size), (2, length)
        x, y, roots = (np.ascontiguousarray(each[start : start + _AT_ONCE]) for each in given)
        work = _Work._make(np.zeros(shape) for shape in shapes)  # type: ignore[call-overload]
        _fit_units(x, y, roots, work, found[start : start + _AT_ONCE])

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(fit, range(0, len(points), _AT_ONCE)))
    curves = found.reshape(len(points), MOST_CURVES, 3)
    curves = curves[:, : np.isfinite(curves[..., AREA]).sum(axis=1).max()]
    log_areas = curves[..., AREA] + curves[..., SD] + np.log(2 * np.pi) / 2
    whole = np.logaddexp.reduce(log_areas, axis=1)
    columns = curves[..., CENTRE], np.exp(curves[..., SD]), np.exp(log_areas - whole[:, None])
    return np.stack(columns, axis=2), whole + peaks


@bare_kernel
def _fit_units(
    points: FloatArray, values: FloatArray, roots: FloatArray, work: _Work, found: FloatArray
) -> None:
    for unit in range(len(points)):
        x, y, root, curves = points[unit], values[unit], roots[unit], found[unit]
        curves[AREA] = 0.0
        for count in range(1, MOST_CURVES + 1):
            used = curves[: 3 * count]
            if _improve(x, y, root, used, work) < TOLERANCE**2 or count == MOST_CURVES:
                break
            _split_worst(len(used), curves, work.jacobian)


@bare_kernel
def _improve(
    x: FloatArray, y: FloatArray, roots: FloatArray, curves: FloatArray, work: _Work
) -> float:
    """Lower the weighted squared error, and return it. `work.jacobian` is left at the result."""
    size, trial, damping = len(curves), work.trial[: len(curves)], 1e-3
    error, widest = np.inf, log(x[-1] - x[0])
    for i in range(size):
        trial[i] = curves[i]
    for iteration in range(_MOST_ITERATIONS + 1):
        found = _linearise(x, y, roots, trial, work)
        if iteration == _MOST_ITERATIONS or found < TOLERANCE**2:
            error = found
            break
        settled = iteration > 2 and 0.93 * error < found < error and damping < 1e-2
        if found < error:
            error, damping = found, damping / 5
            for i in range(size):
                curves[i] = trial[i]
            if settled:
                break
            _multiply(work.jacobian[: size + 1], work.products)
        else:
            damping *= 8
        _solve(work.products, damping, work.root, trial)
        for i in range(size):
            step = trial[i] * (iteration < _MOST_ITERATIONS - 1)
            limit = exp(curves[i + 1]) if i % 3 == CENTRE else 0.7 if i % 3 == SD else 3.0
            trial[i] = curves[i] - min(max(step, -limit), limit)
            trial[i] = min(trial[i], widest) if i % 3 == SD else trial[i]
    for i in range(size):
        curves[i] = trial[i]
    return error


@bare_kernel
def _linearise(
    x: FloatArray, y: FloatArray, roots: FloatArray, curves: FloatArray, work: _Work
) -> float:
    """Write the weighted residuals and their slopes, and return the squared error."""
    rows, highest, total, size = work.jacobian, work.scratch[0], work.scratch[1], len(curves)
    for j in range(len(x)):
        highest[j], total[j] = -1e300, 0.0
    for c in range(0, size, 3):
        centre, shrink, peak = curves[c + CENTRE], exp(-curves[c + SD]), curves[c + AREA]
        for j in range(len(x)):
            z = (x[j] - centre) * shrink
            rows[c + CENTRE, j], rows[c + SD, j] = z * shrink, z * z
            rows[c + AREA, j] = peak - z * z / 2
            highest[j] = max(highest[j], peak - z * z / 2)
    for c in range(0, size, 3):
        for j in range(len(x)):
            rows[c + AREA, j] = exp(rows[c + AREA, j] - highest[j])
            total[j] += rows[c + AREA, j]
    for c in range(0, size, 3):
        for j in range(len(x)):
            rows[c + AREA, j] *= roots[j] / total[j]
            rows[c + CENTRE, j] *= rows[c + AREA, j]
            rows[c + SD, j] *= rows[c + AREA, j]
    error = 0.0
    for j in range(len(x)):
        rows[size, j] = roots[j] * (highest[j] + log(total[j]) - y[j])
        error += rows[size, j] ** 2
    return error


@bare_kernel
def _multiply(rows: FloatArray, products: FloatArray) -> None:
    for a in range(len(rows)):
        for b in range(a + 1):
            total = 0.0
            for j in range(rows.shape[1]):
                total += rows[a, j] * rows[b, j]
            products[a, b] = total


@bare_kernel
def _solve(products: FloatArray, damping: float, root: FloatArray, step: FloatArray) -> None:
    """The damped normal equations by Cholesky's method; their right side is the next row."""
    size = len(step)
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            total = products[a, b] + (a == b) * damping * (products[a, a] + 1e-4)
            for j in range(b):
                total -= root[a, j] * root[b, j]
            root[a, b] = np.sqrt(max(total, 1e-14)) if a == b else total / root[b, b]
    for a in range(size - 1, -1, -1):
        total = root[size, a]
        for b in range(a + 1, size):
            total -= root[b, a] * step[b]
        step[a] = total / root[a, a]


@bare_kernel
def _split_worst(size: int, curves: FloatArray, rows: FloatArray) -> None:
    """Replace the curve that answers for most of the error by two with the same moments."""
    worst, most = 0, -1.0
    for c in range(0, size, 3):
        blame = 0.0
        for j in range(rows.shape[1]):
            blame += rows[c + AREA, j] * abs(rows[size, j])
        if blame > most:
            worst, most = c, blame
    centre, log_sd, peak = curves[worst + CENTRE], curves[worst + SD], curves[worst + AREA]
    for side, c in ((-1, worst), (1, size)):
        curves[c + CENTRE] = centre + side * exp(log_sd) / 2
        curves[c + SD], curves[c + AREA] = log_sd + np.log(0.75) / 2, peak - np.log(3) / 2
