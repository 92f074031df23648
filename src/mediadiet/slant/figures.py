"""Figures of everyone and of each group, with intervals that include the doubt about learned scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Ints, sum_by
from mediadiet.execution import stream
from mediadiet.inference.halves import HALVES_A_SHUFFLE, half_samples, spread
from mediadiet.inference.intervals import Estimate, t_quantile
from mediadiet.inference.jackknife import ratio
from mediadiet.inference.student import ROUNDING, Mean, effective_size, holm
from mediadiet.settings.base import MIN_NAMED_REACH, SIGNIFICANCE
from mediadiet.slant.diets import (
    DietSlants,
    cross_cutting_exposure,
    distribution,
    ideological_segregation,
    in_echo_chamber,
    overlap_coefficient,
    true_variance,
)
from mediadiet.slant.people import UserGroups, freedom

POINTS = 64  # Of a density in a table.
SIDES = ("left", "right", "either")
AMONG = ("everyone", "users")  # The denominators of a share in an echo chamber.


def echo(share: float, side: str, among: str = "everyone") -> str:
    """The name of a share in an echo chamber among the measures."""
    return f"echo {share:g} {side} {among}"


@dataclass(frozen=True, eq=False)
class Panel:
    """People with their diets."""

    diets: DietSlants
    weight: Floats
    groups: UserGroups
    position: Floats | None  # less the centre, and rising with slant
    echo_shares: tuple[float, ...]

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Each person's value of each measure that is a mean over people; NaN leaves them out."""
        diets, scored = self.diets, self.diets.scored > 0
        values = {
            "slant": diets.slant,
            "extremity": diets.extremity,
            "left": diets.left,
            "right": diets.right,
            "cross_cutting": cross_cutting_exposure(diets.left, diets.right, self.position),
            "scored": scored.astype(np.float32),
        }
        for share in self.echo_shares:
            left, right = in_echo_chamber(diets.left, diets.right, share)
            for side, inside in zip(SIDES, (left, right, left | right), strict=True):
                values[echo(share, side)] = inside.astype(np.float16)
                values[echo(share, side, "users")] = np.where(scored, inside, np.nan).astype(np.float16)
        return values

    @property
    def measured(self) -> Bools:
        """Who has a weight, and used an outlet with a score."""
        return self.weight * self.diets.scored > 0

    def reversed(self) -> Self:
        """With people's positions turned round."""
        return self if self.position is None else replace(self, position=-self.position)

    def weighted(self, weight: Floats) -> Self:
        """The same people and values under other weights."""
        panel = replace(self, weight=weight)
        panel.__dict__["values"] = self.values
        return panel

    def means(self, weight: Floats) -> Floats:
        """Rows: each of `values`, then the true variance. Columns: each group, then everyone."""
        size, member = len(self.groups) + 1, self.groups.member

        def totals(values: Floats) -> Floats:
            summed = sum_by(member, values, size)
            return np.append(summed[:-1], summed.sum())

        rows = []
        for values in self.values.values():
            known = values == values
            rows.append(ratio(totals(weight * np.where(known, values, 0)), totals(weight * known)))
        pairs = self.diets.pair_mean, self.diets.pair_product, weight
        variance = true_variance(*pairs, member, size)
        variance[-1] = true_variance(*pairs, np.zeros_like(member), 1)[0]
        return np.array([*rows, variance])

    def overlaps(self, weight: Floats, member: Ints, groups: list[int], ends: tuple[float, float]) -> Floats:
        """For each pair of these groups."""
        shapes = [distribution(self.diets.slant, weight * (member == group), *ends) for group in groups]
        return np.array([overlap_coefficient(*pair) for pair in combinations(shapes, 2)])

    def covariance(self, weight: Floats) -> float:
        """Of people's own positions with their diets' slant."""
        if self.position is None:
            return np.nan
        known = np.isfinite(self.position + self.diets.slant) & (weight > 0)
        if known.sum() < 2:
            return np.nan
        position, share = self.position[known], weight[known] / weight[known].sum()
        return float((share * (position - share @ position)) @ self.diets.slant[known])


@dataclass(frozen=True)
class GroupGap:
    """One measure in the second group less the first."""

    groups: tuple[str, str]
    measure: str
    difference: Estimate
    p: float  # adjusted for all pairs and measures

    @property
    def verdict(self) -> str:
        if not self.p < SIGNIFICANCE:
            return "no evidence"
        return "higher" if self.difference.estimate > 0 else "lower"


@dataclass(frozen=True)
class Overlap:
    """Of two groups' distributions of diet slant."""

    groups: tuple[str, str]
    overlap: Estimate
    chance: float  # with the groups shuffled among their people


@dataclass(frozen=True, eq=False)
class PanelMeans:
    """The means of a panel, and the same in random halves of its people."""

    panel: Panel
    compared: list[int]  # groups
    ends: tuple[float, float]  # the least and greatest slant
    means: Floats
    mean_halves: Floats
    overlaps: list[Overlap]
    covariance: Mean

    @classmethod
    def of(
        cls, panel: Panel, measure_half: Callable[[Floats], Panel], weight: Floats, halves: int, seed: int
    ) -> Self:
        """`measure_half` gives the diets afresh for a half of `weight`, that of the sample's people."""
        active = panel.weight * panel.measured
        slant, compared = panel.diets.slant[active > 0], panel.groups.compared(active)
        ends, means = (float(slant.min()), float(slant.max())), panel.means(panel.weight)

        def figures(half: Floats) -> Floats:
            some = measure_half(half)
            overlaps = some.overlaps(some.weight, some.groups.member, compared, ends)
            return np.concatenate([some.means(some.weight).ravel(), overlaps, [some.covariance(some.weight)]])

        replicates = half_samples(figures, weight, halves, seed, "Measuring slant")
        *errors, covariance_error = spread(replicates[:, means.size :])
        rng, member = stream(seed, "shuffled groups"), panel.groups.member
        shuffled = (panel.groups.shuffled(active, rng) for _ in range(halves // HALVES_A_SHUFFLE))
        chance = np.mean([panel.overlaps(active, dealt, compared, ends) for dealt in shuffled], axis=0)
        overlaps, found = [], panel.overlaps(active, member, compared, ends)
        for (a, b), value, error, level in zip(combinations(compared, 2), found, errors, chance, strict=True):
            degrees = np.min([freedom(active[member == group], halves) for group in (a, b)])
            raw = Estimate.from_error(value, error, degrees)
            # The truth may lie above the estimate by as much as chance takes from an overlap.
            interval = Estimate(raw.estimate, *np.clip([raw.low, raw.high + 1 - level], 0, 1).tolist())
            overlaps.append(Overlap((panel.groups.names[a], panel.groups.names[b]), interval, float(level)))
        covariance = Mean(panel.covariance(panel.weight), covariance_error, freedom(active, halves))
        mean_halves = replicates[:, : means.size].reshape(halves, *means.shape)
        return cls(panel, compared, ends, means, mean_halves, overlaps, covariance)

    @cached_property
    def outer(self) -> tuple[int, int] | None:
        """The two groups furthest apart in slant, the lower first. Gaps beyond chance take precedence."""
        gaps = [each for each in self.differences if each.measure == "slant"]
        if not gaps:
            return None
        gap = max(gaps, key=lambda each: (each.p < SIGNIFICANCE, abs(each.difference.estimate)))
        first, second = map(self.panel.groups.names.index, gap.groups)
        return (first, second) if gap.difference.estimate >= 0 else (second, first)

    def densities(self) -> pl.DataFrame:
        """Of diet slant in each compared group, or else of everyone, where no one person can be made out."""
        panel, (low, high) = self.panel, self.ends
        weight, step = panel.weight * panel.measured, (high - low) / POINTS
        members: dict[str | None, Floats] = {None: weight}
        if self.outer:
            members = {panel.groups.names[at]: weight * (panel.groups.member == at) for at in self.compared}
        rows = [
            (name, low + step * (point + 0.5), share / step)
            for name, own in members.items()
            if step and np.count_nonzero(own) >= MIN_NAMED_REACH
            for point, share in enumerate(
                distribution(panel.diets.slant, own, low, high).reshape(POINTS, -1).sum(axis=1)
            )
        ]
        return pl.DataFrame(
            rows, {"group": pl.String, "slant": pl.Float64, "density": pl.Float64}, orient="row"
        )

    def outer_gap(self) -> tuple[GroupGap, Overlap]:
        """The difference in slant of the `outer` groups, and their overlap."""
        pair = tuple(self.panel.groups.names[group] for group in sorted(self.outer or ()))
        gap = next(each for each in self.differences if each.groups == pair and each.measure == "slant")
        return gap, next(each for each in self.overlaps if each.groups == pair)

    def estimate(self, measure: str, group: int = -1) -> Estimate:
        """A measure in a group, or for everyone: one of `Panel.values`, or "segregation"."""
        row, size = self._row(measure), self._sizes(measure)[group]
        value, error = self.means[row, group] if size else np.nan, self._errors[row, group]
        degrees = min(size, len(self.mean_halves)) - 1 if size > 1 else np.nan
        if measure == "scored" or measure.startswith("echo"):
            return _share_interval(value, error, size, degrees)
        raw = Estimate.from_error(value, error, degrees)
        ends = np.array([raw.estimate, raw.low, raw.high])
        if measure == "segregation":
            ends = ideological_segregation(ends)
        elif measure != "slant":
            ends = ends.clip(0, None if measure == "extremity" else 1)
        return Estimate(*ends.tolist())

    @cached_property
    def differences(self) -> list[GroupGap]:
        """For each pair of compared groups.

        Cross-cutting exposure by people's own positions is not tested: where the outlets lean one way, it
        differs between sides that choose alike. The shares of left and right carry that comparison.
        """
        share = self.panel.echo_shares[0]
        measures = {name: name for name in ("slant", "extremity", "left", "right")}
        measures |= {f"echo_{side}": echo(share, side) for side in SIDES[:2]}
        measures |= {"cross_cutting": "cross_cutting"} if self.panel.position is None else {}
        cases = [(pair, name) for pair in combinations(self.compared, 2) for name in measures]
        tests = [self._difference(measures[name], *pair) for pair, name in cases]
        adjusted, names = holm(np.array([test.p for test in tests])), self.panel.groups.names
        return [
            GroupGap((names[a], names[b]), name, test.interval, float(p))
            for ((a, b), name), test, p in zip(cases, tests, adjusted, strict=True)
        ]

    def _difference(self, measure: str, first: int, second: int) -> Mean:
        row, sizes = self._row(measure), self._sizes(measure)[[first, second]]
        difference = self.means[row, second] - self.means[row, first]
        if sizes.min() <= 1:
            return Mean(difference, np.nan, np.nan)
        halved = float(spread(self.mean_halves[:, row, second] - self.mean_halves[:, row, first], difference))
        # A small group that happens to be all alike shows no spread, so the pooled one is a floor.
        values, member = self.panel.values[measure].astype(float), self.panel.groups.member
        residual = np.square(values - self.means[row, member])
        weight = self.panel.weight * np.isfinite(residual) * np.isin(member, (first, second))
        pooled = np.sqrt(np.average(np.nan_to_num(residual), weights=weight) * (1 / sizes).sum())
        degrees = min(sizes.min(), len(self.mean_halves)) - 1
        return Mean(difference, max(halved, pooled), degrees)

    def _row(self, measure: str) -> int:
        return -1 if measure == "segregation" else list(self.panel.values).index(measure)

    def _sizes(self, measure: str) -> Floats:
        """Kish's size of each group, and last of everyone, among the people who have this measure.

        A group with fewer than five of them has 0, and no estimate.
        """
        if measure not in self._known_sizes:
            values = self.panel.values.get(measure, self.panel.diets.pair_mean)
            weight, groups = self.panel.weight * np.isfinite(values), self.panel.groups
            sizes = np.nan_to_num(ratio(groups.totals(weight) ** 2, groups.totals(weight**2)))
            sizes *= groups.totals(np.sign(weight)) >= MIN_NAMED_REACH
            self._known_sizes[measure] = np.append(sizes, effective_size(weight) if weight.any() else 0)
        return self._known_sizes[measure]

    @cached_property
    def _known_sizes(self) -> dict[str, Floats]:
        return {}

    @cached_property
    def _errors(self) -> Floats:
        return spread(self.mean_halves, self.means)


def _share_interval(share: float, error: float, size: float, degrees: float) -> Estimate:
    """Wilson's interval for the number of people that would give this error. It has width at 0 and 1 too."""
    if not degrees > 0:
        return Estimate(float(share), np.nan, np.nan)
    variance = share * (1 - share)
    size = min(size, variance / error**2) if min(error, variance) > ROUNDING else size
    pull = t_quantile(degrees) ** 2 / size
    centre, margin = share + pull / 2, np.sqrt(pull * max(variance, 0) + pull**2 / 4)
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return Estimate(float(share), float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))
