"""The answer to question 1."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from mediadiet.arrays import Ints
from mediadiet.network.network import Network
from mediadiet.results import Result, counted
from mediadiet.settings.communities import CommunitySettings


@dataclass(frozen=True, eq=False, repr=False)
class Communities(Result):
    """Communities of outlets."""

    network: Network
    labels: Ints
    settings: CommunitySettings

    @property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"outlet": self.network.outlets, "community": self.labels + 1})

    @property
    def summary(self) -> dict[str, Any]:
        figures = {"method": self.settings.method, "outlets": len(self.labels), "verdict": "untested"}
        return {
            **figures,
            "count": int(self.labels.max()) + 1,
            "p": None,
            "selectivity": None,
            "scores": None,
        }

    @property
    def findings(self) -> list[str]:
        return [f"The outlets fall into {counted(self.summary['count'], 'community', 'communities')}."]
