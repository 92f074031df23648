"""The user's own groups of outlets, from a column of the items table."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from mediadiet.arrays import Ints
from mediadiet.communities.audiences import Audiences
from mediadiet.communities.known import score_known
from mediadiet.communities.scores import Scores
from mediadiet.network.network import Network


@dataclass(frozen=True, eq=False)
class KnownGroups:
    """Labelled outlets, and how well the communities agree with them."""

    label: pl.Series  # of each outlet; null for none
    names: pl.Series  # of the groups, sorted
    audiences: Audiences
    scores: Scores

    @classmethod
    def of(cls, network: Network, label: pl.Series, communities: Ints) -> Self:
        names = label.drop_nulls().unique().sort().rename("label")
        groups = (label.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
        return cls(label, names, Audiences.of(network, groups), score_known(label, communities))

    @property
    def summary(self) -> dict[str, Any]:
        return {"column": self.label.name, "count": len(self.names), "unlabelled": self.label.null_count()}
