"""The result of measuring how diversity changes."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from mediadiet.arrays import Ints
from mediadiet.diversity.findings import describe_change
from mediadiet.diversity.histories import Histories
from mediadiet.diversity.spaces import Space
from mediadiet.diversity.verdict import Evidence
from mediadiet.embedding.vectors import Vectors
from mediadiet.results import Result, counted, plain
from mediadiet.settings.diversity import DiversitySettings
from mediadiet.settings.embedding import EmbeddingSettings

DOMINANT_SHARE = 0.6  # With this much of the views in one cluster, most blocks have hardly any entropy.
COVERED_SHARE = 0.9  # Below this share of views, the items that cannot be measured are worth a warning.
WIDE_WINDOW = 0.1  # of the log's span; a redraw from so far away is not from "about the same time"


@dataclass(frozen=True, eq=False, repr=False)
class Change(Result):
    """How the diversity of users' diets changes from their start block to their end block.

    `change` is always the paper's figure. `held_out` is the same change under vectors trained on other users,
    and is the sum of `supply`, which the offer explains, and `own`. Columns `x_low` and `x_high` are the 95%
    interval of `x`. `measure` is `apd` or `cde`, and `direction` is `narrowing`, `widening` or `none`.

    `table` and `per_user`: user, then for each measure its start, end, supply and own; with `by`, group.

    `tables`:
    - `attrition`: rule, removed, users (those left).
    - `changes`: measure, start, end, change, t, p, d, held_out, supply, supply_d, own, own_p, own_d,
      own_matched (among items of like reach), direction.
    - `distributions`: measure, block (`start` or `end`), low, high, users.
    - `scales`: clusters, change, p, supply, own, direction. Here the band around `own` is simultaneous.
    - `trajectories`: measure, block (from 1), users, diversity, offer (the redrawn blocks' diversity), own
      (how the gap between the two has changed since these users' first block).
    - `clusters`: cluster (from 1, by share), name, items, share (of views), titles (the leading ones).
    - `items`: item, title, reach, cluster (with several categories, the first by name).
    - `groups`, with `by`: measure, group, users, start, end, change, own, reference (the first group),
      difference and p (in change), own_difference and own_p.
    """

    per_user: pl.DataFrame
    frames: dict[str, pl.DataFrame]
    evidence: Evidence
    histories: Histories
    space: Space
    cluster_numbers: Ints  # what the tables call each of the space's clusters
    vectors: Vectors | None  # learned or given; None with categories
    embedding: EmbeddingSettings | None  # None unless the vectors were learned here
    settings: DiversitySettings

    @property
    def verdict(self) -> str:
        return self.evidence.verdict

    @property
    def table(self) -> pl.DataFrame:
        return self.per_user

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return dict(self.frames)

    @property
    def summary(self) -> dict[str, Any]:
        evidence, spans = self.evidence, self.evidence.split.spans
        summary = {
            "users": len(self.per_user),
            "verdict": self.verdict,
            "near_cutoff": evidence.near_cutoff,
            **{row.pop("measure"): row for row in self.frames["changes"].to_dicts()},
            "convergence": {
                "measurable": evidence.convergence.measurable,
                "lasting_share": evidence.convergence.lasting_share,
                "ratio": evidence.convergence.ratio.summary if evidence.convergence.measurable else None,
            },
            "needed_effect": {"narrowing": evidence.needed_effect(-1), "widening": evidence.needed_effect(1)},
            "held_out_users": len(evidence.split.user),
            "redraw_seconds": spans.mean() if len(spans) else None,
            "basis": "categories"
            if self.vectors is None
            else "learned vectors"
            if self.embedding
            else "given vectors",
            "items": len(self.frames["items"]),
            "covered_share": self._covered_share,
            "clusters": len(self.frames["clusters"]),
            "skipped_items": self.histories.skipped,
            "groups": self.frames["groups"].to_dicts() if "groups" in self.frames else None,
        }
        return dict(plain(summary))

    @property
    def findings(self) -> list[str]:
        return describe_change(self.evidence, self.frames, len(self.per_user))

    @property
    def warnings(self) -> list[str]:
        convergence, largest = self.evidence.convergence, self.frames["clusters"]["share"][0]
        time, window = self.histories.views.time, self.evidence.split.spans.max(initial=0)
        warnings = {
            f"Items on offer both early and late hold only {convergence.lasting_share:.0%} of the views, so a "
            "change of offer cannot be told from a shift that all users share.": convergence.turned_over,
            f"One cluster holds {largest:.0%} of the views, so CDE sees little of users' diets.": (
                largest > DOMINANT_SHARE
            ),
            f"Only {self._covered_share:.0%} of the views are of items with a vector or category; the rest are "
            "left out.": self._covered_share < COVERED_SHARE,
            f"The log is sparse: the offer is judged from windows of about {counted(window / 86_400, 'day')}, "
            "and faster changes in it go unseen.": window
            > max(WIDE_WINDOW * (time.max() - time.min()) / 1e6, 86_400),
            "The vectors are used as given. If they were learned from this log they have seen the users that "
            "they measure; leave out --vectors to have each user measured with vectors trained on others.": (
                self.vectors is not None and self.embedding is None
            ),
        }
        return [text for text, applies in warnings.items() if applies]

    @property
    def _covered_share(self) -> float:
        views = self.histories.log.visits.sum(axis=0)
        return float(views[self.space.known].sum() / views.sum())
