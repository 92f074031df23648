"""How far groups of people use different outlets.

With n_gj the use of outlet j by group g of G, N_g a group's total, t_j an outlet's, and π_g = N_g / Σ N:

    isolation       (Σ_g Σ_j (n_gj / N_g) (n_gj / t_j) - 1) / (G - 1)
    leave-out       the same, with each person's own use taken out of the share n_gj / t_j
    dissimilarity   Σ_g Σ_j |n_gj - π_g t_j| / (2 Σ_g N_g (1 - π_g))
    Atkinson        1 - Σ_j Π_g (n_gj / N_g)^(1 / G)

For two groups these are the indices of Gentzkow and Shapiro (2011). Each is 0 where the groups use the same
outlets and 1 where they never meet. Chance alone raises all but the leave-out form.
"""

from enum import StrEnum

import numpy as np

from mediadiet.arrays import Floats, Ints, sum_by
from mediadiet.inference.jackknife import ratio


class Index(StrEnum):
    ISOLATION = "isolation"
    LEAVE_OUT = "isolation_leave_out"
    DISSIMILARITY = "dissimilarity"
    ATKINSON = "atkinson"


def isolation_index(use: Floats) -> float:
    """From a table of groups by outlets. For two groups: how much more one meets itself than the other does.

    >>> round(isolation_index(np.array([[8.0, 2], [10, 30]])), 4)
    0.2101
    """
    own_share = np.nan_to_num(ratio(use, use.sum(axis=0)))
    return float(((_profiles(use) * own_share).sum() - 1) / (len(use) - 1))


def leave_out_isolation_index(use: Floats, group: Ints, outlet: Ints, amount: Floats) -> float:
    """`use` is the sum of entries, each one person's use of one outlet. Lone visitors meet nobody.

    >>> group, outlet = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1])
    >>> round(leave_out_isolation_index(np.array([[2.0, 1], [0, 2]]), group, outlet, np.ones(5)), 4)
    0.1667
    """
    others = use.sum(axis=0)[outlet] - amount
    met = others > 1e-9 * amount  # What rounding leaves of a lone visitor is nobody.
    own_share = (use[group, outlet] - amount) / np.where(met, others, 1)
    exposure = ratio(*(sum_by(group, amount * met * part, len(use)) for part in (own_share, 1)))
    return float((exposure.sum() - 1) / (len(use) - 1))


def dissimilarity_index(use: Floats) -> float:
    """For two groups: the share of one's use that would have to move for it to match the other's.

    >>> round(dissimilarity_index(np.array([[8.0, 2], [10, 30]])), 4)
    0.55
    """
    total = use.sum(axis=1)
    share = ratio(total, total.sum())
    return float(ratio(np.abs(use - np.outer(share, use.sum(axis=0))).sum(), 2 * total @ (1 - share)))


def atkinson_index(use: Floats) -> float:
    """The symmetric Atkinson index (Frankel and Volij 2008), which the groups' sizes do not move.

    >>> round(atkinson_index(np.array([[8.0, 2], [10, 30]])), 4)  # 1 - sqrt(0.8 × 0.25) - sqrt(0.2 × 0.75)
    0.1655
    """
    return float(1 - (_profiles(use) ** (1 / len(use))).prod(axis=0).sum())


def all_indices(group: Ints, outlet: Ints, amount: Floats, shape: tuple[int, int]) -> Floats:
    """Every `Index` in order, from entries that are each one person's weighted use of one outlet."""
    use = sum_by(group * shape[1] + outlet, amount, shape[0] * shape[1]).reshape(shape)
    present = use.sum(axis=1) > 0
    if present.sum() < 2:
        return np.full(len(Index), np.nan)
    if not present.all():  # A half of the people may lack a small group.
        kept = present[group]
        group, outlet, amount, use = (
            (present.cumsum() - 1)[group[kept]],
            outlet[kept],
            amount[kept],
            use[present],
        )
    leave_out = leave_out_isolation_index(use, group, outlet, amount)
    return np.array([isolation_index(use), leave_out, dissimilarity_index(use), atkinson_index(use)])


def _profiles(use: Floats) -> Floats:
    return ratio(use, use.sum(axis=1, keepdims=True))
