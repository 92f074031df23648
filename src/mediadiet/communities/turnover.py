"""The overlap that the calendar gives, where outlets come and go.

People who are active in the same days meet the same stories. That can outweigh any taste, and then the
communities of the plain overlap are stretches of time, with the camps hidden inside them.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.panel import Panel, membership
from mediadiet.communities.scores import renumber
from mediadiet.inference.jackknife import ratio
from mediadiet.network.network import Audience
from mediadiet.network.projection import project

MAX_PERIODS = 400
CLOSE = 0.5  # Communities are one where their tie has this share of the excess within them.
THIN = 0.05  # A tie that rests on less than this share of the pairs within them counts for less.


def calendar_overlap(
    panel: Panel, audience: Audience, labels: Ints, period_users: int
) -> tuple[Floats, Floats]:
    """Pairs of visits between groups of outlets if people chose blindly in each period, and as observed."""
    rows = panel.rows(audience).group_by("user", "outlet").agg(pl.col("time").min())
    user, time, group = rows["user"].to_numpy(), rows["time"].to_numpy(), labels[rows["outlet"].to_numpy()]
    periods = int(np.clip(len(panel) // period_users, 1, MAX_PERIODS))
    period = np.searchsorted(np.sort(time)[np.arange(1, periods) * len(time) // periods], time, side="right")
    ones, groups = np.ones(len(user), np.int32), labels.max() + 1

    def pairs(column: Ints, size: int) -> Floats:
        counts = csr_array((ones, (user, column)), (len(panel), size))
        across = project(counts, panel.weight, visits=True)[0]
        within: Floats = np.diag(panel.weight @ (counts.astype(float).power(2) - counts))
        return across + within

    offer = csr_array((ones, (period, group)), (periods, groups)).toarray()
    offer = offer / np.maximum(offer.sum(axis=1, keepdims=True), 1)
    return offer.T @ pairs(period, periods) @ offer, pairs(group, groups)


def calendar_share(expected: Floats, observed: Floats) -> float:
    """How much of the groups' excess of pairs within them the calendar gives."""
    chance = np.square(observed.sum(axis=1)).sum() / max(observed.sum(), 1e-300)
    return float(np.nan_to_num(ratio(expected.trace() - chance, observed.trace() - chance)))


def join_across_time(overlap: Floats, expected: Floats, labels: Ints) -> Ints:
    """Join the pieces of one camp. Modularity cuts it up, since its early and late outlets never meet."""
    members = membership(labels)
    seen, chance = members.T @ overlap @ members, members.T @ expected @ members
    joined = np.arange(len(seen))
    for _ in range(len(seen) - 2):
        inside = np.nan_to_num(ratio(seen.diagonal(), chance.diagonal())) - 1
        size = np.minimum.outer(chance.diagonal(), chance.diagonal())
        closeness = ratio(ratio(seen - chance, chance + THIN * size), np.add.outer(inside, inside) / 2)
        closeness = np.where(size > 0, np.nan_to_num(closeness), 0)
        np.fill_diagonal(closeness, 0)
        kept, gone = np.unravel_index(closeness.argmax(), closeness.shape)
        if closeness[kept, gone] < CLOSE:
            break
        joined[joined == gone] = kept
        for sums in (seen, chance):
            sums[kept] += sums[gone]
            sums[:, kept] += sums[:, gone]
            sums[gone] = sums[:, gone] = 0
    return renumber(joined[labels])
