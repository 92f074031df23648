"""Intervals from leaving out one batch of people at a time.

Replicates are arrays whose first row is a figure for everyone, and each further row the figure without one
batch. Arithmetic on them gives the replicates of any derived figure.
"""

import numpy as np

from mediadiet.arrays import Floats
from mediadiet.inference.intervals import Estimate


def leave_one_out(batch_sums: Floats) -> Floats:
    """The replicates of a sum over people, from its value in each batch."""
    total = batch_sums.sum(axis=0)
    return np.concatenate([total[None], total - batch_sums])


def standard_error(replicates: Floats) -> float:
    """The standard error of one figure."""
    batches = len(replicates) - 1
    return float(np.sqrt((batches - 1) * replicates[1:].var()))


def interval(replicates: Floats) -> Estimate:
    """One figure with Student's interval."""
    return Estimate.from_error(replicates[0], standard_error(replicates), len(replicates) - 2)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, or NaN where there is nothing to divide by."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient
