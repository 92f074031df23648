"""Student's tests on users, which stay defined when every user shows the same change."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from mediadiet.arrays import Floats
from mediadiet.inference.intervals import Estimate

ROUNDING = 1e-10  # Means and spreads below this are zero but for rounding.
BAND_DRAWS = 20_000  # Gives the 99th percentile of a maximum to about 0.02.


@dataclass(frozen=True)
class Mean:
    """A mean, a difference of means or a slope, with what its test needs. NaN where users are too few."""

    value: float
    error: float
    freedom: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The mean of one value a user. For changes, its test is the paired t-test."""
        if len(values) < 2:
            return cls(float(values[0]) if len(values) else np.nan, np.nan, np.nan)
        return cls(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))), len(values) - 1)

    def minus(self, other: "Mean") -> "Mean":
        """The difference from an independent mean. Its test is Welch's."""
        variance = self.error**2 + other.error**2
        spread = self.error**4 / self.freedom + other.error**4 / other.freedom
        freedom = variance**2 / spread if spread else self.freedom + other.freedom
        return Mean(self.value - other.value, variance**0.5, freedom)

    @property
    def t(self) -> float:
        if self.error < ROUNDING:
            return 0.0 if abs(self.value) < ROUNDING else float(np.copysign(np.inf, self.value))
        return self.value / self.error

    @property
    def p(self) -> float:
        """Two-sided."""
        return float(2 * stdtr(self.freedom, -abs(self.t)))

    @property
    def d(self) -> float:
        """For a mean from `of`, the paired effect size: the mean over the standard deviation."""
        return float(self.t / (self.freedom + 1) ** 0.5)

    @property
    def interval(self) -> Estimate:
        return Estimate.from_error(self.value, self.error, self.freedom)


UNKNOWN = Mean(np.nan, np.nan, np.nan)


def critical_t(level: float, freedom: float) -> float:
    """The t that a single two-sided test of this level must exceed."""
    return float(stdtrit(freedom, 1 - level / 2)) if freedom > 0 else np.nan


def simultaneous_t(values: Floats, level: float, rng: np.random.Generator) -> float:
    """The t that any column's mean exceeds with chance `level` when none has changed; a row is a user.

    It comes from the largest of normal variables that are correlated as the columns are.
    """
    varied = values[:, values.std(axis=0) > ROUNDING] if len(values) else values
    if len(varied) < 2 or varied.shape[1] < 2:
        return critical_t(level, len(values) - 1)
    draws = rng.multivariate_normal(
        np.zeros(varied.shape[1]), np.corrcoef(varied.T), BAND_DRAWS, check_valid="ignore", method="eigh"
    )
    largest = np.quantile(np.abs(draws).max(axis=1), 1 - level)
    return critical_t(min(2 * ndtr(-largest), level), len(values) - 1)
