"""Everything that needs people to be held out or resampled: the test, selectivity, stability and trend."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.detector import Detector
from mediadiet.communities.evidence import MIN_TEST_USERS, Evidence
from mediadiet.communities.panel import MAX_ENTRIES, Panel
from mediadiet.communities.selectivity import BATCHES, Selectivity
from mediadiet.communities.stability import FOLDS, HALVES, find_again, stability
from mediadiet.communities.trend import Trend
from mediadiet.errors import TooLittleData
from mediadiet.execution import progress, stream
from mediadiet.inference.folds import assign_folds
from mediadiet.network.network import Network
from mediadiet.results import counted
from mediadiet.settings.communities import PERIOD_LENGTHS, CommunitySettings


@dataclass(frozen=True, eq=False)
class Assessment:
    """What people say about a partition that they had no part in finding."""

    users: int  # who gave the evidence
    sampled: bool
    repeats: bool  # whether anyone visited an outlet twice
    evidence: Evidence
    selectivity: Selectivity
    label_selectivity: Selectivity | None
    stability: Floats  # of each outlet
    trend: Trend | None

    @classmethod
    def of(
        cls,
        network: Network,
        detector: Detector,
        labels: Ints,
        groups: Ints | None,
        settings: CommunitySettings,
        halves: int = HALVES,
    ) -> Self:
        """Assess `labels`, and measure the known `groups`. TooLittleData says why that cannot be done."""
        audience = network.audience
        if audience is None:
            raise TooLittleData("An overlap table has no people to hold out; the test needs a log of visits.")
        everyone = Panel.of(audience)
        panel = everyone.at_most(MAX_ENTRIES, stream(settings.seed, "evidence"))
        _require_users(panel)
        batch = assign_folds(len(panel), BATCHES, settings.seed, "communities")
        found, resampled = find_again(panel, batch % FOLDS, halves, detector, settings)
        rows = None if audience.log.time is None else panel.rows(audience)
        evidence = Evidence.of(panel, rows, batch % FOLDS, found, settings)

        with progress("Measuring selectivity"):
            trend = None
            if rows is not None and settings.every:
                day = audience.log.local_times(rows["time"].to_numpy()).dt.date()
                rows = rows.with_columns(period=day.dt.truncate(PERIOD_LENGTHS[settings.every]))
                trend = Trend.of(
                    panel, rows, batch, found, settings.seed, camps=evidence.verdict == "structure"
                )
            return cls(
                users=len(panel),
                sampled=len(panel) < len(everyone),
                repeats=bool(panel.counts.data.max() > 1),
                evidence=evidence,
                selectivity=Selectivity.cross_fitted(panel, batch, found, labels, settings.seed),
                label_selectivity=None
                if groups is None
                else Selectivity.of_groups(panel, batch, groups, settings.seed),
                stability=stability(labels, resampled),
                trend=trend,
            )


def _require_users(panel: Panel) -> None:
    users = np.count_nonzero(panel.degree > 1)
    if users < MIN_TEST_USERS:
        raise TooLittleData(
            f"The test needs {MIN_TEST_USERS} people who visit two outlets or more, and this log has "
            f"{users:,} among its {counted(len(panel), 'person', 'people')}."
        )
