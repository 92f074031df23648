"""All that needs people to be held out or resampled: the test, shape, selectivity, stability, trend."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.auto.candidates import MAX_COMMUNITIES
from mediadiet.communities.detection import HALVES, Detection
from mediadiet.communities.evidence.selectivity import Selectivity
from mediadiet.communities.evidence.shape import Separation, Shape
from mediadiet.communities.evidence.significance import Significance
from mediadiet.communities.evidence.trend import Trend
from mediadiet.communities.methods.partition import PATIENCE, MethodTooSlow, require_speed
from mediadiet.communities.visits import FOLDS, MIN_USERS, Visits, visitors
from mediadiet.execution import progress
from mediadiet.inference.periods import first_days
from mediadiet.network.network import Network
from mediadiet.settings.communities import CommunitySettings
from mediadiet.text import counted

MIN_OUTLETS = 4  # Two camps of two. The test compares different outlets, so it cannot see a camp of one.


@dataclass(frozen=True, eq=False)
class Assessment:
    """What people say about a partition that they had no part in finding."""

    users: int  # who gave the evidence
    sampled: bool
    paired_share: float  # of the people with a visit, those who have a pair; the others show nothing
    repeats: bool  # whether anyone visited an outlet twice
    significance: Significance
    separation: Separation | None  # only where there is structure
    selectivity: Selectivity
    label_selectivity: Selectivity | None
    stability: Floats  # of each outlet: the share of halves of the people that keep it in its community
    turnover: float | None
    trend: Trend | None

    @classmethod
    def of(
        cls,
        network: Network,
        visits: Visits,
        detection: Detection,
        labels: Ints,
        groups: Ints | None,
        settings: CommunitySettings,
    ) -> Self:
        """Assess `labels` and measure the known `groups`, where `obstacle` sees no reason not to."""
        assert network.audience is not None and detection.excess is not None
        again, sample = detection.resample(network, labels, settings, HALVES), detection.sample
        with progress("Testing the communities"):
            significance = Significance.of(sample.visits, again.tested)
            found = np.minimum(again.folds, MAX_COMMUNITIES)  # The smallest are pooled, to bound memory.
            separation = Separation.of(sample, found) if significance.structure else None

        with progress("Measuring selectivity"):
            thinned = len(sample.visits) < len(detection.excess.visits)
            measured = visits.of_users(sample.visits.sittings > 0) if thinned else visits
            selectivity, trend = Selectivity.of(measured, labels, again.folds), None
            if settings.every:
                timed = Visits.of(network.audience, first_days(network.audience.log, settings.every))
                trend = Trend.of(timed, found, selectivity, structure=significance.structure)
            return cls(
                users=int(np.count_nonzero(measured.sittings)),
                sampled=bool((measured.sittings[visitors(network.audience)] == 0).any()),
                paired_share=visits.distinct.paired_users / int(np.count_nonzero(visits.sittings)),
                repeats=bool(visits.distinct.count.max() > 1),
                significance=significance,
                separation=separation,
                selectivity=selectivity if significance.replicates else selectivity.as_nothing(),
                label_selectivity=None if groups is None else Selectivity.of_groups(measured, groups),
                stability=(again.halves == labels).mean(axis=0),
                turnover=detection.turnover(),
                trend=trend,
            )

    @property
    def shape(self) -> Shape | None:
        return None if self.separation is None else self.separation.shape


def obstacle(network: Network, visits: Visits | None, settings: CommunitySettings) -> str | None:
    """Why communities cannot be assessed, if they cannot."""
    if not settings.test:
        return "The test was turned off with --no-test."
    if visits is None:
        return "An overlap table does not say who visited what; the test needs a log of visits."
    if len(network.outlets) < MIN_OUTLETS:
        return (
            f"The test needs {MIN_OUTLETS} outlets or more, since keeping to a single outlet cannot be told "
            "from habit. To see whether known groups of people use different outlets, give --group."
        )
    if (paired := visits.distinct.paired_users) < MIN_USERS:
        users = int(np.count_nonzero(visits.weight))
        sampled = len(visits.weight) < (network.panel_size or 0)
        people = counted(users, "person is", "people are")
        lack = f"{people} too few" if users < MIN_USERS else "Too few people visit several outlets"
        return (
            f"{lack} to test for camps: the test needs {MIN_USERS} who visit two outlets or more, and "
            f"{'the sample (--sample-rows)' if sampled else 'this log'} has {paired:,}."
        )
    edges = int(np.count_nonzero(network.edges)) // 2
    try:
        require_speed(settings.detector, len(network.outlets), edges, PATIENCE / (FOLDS + HALVES))
    except MethodTooSlow as slow:
        return f"The test would run the method {FOLDS + HALVES} more times, and each time {slow}"
    return None
