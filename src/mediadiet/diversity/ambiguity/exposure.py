"""Whether users who met ambiguous items went on to wider diets.

The paper's maximum grows with a user's activity, and users who widen meet ambiguous items because they widen.
So exposure is taken from the first half of each history and the outcome from the second, and users are
compared with others who were as active, as broad and of like taste in that first half. Half a history
measures those with noise, so exposure still tells something of a user's lasting breadth. Two placebos, with
each user's sittings in random and in reverse order, show how much, and that is taken off.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Hashes, Sparse, opens
from mediadiet.data.log import Log
from mediadiet.data.ordering import sort_rows
from mediadiet.diversity.ambiguity.score import AmbiguityScores
from mediadiet.diversity.breadth import breadth_of_sums
from mediadiet.diversity.space import ItemSpace
from mediadiet.diversity.views import Views, places, summing
from mediadiet.embedding.vectors import unit_rows
from mediadiet.inference.student import ROUNDING, UNKNOWN, Mean
from mediadiet.settings.diversity import VERDICT_USERS

# A true effect raises the slope of the first placebo and lowers that of the second, so their mean is taken.
CONTRAST = np.array([1, -0.5, -0.5])
TASTE_AXES = 12  # The main axes of the space stand for a user's taste; more would use up a small panel.
AXIS_USERS = 40  # So would more than one axis for this many users.
AXIS_ITEMS = 1000  # The most viewed items give the axes.


def measure_halves(
    views: Views, scores: AmbiguityScores, axes: Floats, survey: Floats, log: Log
) -> pl.DataFrame:
    """For each user, their weight and fold, their first half's habits and exposure, and both halves' breadth.

    `views` are histories from `log`, `survey` its users' weights, and `axes` the result of `main_axes`.
    Each user has three rows: `placebo` is 0 for the true order, 1 for a random one and 2 for the reverse.
    """
    exposure, lots = scores.of_views(log), log.user_hashes(views.space.seed)
    parts = [
        _halves(views.where(chunk), exposure, axes, lots) for chunk in list(views.chunks()) or [slice(0)]
    ]
    halves = pl.concat(parts)
    user = halves["user"].to_numpy()
    fold = views.space.fold_of(log.users)
    return halves.with_columns(user=log.users.gather(user), weight=survey[user], fold=fold[user])


def _halves(views: Views, exposure: Floats, axes: Floats, lots: Hashes) -> pl.DataFrame:
    """Each sitting is summed up once, and the three orders then deal out the sittings."""
    starts, sitting = np.flatnonzero(opens(views.sitting)), views.sitting
    owner, means = views.user[starts], views.means(sitting, views.shares(sitting))
    squares, sizes = np.einsum("ij,ij->i", means, means), np.diff(starts, append=len(views))
    tastes = summing(sitting, views.row, views.count.astype(axes.dtype), len(axes)) @ axes
    highest = np.maximum.reduceat(exposure[views.source], starts)
    position, sittings = places(owner)
    draw = pl.Series(lots[owner] + position.astype(np.uint64)).hash(views.space.seed).to_numpy()
    dealt = np.empty_like(position)
    dealt[sort_rows(owner, (draw >> 1).astype(np.int64), lambda rows: [draw[rows]])] = position

    def among(chosen: Bools) -> tuple[Sparse, Floats]:
        """What sums each user's chosen sittings, and their breadth."""
        rows = np.flatnonzero(chosen)
        sums = summing(owner[rows], rows, np.ones(len(rows)), len(owner))
        return sums, breadth_of_sums(sums @ means, sums @ squares, np.diff(sums.indptr)).clip(0)

    parts = []
    for placebo, order in enumerate([position, dealt, sittings - 1 - position]):
        (first_half, early), (_, late) = among(2 * order < sittings), among(2 * order >= sittings)
        columns = {
            "user": owner[opens(owner)],
            "views": first_half @ sizes,
            "sittings": np.diff(first_half.indptr),
            "exposure": np.maximum.reduceat(highest[first_half.indices], first_half.indptr[:-1]),
            "taste": unit_rows(first_half @ tastes).astype(np.float32),
            "early": early,
            "late": late,
        }
        parts.append(pl.DataFrame(columns).with_columns(placebo=placebo))
    return pl.concat(parts)


@dataclass(frozen=True, eq=False)
class Association:
    """Late breadth against early exposure, among users who were alike in the first half."""

    gap: Mean  # between the thirds with the highest and the lowest exposure
    level: float  # the mean late breadth
    users: int

    @classmethod
    def of(cls, users: pl.DataFrame) -> Self:
        """From the result of `measure_halves`."""
        true = users.drop("taste").filter(placebo=0).sort("user")
        if len(true) < VERDICT_USERS:
            return cls(UNKNOWN, np.nan, len(true))
        late, exposure, weight = (true[name].to_numpy() for name in ("late", "exposure", "weight"))

        def fit(placebo: int) -> tuple[Mean, Floats]:
            each = users.filter(placebo=placebo).sort("user")
            return partial_slope(each["late"].to_numpy(), each["exposure"].to_numpy(), _habits(each), weight)

        slopes, terms = zip(*map(fit, range(len(CONTRAST))), strict=True)
        value, error = CONTRAST @ [each.value for each in slopes], np.linalg.norm(CONTRAST @ np.array(terms))
        slope = Mean(float(value), float(error), slopes[0].freedom)
        if np.isnan(slope.value):
            slope = UNKNOWN
        order = np.argsort(exposure, kind="stable")
        low, high = (
            np.average(exposure[third], weights=weight[third]) for third in np.array_split(order, 3)[::2]
        )
        gap = Mean(slope.value * (high - low), slope.error * (high - low), slope.freedom)
        return cls(gap, float(np.average(late, weights=weight)), len(true))


def main_axes(space: ItemSpace) -> Floats:
    """Each row of a space on the axes along which its fold's most viewed items differ most."""
    size, parts = len(space.items), []
    popular = np.argsort(-space.reach, kind="stable")[:AXIS_ITEMS]
    for fold in range(space.folds):
        leading = space.sums(
            summing(popular, fold * size + popular, np.sqrt(space.reach[popular]), space.folds * size)
        )
        axes = np.linalg.svd(leading, full_matrices=False)[2][:TASTE_AXES]
        parts.append(space.units[fold * size : (fold + 1) * size] @ axes.T)
    return np.vstack(parts)


def partial_slope(
    outcome: Floats, exposure: Floats, adjusters: Floats, weight: Floats
) -> tuple[Mean, Floats]:
    """The weighted least-squares slope on exposure, its HC3 error, and each user's term of that."""
    root = np.sqrt(weight)
    (x, y), explained, rank = _residuals(np.stack([exposure, outcome]) * root, adjusters, root)
    freedom = len(outcome) - rank - 1
    if freedom < VERDICT_USERS or x.std() < ROUNDING:
        return UNKNOWN, np.zeros(len(outcome))
    influence = x / (x @ x)
    slope = influence @ y
    leverage = explained + influence * x
    errors = (y - slope * x) / (1 - leverage).clip(ROUNDING**0.5)
    return Mean(float(slope), float(np.linalg.norm(influence * errors)), freedom), influence * errors


def _residuals(values: Floats, adjusters: Floats, root: Floats) -> tuple[Floats, Floats, int]:
    """What the adjusters leave of each row of `values`, each user's leverage, and the adjusters' rank."""
    design = np.column_stack([np.ones(len(root)), adjusters]) * root[:, None]
    _, strengths, axes = np.linalg.svd(np.linalg.qr(design, mode="r"), full_matrices=False)
    kept = strengths > ROUNDING * strengths[0]
    basis = design @ (axes[kept].T / strengths[kept])
    return values - values @ basis @ basis.T, np.einsum("ij,ij->i", basis, basis), int(kept.sum())


def _habits(users: pl.DataFrame) -> Floats:
    """Each fold has axes of its own, so it gets its own terms for taste."""
    early, fold = users["early"].to_numpy(), users["fold"].to_numpy()
    taste = users["taste"].to_numpy()[:, : len(users) // AXIS_USERS]
    columns = [early, early**2, *np.log(users.select("views", "sittings").to_numpy()).T, fold]
    habits = np.zeros((len(users), len(columns) + (fold.max() + 1) * taste.shape[1]), np.float32)
    habits[:, : len(columns)] = np.column_stack(columns)
    for each, terms in enumerate(np.split(habits[:, len(columns) :], fold.max() + 1, axis=1)):
        terms[fold == each] = taste[fold == each]
    return habits
