"""The offer: what other users viewed at about the same time, among items about as popular.

A view's offer is the mean vector of the other users' views in its period, each user counting once, plus what
sets the items of its octave of reach apart. Users are dealt into thirds, and each gets one estimate of the
offer from either third that they are not in. The noise of the two is independent, so it drops out of

    (v_a - first offer of a) · (v_b - second offer of b),

the part of two views' similarity that is the user's own.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mediadiet.arrays import Floats, Ints, Sparse, bin_of
from mediadiet.diversity.views import Views, summing
from mediadiet.embedding.svd import cut_periods
from mediadiet.inference.folds import fold_by_id

THIRDS = 3
PERIOD_USERS = 15  # In each fold and third. Fewer add noise, and more miss a quick change of the offer.
OCTAVES = 32


@dataclass(frozen=True, eq=False)
class Offer:
    """For each fold and third, a block of `means`: a row for each period, and then one for each octave."""

    starts: Ints  # the times at which the second and later periods start
    means: Floats

    @classmethod
    def of(cls, views: Views) -> Self:
        """From the views of all users, or of a sample."""
        from scipy.sparse import coo_array

        space = views.space
        starts = cut_periods(views.user, views.time, PERIOD_USERS * THIRDS * space.folds)
        blocks, size = space.folds * THIRDS, len(starts) + 1 + OCTAVES
        fold, third, period, octave = _cells(views, starts)
        block = fold * THIRDS + third
        # Views come by user and time, so a user's views in one period stand together.
        weight = views.shares(views.user.astype(np.int64) * size + period)

        def table(rows: Ints, columns: Ints, width: int) -> Sparse:
            return coo_array((weight, (rows, columns)), shape=(blocks * size, width))

        period, octave = block * size + period, block * size + octave
        sums = space.sums(table(period, views.row, space.units.shape[0]))
        users = np.bincount(period, weight, blocks * size)[:, None]
        usual = sums.reshape(blocks, size, -1).sum(axis=1) / users.reshape(blocks, size, 1).sum(axis=1).clip(
            1
        )
        by_period = np.where(users > 0, sums / users.clip(1e-9), np.repeat(usual, size, axis=0))
        rest = space.sums(table(octave, views.row, space.units.shape[0]))
        rest -= table(octave, period, blocks * size) @ by_period
        by_octave = rest / (np.bincount(octave, weight, blocks * size)[:, None] + PERIOD_USERS)
        is_period = np.tile(np.arange(size) <= len(starts), blocks)[:, None]
        return cls(starts, np.where(is_period, by_period, by_octave))

    def estimates(self, views: Views, group: Ints, weight: Floats) -> tuple[Floats, Floats]:
        """What `views.means(group, weight)` would be if each view were its offer, by either estimate."""
        size = len(self.starts) + 1 + OCTAVES
        fold, third, *rows = _cells(views, self.starts)
        group, rows_in_block, weight = np.repeat(group, 2), np.column_stack(rows), np.repeat(weight, 2)

        def estimate(step: int) -> Floats:
            cells = rows_in_block + (fold * THIRDS + (third + step) % THIRDS)[:, None] * size
            return np.asarray(summing(group, cells.ravel(), weight, len(self.means)) @ self.means)

        return estimate(1), estimate(2)


def _cells(views: Views, starts: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """For each view its user's fold and third, and its two rows in any block."""
    space = views.space
    first, last = (int(views.user[end]) if len(views) else 0 for end in (0, -1))
    third = fold_by_id(views.users[first : last + 1], THIRDS, space.seed, "offer")[views.user - first]
    fold, item = np.divmod(views.row, len(space.items))
    octave = np.frexp(space.reach[item].clip(1))[1] - 1
    return fold, third, bin_of(views.time, starts), len(starts) + 1 + octave
