"""What each shard gives towards the figures by period, and the figures from the sum of the shards.

A large log has a row for each of millions of users in each period. So the rows are kept once, by period, and
are put in the order of their values, which makes their sums the same for any number of shards.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, opens, sum_by
from mediadiet.diversity.published.tables import frame, with_interval
from mediadiet.diversity.sameness import sameness
from mediadiet.inference.student import ROUNDING, UNKNOWN, Mean

BEFORE_ANY = 1_000_000  # Days added to a period's first day, since a label must not be negative.
PERIOD = (pl.col("label") - BEFORE_ANY).cast(pl.Int32).cast(pl.Date).alias("period")


@dataclass(frozen=True, eq=False)
class Tally:
    """The figures of some users. A period's label is its first day, plus `BEFORE_ANY`."""

    users: pl.DataFrame  # user, weight, and the slope of their breadth by the day with its precision
    breadths: dict[int, pl.DataFrame]  # person (a row of `users`), breadth, error
    terms: dict[int, pl.DataFrame]  # of sameness
    views: pl.DataFrame  # label, and its views: all, measured and placed

    @classmethod
    def of(cls, breadths: pl.DataFrame, terms: pl.DataFrame, views: pl.DataFrame) -> Self:
        """From one shard's `breadth_by`, with each user's `weight`, and its `sameness_by`."""
        breadths = breadths.with_columns(person=pl.col("user").rle_id())
        own = breadths.select("label", "person", "breadth", "error")
        terms = terms.drop("user").cast({pl.Float64: pl.Float32})
        return cls(_slopes(breadths), _by_label(own), _by_label(terms), views)

    @classmethod
    def joined(cls, shards: Iterable[Self]) -> Self:
        """The tally of shards that share no user."""
        parts, people = [], 0
        for shard in shards:
            moved = {
                label: rows.with_columns(pl.col("person") + people) for label, rows in shard.breadths.items()
            }
            parts.append(replace(shard, breadths=moved))
            people += len(shard.users)
        return cls(
            pl.concat(part.users for part in parts),
            _merged([part.breadths for part in parts]),
            _merged([part.terms for part in parts]),
            pl.concat(part.views for part in parts).group_by("label").sum().sort("label"),
        )

    def trend(self) -> Mean:
        """The change from the first period to the last along a straight line, fitted within users."""
        days = max(self.breadths) - min(self.breadths)
        slope, weight, precision = (self.users[name].to_numpy() for name in ("slope", "weight", "precision"))
        return _mean(slope * days, weight * precision)

    def per_user(self) -> pl.DataFrame:
        """Each `user`'s breadth and its error in each `period`."""
        rows = pl.concat(rows.with_columns(label=label) for label, rows in self.breadths.items())
        user = self.users["user"].gather(rows["person"])
        return rows.select(user, PERIOD, "breadth", "error").sort("user", "period")

    def take_periods(self) -> pl.DataFrame:
        """The audience's figures in each period. The terms of sameness are let go once they have served."""
        alike = {label: _sameness(self.terms.pop(label)) for label in list(self.terms)}
        rows, before = [], np.full(len(self.users), np.nan)
        for row in self.views.to_dicts():
            label, breadth, change, count = row["label"], UNKNOWN, UNKNOWN, 0
            now = np.full(len(self.users), np.nan)
            if (users := self.breadths.get(label)) is not None:
                now[users["person"].to_numpy()], count = users["breadth"].to_numpy(), len(users)
                breadth, change = self._weighted(now), self._weighted(now - before)
            before = now
            rows.append(
                {"label": label, "users": count}
                | with_interval("breadth", breadth)
                | with_interval("change", change)
                | with_interval("sameness", alike.get(label, UNKNOWN))
                | {f"{name}_share": row[column] / row["views"] for name, column in _SHARES.items()}
            )
        return frame(rows).select(PERIOD, pl.exclude("label"))

    def _weighted(self, values: Floats) -> Mean:
        """The mean of the users' values, without those that are NaN."""
        known = ~np.isnan(values)
        return _mean(values[known], self.users["weight"].to_numpy()[known])


_SHARES = {"covered": "measured", "placed": "placed"}


def _slopes(breadths: pl.DataFrame) -> pl.DataFrame:
    user, day = breadths["person"].to_numpy(), breadths["label"].to_numpy()
    elapsed = day - (np.bincount(user, day) / np.bincount(user))[user]
    squares, products = (sum_by(user, elapsed * each) for each in (elapsed, breadths["breadth"].to_numpy()))
    users = breadths.select("user", "weight").filter(opens(user))
    return users.with_columns(slope=products / squares.clip(ROUNDING), precision=squares)


def _mean(values: Floats, weight: Floats) -> Mean:
    rows = pl.DataFrame({"value": values, "weight": weight}).sort(pl.all())
    return Mean.of(rows["value"].to_numpy(), rows["weight"].to_numpy())


def _sameness(terms: pl.DataFrame) -> Mean:
    return sameness(terms.sort(pl.all()).cast({pl.Float32: pl.Float64}))


def _by_label(rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
    return {
        label: part for (label,), part in rows.partition_by("label", as_dict=True, include_key=False).items()
    }


def _merged(shards: list[dict[int, pl.DataFrame]]) -> dict[int, pl.DataFrame]:
    labels = {label for shard in shards for label in shard}
    return {label: pl.concat(shard[label] for shard in shards if label in shard) for label in labels}
