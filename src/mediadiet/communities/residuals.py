"""Overlap beyond what the outlets' popularity gives."""

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.panel import membership
from mediadiet.communities.scores import renumber
from mediadiet.inference.jackknife import ratio

FIT_STEPS = 50
# Residuals grow with the root of the expected weight where they are sampling noise, and with the weight
# itself where they are differences of taste. Real audiences have both.
SPREAD_POWER = 0.75
STRONGEST = 30  # Edges kept for each outlet. The weaker ones slow Leiden down and add only noise.


def popularity(edges: Floats) -> Floats:
    """The x for which expected weights x_i x_j add up to each outlet's strength, without any loop."""
    strength = edges.sum(axis=1)
    if not strength.any():
        return np.zeros(len(edges))
    x: Floats = strength / np.sqrt(strength.sum())
    for _ in range(FIT_STEPS):
        x = np.sqrt(x * strength / (x.sum() - x))
    return x


def residual_graph(edges: Floats) -> Floats:
    """Each outlet's strongest excesses over the expected weight, in units of their spread; 0 elsewhere."""
    x = popularity(edges)
    scale = np.power(x, -SPREAD_POWER, out=np.zeros(len(x)), where=x > 0)
    residual = np.outer(x, -x)
    residual += edges
    residual *= np.outer(scale, scale)
    cut = np.zeros(len(x))
    if len(x) > STRONGEST:
        cut = np.maximum(np.partition(residual, -STRONGEST, axis=1)[:, -STRONGEST], 0)
    residual *= residual >= np.minimum.outer(cut, cut)
    return residual


def merge_closest(edges: Floats, x: Floats, labels: Ints) -> Ints:
    """Join the two communities whose tie to each other comes closest to their ties within."""
    members = membership(labels)
    size = x @ members
    lift = ratio(members.T @ edges @ members, np.outer(size, size) - np.diag(x**2 @ members))
    inside = np.fmax(lift.diagonal(), 1)
    closeness = np.nan_to_num(lift) / np.sqrt(np.outer(inside, inside))
    np.fill_diagonal(closeness, -1)
    kept, joined = np.unravel_index(closeness.argmax(), closeness.shape)
    return renumber(np.where(labels == joined, kept, labels))
