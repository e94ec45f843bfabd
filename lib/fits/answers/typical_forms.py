"""A fitted test reduced to a few forms, which is all that planning needs of it."""

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray

_MOST_FORMS = 16


def typical_forms(forms: BoolArray, takers: IntArray) -> tuple[BoolArray, FloatArray]:
    """A few of the forms, the longest among them, with shares that stand for all the takers.

    >>> typical_forms(np.tri(3, dtype=bool), np.array([1, 1, 2]))[1]
    array([0.25, 0.25, 0.5 ])
    """
    order = np.argsort(forms.sum(axis=1), kind="stable")
    forms, shares = forms[order], takers[order] / takers.sum()
    if len(forms) <= _MOST_FORMS:
        return forms, shares
    others = shares[:-1].cumsum()
    places = (np.arange(_MOST_FORMS) + 0.5) * others[-1] / _MOST_FORMS
    chosen, counts = np.unique(np.searchsorted(others, places), return_counts=True)
    return forms[[*chosen, -1]], np.append(counts * others[-1] / _MOST_FORMS, shares[-1])
