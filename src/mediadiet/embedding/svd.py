"""Item vectors from a truncated singular value decomposition (SVD) of who viewed what, beyond the calendar.

With A the users-by-items table of zeros and ones, P each user's number of items in each period, and Q each
item's share of a period, the table that is decomposed is

    R = diag(degree + median degree)^-1/2 (A - P Q) diag(reach + median reach)^-1/2.

P Q is what the calendar and popularity alone would give, so two items lie close when the same people choose
them, and not when they merely came out on the same day. What a user's activity predicts is regressed out too,
since heavy users reach rarer items. The decomposition is by subspace iteration from a random start.
"""

import numpy as np

from mediadiet.arrays import Floats, Ints, Sparse, bin_of, opens
from mediadiet.data.log import Log
from mediadiet.data.ordering import count_pairs, distinct
from mediadiet.embedding.vectors import unit_rows
from mediadiet.execution import progress, serial_algebra, stream, threads
from mediadiet.inference.folds import fold_by_id
from mediadiet.settings.base import RunSettings

FOLDS = 2
AXES = 32  # The last sets the level of noise, so a few dozen tastes can stand above it.
ITERATIONS = 4  # Axes that stand clear of the noise have settled by then.
PERIOD_USERS = 50  # With fewer, a period's shares would be those of its own few users' tastes.
MAX_PERIODS = 500


def learn_folds(log: Log, run: RunSettings, group: Ints | None = None) -> Floats:
    """Folds by items by axes: for each fold of users, vectors from the views of the users outside it."""
    fold = fold_by_id(log.users, FOLDS, run.seed, "diets")[log.user]

    def without(held_out: int) -> Floats:
        rows = np.flatnonzero(fold != held_out)
        time, groups = (None if each is None else each[rows] for each in (log.time, group))
        rng = stream(run.seed, "svd", held_out)
        return decompose(log.user[rows], log.item[rows], time, len(log.items), rng, groups)

    with progress("Learning vectors from other users"), serial_algebra(), threads(run) as each:
        return np.stack(list(each(without, range(FOLDS))))


def cut_periods(user: Ints, time: Ints, users_each: int = PERIOD_USERS) -> Ints:
    """The times at which new periods start, such that each holds about `users_each` users' visits.

    A user's views within one `MAX_PERIODS`-th of the rows count as one visit, so a burst gets no period.
    """
    if not len(time):
        return time
    ranked = np.sort(time)
    steps = np.unique(ranked[np.arange(MAX_PERIODS) * len(time) // MAX_PERIODS])
    visits = count_pairs(user, bin_of(time, steps[1:]), None, (int(user.max()) + 1, len(steps)))
    present = np.bincount(visits.indices)
    periods = max(int(present.sum()) // users_each, 1)
    period = (np.cumsum(present) - present) * periods // present.sum()
    starts: Ints = steps[np.flatnonzero(np.diff(period)) + 1]
    return starts


def decompose(
    user: Ints, item: Ints, time: Ints | None, items: int, rng: np.random.Generator, group: Ints | None = None
) -> Floats:
    """A unit vector for each of `items` from these views, or zeros for one that they say nothing about.

    Each axis is scaled by how far it stands above the weakest, which leaves little weight on noise.
    With a `group` for each view, each group has its own periods. Otherwise the items that one arm of an
    experiment is shown would lie close, and a varied list would read as a narrow diet.
    """
    vectors = np.zeros((items, AXES), np.float32)
    some_item = np.zeros(user.max(initial=0) + 1, item.dtype)
    some_item[user] = item
    # A user of one item links it to no other.
    telling = (np.bincount(user[item != some_item[user]], minlength=len(some_item)) > 0)[user]
    if not telling.any():
        return vectors
    _, user = distinct(user[telling])
    seen, item = distinct(item[telling])
    time, group = (np.zeros(len(user), np.int64) if each is None else each[telling] for each in (time, group))
    period = _number_periods(user, time, group)
    left, right, activity = _residual_factors(user, item, period)
    width = min(AXES, len(seen))
    basis = rng.standard_normal((len(seen), width), np.float32)

    def through(columns: Floats) -> Floats:
        """R' R times `columns`."""
        tastes = left @ (right @ columns)
        return np.asarray(right.T @ (left.T @ (tastes - activity @ (activity.T @ tastes))))

    for _ in range(ITERATIONS):
        basis = _orthonormal(through(basis))
    image = through(basis)
    strengths, axes = np.linalg.eigh((basis.T @ image).astype(np.float64))
    strengths, axes = strengths[::-1], axes[:, ::-1]
    clear = strengths - (strengths[-1] if width == AXES else 0)
    scale = np.divide(clear, strengths, out=np.zeros(width), where=strengths > 1e-6 * strengths[0])
    vectors[seen, :width] = unit_rows(image @ (axes * scale).astype(np.float32))
    return vectors


def _number_periods(user: Ints, time: Ints, group: Ints) -> Ints:
    period, first = np.zeros(len(user), np.int32), 0
    for each in distinct(group)[0]:
        rows = np.flatnonzero(group == each)
        starts = cut_periods(user[rows], time[rows])
        period[rows] = first + bin_of(time[rows], starts)
        first += len(starts) + 1
    return period


def _residual_factors(user: Ints, item: Ints, period: Ints) -> tuple[Sparse, Sparse, Floats]:
    """Two sparse tables whose product is the dense R, [A, -P] and [I; Q], and a basis of users' activity."""
    from scipy.sparse import diags_array, eye_array, hstack, vstack

    visits, calendar, offered = _tables(user, item, period)
    offered = diags_array(1 / offered.sum(axis=1).clip(1e-9)) @ offered
    degree, reach = visits.sum(axis=1), visits.sum(axis=0)
    left = hstack([visits, -calendar], "csr")
    left.data *= np.repeat((degree + np.median(degree)) ** -0.5, np.diff(left.indptr))
    right = vstack([eye_array(len(reach), dtype=np.float32, format="csr"), offered], "csr")
    right = right @ diags_array((reach + np.median(reach)) ** -0.5)
    size = np.log(degree) - np.log(degree).mean()
    trends = np.vander(size, 3) * (degree / np.sqrt(degree + np.median(degree)))[:, None]
    return left, right.astype(np.float32), _orthonormal(trends)


def _tables(user: Ints, item: Ints, period: Ints) -> tuple[Sparse, Sparse, Sparse]:
    """Users by items, users by periods, and periods by items. One user's views of one item add up to 1."""
    from scipy.sparse import csr_array

    item_bits, period_bits = int(item.max()).bit_length(), int(period.max()).bit_length()
    keys = (user.astype(np.int64) << item_bits | item) << period_bits | period
    keys.sort()  # So row order cannot matter.
    keys = keys[opens(keys)]
    period = (keys & (1 << period_bits) - 1).astype(np.int32)
    keys >>= period_bits
    user, item = (keys >> item_bits).astype(np.int32), (keys & (1 << item_bits) - 1).astype(np.int32)
    first = np.flatnonzero(opens(keys))
    repeats = np.diff(first, append=len(keys))
    share = np.repeat(1 / repeats.astype(np.float32), repeats)
    visits = csr_array((np.ones(len(first), np.float32), (user[first], item[first])))
    calendar = csr_array((share, (period, user)))  # This way round, each row is in order already.
    return visits, calendar.T.tocsr(), csr_array((share, (period, item)))


def _orthonormal(columns: Floats) -> Floats:
    """A basis of the columns, from their small Gram matrix: many times as fast as a QR decomposition."""
    wide = columns.astype(np.float64)
    squares, axes = np.linalg.eigh(wide.T @ wide)
    kept = squares > 1e-12 * squares[-1]
    return np.asarray(wide @ (axes * kept / np.sqrt(np.where(kept, squares, 1))), np.float32)
