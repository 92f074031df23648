"""The slant of people's diets, and the measures that are built on it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mediadiet.arrays import Bools, Floats, Ints, sum_by
from mediadiet.inference.jackknife import ratio
from mediadiet.inference.student import ROUNDING, effective_size
from mediadiet.slant.usage import Usage

GRID = 256  # Points at which a density is given.


def diet_slant(score: Floats, amount: Floats, label: Ints, labels: int) -> Floats:
    """The mean score for each label, such as a person or a person's month (Guess 2021):

        slant = Σ_e p_e x_e,

    where p_e is the share of the label's use that row e makes up, and x_e its outlet's score.
    Rows without a score, or with the label -1, are left out.

    >>> score, amount = np.array([-1, 0.5, np.nan, 1]), np.array([1.0, 3, 9, 9])
    >>> diet_slant(score, amount, np.array([0, 0, 0, -1]), 2).tolist()
    [0.125, nan]
    """
    amount, label = np.where(np.isnan(score) | (label < 0), 0, amount), label.clip(0)
    return ratio(sum_by(label, amount * np.nan_to_num(score), labels), sum_by(label, amount, labels))


def diet_extremity(score: Floats, amount: Floats, label: Ints, labels: int, centre: float) -> Floats:
    """The mean distance of the scores from the centre. Unlike |slant|, few visits do not raise it.

        extremity = Σ_e p_e |x_e - centre|,    with p and x as in `diet_slant`.

    >>> diet_extremity(np.array([-1, 0.5]), np.array([1.0, 3]), np.zeros(2, int), 1, centre=0).tolist()
    [0.625]
    """
    return diet_slant(np.abs(score - centre), amount, label, labels)


@dataclass(frozen=True, eq=False)
class DietSlants:
    """Figures for each person; NaN for one without scored use."""

    total: Floats  # all use, in the unit
    scored: Floats  # that of outlets with a score
    draws: Floats  # with a score
    slant: Floats
    extremity: Floats
    left: Floats
    right: Floats
    # Over pairs of different draws, so NaN with only one: the mean score, and the mean product of the two.
    pair_mean: Floats
    pair_product: Floats

    @classmethod
    def of(cls, usage: Usage, score: Floats, centre: float, neutral: float) -> Self:
        """`score` has a value for each entry of `usage`, or NaN."""
        people, draws = usage.shape[0], len(usage.repeats)
        amount, x = np.where(np.isnan(score), 0, usage.amount), np.nan_to_num(score - centre)

        def by_person(values: Floats) -> Floats:
            return sum_by(usage.user, values, people)

        def same_draw(values: Floats) -> Floats:
            return sum_by(usage.draw_user, values / usage.repeats, people)

        scored, summed = by_person(amount), by_person(amount * x)
        draw_amount, draw_sum = (sum_by(usage.draw, values, draws) for values in (amount, amount * x))
        occasions = sum_by(usage.draw_user, usage.repeats * (draw_amount > 0), people)
        pairs = np.where(occasions > 1, scored**2 - same_draw(draw_amount**2), 0)
        return cls(
            by_person(usage.amount),
            scored,
            occasions,
            ratio(summed, scored) + centre,
            ratio(by_person(amount * np.abs(x)), scored),
            ratio(by_person(amount * (x < -neutral - ROUNDING)), scored),
            ratio(by_person(amount * (x > neutral + ROUNDING)), scored),
            ratio(scored * summed - same_draw(draw_amount * draw_sum), pairs),
            ratio(summed**2 - same_draw(draw_sum**2), pairs),
        )

    @classmethod
    def joined(cls, parts: list[Self], order: Ints) -> Self:
        """The people of several shards, in this order."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts])[order] for f in fields(cls)))

    def padded(self, people: int) -> Self:
        """With further people who used nothing, to make this many."""
        if people == len(self.total):
            return self
        more, amounts = (0, people - len(self.total)), ("total", "scored", "draws")
        fills = {f.name: 0 if f.name in amounts else np.nan for f in fields(self)}
        return type(self)(
            *(np.pad(getattr(self, name), more, constant_values=x) for name, x in fills.items())
        )


def in_echo_chamber(left: Floats, right: Floats, threshold: float) -> tuple[Bools, Bools]:
    """Who is in an echo chamber on the left, and who in one on the right (Muise et al. 2022):

        L ≥ threshold,    R ≥ threshold.

    L and R are the shares of a person's scored use that go to each side's outlets. The rest is the centre's.

    >>> left, right = in_echo_chamber(np.array([0.75, 0.5, 0]), np.array([0.25, 0, 1]), 0.75)
    >>> left.tolist(), right.tolist()
    ([True, False, False], [False, False, True])
    """
    return left >= threshold - ROUNDING, right >= threshold - ROUNDING


def cross_cutting_exposure(left: Floats, right: Floats, own_side: Floats | None) -> Floats:
    """The share of a person's scored use that goes to the other side (Bakshy, Messing and Adamic 2015):

        R for someone of the left,    L for someone of the right,

    with L and R their shares on each side. `own_side` is negative for left and positive for right, and
    someone at 0 has no figure. Without it, one's own side is the one used more, which gives min(L, R).

    >>> left, right = np.array([0.6, 0.6]), np.array([0.1, 0.1])
    >>> cross_cutting_exposure(left, right, np.array([-1, 1])).tolist()
    [0.1, 0.6]
    >>> cross_cutting_exposure(left, right, None).tolist()
    [0.1, 0.1]
    """
    if own_side is None:
        return np.minimum(left, right)
    return np.select([own_side < 0, own_side > 0], [right, left], np.nan)


def ideological_segregation(variance: Floats) -> Floats:
    """The root-mean-square distance between two random people's slants (Flaxman, Goel and Rao 2016):

        sqrt(E[(s_u - s_v)²]) = sqrt(2 Var(s)),

    with s a person's true slant. Its variance comes from `true_variance`; an estimate below 0 counts as 0.

    >>> ideological_segregation(np.array([0.125, -0.01])).tolist()
    [0.5, 0.0]
    """
    distance: Floats = np.sqrt(2 * variance.clip(min=0))
    return distance


def true_variance(
    pair_mean: Floats, pair_product: Floats, weight: Floats, group: Ints, groups: int
) -> Floats:
    """The variance of each group's true slants.

    It is the mean product of two scores from different draws of one person, less that of two people.
    Neither holds sampling noise, however few the draws.

    >>> mean, product = np.array([-1.0, 0, 1]), np.array([1.0, -1, 1])  # Of (-1, -1), (-1, 1) and (1, 1).
    >>> true_variance(mean, product, np.ones(3), np.zeros(3, int), 1).round(3).tolist()
    [0.667]
    """
    weight = np.where(np.isnan(pair_mean), 0, weight)
    weighted = weight * np.nan_to_num(pair_mean)
    mass, mass_squared, first, first_squared, second = (
        sum_by(group, values, groups)
        for values in (weight, weight**2, weighted, weighted**2, weight * np.nan_to_num(pair_product))
    )
    return ratio(second, mass) - ratio(first**2 - first_squared, mass**2 - mass_squared)


def distribution(slant: Floats, weight: Floats, low: float, high: float) -> Floats:
    """The share of people at each of `GRID` steps from `low` to `high`, smoothed by Silverman's rule."""
    known = np.isfinite(slant) & (weight > 0)
    if not known.any():
        return np.full(GRID, np.nan)
    step = ((slant[known] - low) / max(high - low, ROUNDING) * GRID).clip(0, GRID - 1)
    share = weight[known] / weight[known].sum()
    deviation = np.sqrt(share @ (step - share @ step) ** 2)
    width = max(0.9 * deviation * effective_size(share) ** -0.2, 0.5)
    return np.asarray(gaussian_filter1d(sum_by(step.astype(int), share, GRID), width, mode="reflect"))


def overlap_coefficient(first: Floats, second: Floats) -> float:
    """The share that two distributions have in common: 1 if they are the same, 0 if they never meet.

        overlap = Σ_x min(f(x), g(x)),

    for two groups' shares of people f and g at each step of slant (Guess 2021).

    >>> overlap_coefficient(np.array([0.5, 0.5, 0]), np.array([0, 0.25, 0.75]))
    0.25
    """
    return float(np.minimum(first, second).sum())
