"""The items after which diets widen most.

At each sitting, a user's step is their breadth over all later sittings less that over all earlier ones. An
item's figure is the mean step at the sittings in which users first met it, less that of everyone's meetings
in the same period. A step counts by b·a / (b + a), with b sittings before and a after, as its precision does.
"""

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, bin_of, opens
from mediadiet.diversity.breadth import breadth_of_sums
from mediadiet.diversity.views import Views, places
from mediadiet.embedding.svd import cut_periods
from mediadiet.inference.student import ROUNDING, critical_t, effective_size, holm, upper_tail
from mediadiet.settings.base import CONFIDENCE

MIN_AUDIENCE = 20  # Fewer users say too little of what follows an item.
PERIOD_USERS = 1000  # Enough that a period's mean is not that of one item's audience.


def steps_after_items(views: Views, survey: Floats) -> pl.DataFrame:
    """A row for each item that enough users met: item, users, change, change_low, change_high and p.

    `survey` has a weight for each of `views.users`. `p` is adjusted for the number of items.
    """
    parts = [_steps(views.where(chunk)) for chunk in views.chunks()]
    step, weight = np.hstack([np.empty((2, 0)), *parts])
    items = len(views.space.items)
    item = views.row % items
    first = pl.Series(views.user.astype(np.int64) * items + item).arg_unique().to_numpy()
    first = first[weight[first] > 0]
    item, step, user, time = item[first], step[first], views.user[first], views.time[first]
    weight = weight[first] * survey[user]
    period = bin_of(time, cut_periods(user, time, PERIOD_USERS))
    step = step - _means(period, step, weight)[period]
    listed = np.flatnonzero(_audiences(item, user, survey, items) >= MIN_AUDIENCE)
    change = _means(item, step, weight)
    users, total, squares, scatter = (
        np.bincount(item, term, items)[listed]
        for term in (None, weight, weight**2, (weight * (step - change[item])) ** 2)
    )
    freedom, change = (total**2 / squares - 1).clip(1), change[listed]
    error = (np.sqrt(scatter * (freedom + 1) / freedom) / total).clip(ROUNDING)
    margin = error * np.array([critical_t(1 - CONFIDENCE, each) for each in freedom])
    p = np.array([2 * upper_tail(t, each) for t, each in zip(abs(change) / error, freedom, strict=True)])
    columns = {"change": change, "change_low": change - margin, "change_high": change + margin, "p": holm(p)}
    return pl.DataFrame(
        {"item": views.space.items.gather(listed), "users": users.astype(np.int64), **columns}
    )


def _audiences(item: Ints, user: Ints, survey: Floats, items: int) -> Floats:
    """Each item's users by Kish's size, and no more than that of everyone, with whom they are compared."""
    if not len(user):
        return np.zeros(items)
    total, squares = (np.bincount(item, survey[user] ** power, items) for power in (1, 2))
    sizes = np.divide(total**2, squares, out=np.zeros(items), where=squares > 0)
    return np.minimum(sizes, effective_size(survey[np.unique(user)])).round(6)


def _means(group: Ints, values: Floats, weight: Floats) -> Floats:
    return np.asarray(np.bincount(group, weight * values) / np.bincount(group, weight).clip(ROUNDING))


def _steps(views: Views) -> Floats:
    """Two rows: for each view the step at its sitting, and its weight, which is 0 too near either end."""
    new_sitting = opens(views.sitting)
    means = views.means(views.sitting, views.shares(views.sitting))
    before, sittings = places(views.user[new_sitting])
    after, here = sittings - before - 1, np.arange(len(means))
    sums = np.zeros((len(means) + 1, means.shape[1]))
    np.cumsum(means, axis=0, out=sums[1:])
    squares = np.append(0, np.cumsum(np.einsum("ij,ij->i", means, means)))

    def breadth(start: Ints, count: Ints) -> Floats:
        stop = start + count
        return breadth_of_sums(sums[stop] - sums[start], squares[stop] - squares[start], count)

    step = breadth(here + 1, after) - breadth(here - before, before)
    weight = np.where(np.minimum(before, after) >= 2, before * after / (before + after), 0)
    return np.array([step.round(9), weight])[:, np.cumsum(new_sitting) - 1]
