"""Sums between items and forms, at a cost that follows the shorter of answered and skipped."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.design import Design


@kernel
def sum_into_forms(design: Design, by_item: FloatArray) -> FloatArray:
    """For each form, add up the rows of its items."""
    width = by_item.shape[1]
    total = np.zeros(width)
    for i in range(len(by_item)):
        for j in range(width):
            total[j] += by_item[i, j]
    by_form = np.zeros((len(design.lists_lacking), width))
    for f in range(len(by_form)):
        sign = 1.0
        if design.lists_lacking[f]:
            sign = -1.0
            for j in range(width):
                by_form[f, j] = total[j]
        for entry in range(design.listed_start[f], design.listed_start[f + 1]):
            i = design.listed[entry]
            for j in range(width):
                by_form[f, j] += sign * by_item[i, j]
    return by_form


@kernel
def sum_into_items(design: Design, by_form: FloatArray) -> FloatArray:
    """For each item, add up the rows of the forms that hold it."""
    width = by_form.shape[1]
    total = np.zeros(width)
    by_item = np.zeros((len(design.n_answered), width))
    for f in range(len(by_form)):
        sign = 1.0
        if design.lists_lacking[f]:
            sign = -1.0
            for j in range(width):
                total[j] += by_form[f, j]
        for entry in range(design.listed_start[f], design.listed_start[f + 1]):
            i = design.listed[entry]
            for j in range(width):
                by_item[i, j] += sign * by_form[f, j]
    for i in range(len(by_item)):
        for j in range(width):
            by_item[i, j] += total[j]
    return by_item
