"""Does content that spans several tastes widen the diets of those who meet it?"""

import numpy as np
import polars as pl

from mediadiet.arrays import positions
from mediadiet.diversity.ambiguity.aftermath import steps_after_items
from mediadiet.diversity.ambiguity.exposure import Association, main_axes, measure_halves
from mediadiet.diversity.ambiguity.published import Groups, Memberships, highest_met
from mediadiet.diversity.ambiguity.result import Ambiguity
from mediadiet.diversity.ambiguity.score import AmbiguityScores
from mediadiet.diversity.published.study import Study
from mediadiet.diversity.published.tables import binned
from mediadiet.diversity.result import Change
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import progress, serial_algebra, side_by_side
from mediadiet.settings.base import MIN_NAMED_REACH, SIGNIFICANCE, RunSettings, accepts
from mediadiet.settings.diversity import PRESETS, AmbiguitySettings

MIN_USERS = 4  # Welch's test needs two in each group.
LISTED_ITEMS = 20
SPANNED_SHARE = 0.1  # An item is said to span the clusters that hold this much of it,
SPANNED_CLUSTERS = 4  # up to this many.


@accepts(AmbiguitySettings)
@serial_algebra()
def measure_ambiguity(
    change: Change,
    *,
    # Settings. scripts/sync_settings.py writes these from settings/.
    fuzziness: float | None = None,
    group_size: int | None = None,
) -> Ambiguity:
    """Score each item's ambiguity, and compare the users who met ambiguous items with those who did not.

    Parameters:
        change: From `measure_change`, whose log, vectors, clusters and preset are used.
        fuzziness: Exponent of fuzzy c-means; by default 1.15, or less if that would merge centres.
        group_size: Users in the high and in the low ambiguity group; by default a third each.
    """
    options = dict(locals())
    if not isinstance(change, Change):
        raise InputError("measure_ambiguity takes the result of measure_change, not a log.")
    given = {name: value for name, value in options.items() if value is not None}
    settings = AmbiguitySettings.pick(PRESETS.get(change.settings.preset, {}) | given)
    study, sample, yardstick = change.study, change.sample, change.breadth.yardstick
    if study is None or len(study.per_user) < MIN_USERS:
        raise TooLittleData(
            f"Comparing users by ambiguity takes {MIN_USERS} with two blocks, and there are "
            f"{len(study.per_user) if study else 0}. Use a longer log, or lower --block-size."
        )
    views, survey = change.breadth.histories(sample), yardstick.weights(sample)
    learned = change.vectors is not None and change.vectors.reach is not None

    def tested(scores: AmbiguityScores) -> tuple[AmbiguityScores, Association]:
        return scores, Association.of(
            measure_halves(views, scores, main_axes(yardstick.space), survey, sample)
        )

    with progress("Finding ambiguous items"):
        listed, of_audiences = side_by_side(
            lambda: (
                Memberships.of(study.design.clusters, settings.fuzziness),
                steps_after_items(views, survey),
            ),
            lambda: tested(AmbiguityScores.of_audiences(sample, change.settings.seed)) if learned else None,
            RunSettings(jobs=1) if change.reopen else change.settings,  # On a large log, memory matters more.
        )
        memberships, steps = listed
        entropies = memberships.entropies()
        if memberships.fuzzy is None and not entropies.any():
            raise TooLittleData(
                "No item is in several categories, so none is ambiguous. Separate several with |."
            )
        paper = AmbiguityScores.given(study.design.clusters.items, entropies)
    with progress("Comparing users by ambiguity"):
        scores, association = of_audiences or tested(paper)
        if change.reopen is None:
            met = [highest_met(study.design, entropies, sample)]
        else:
            with change.reopen() as shards:
                met = shards.map(highest_met, study.design, entropies, label="Measuring exposure")
        groups = Groups.of(study, pl.concat(met), settings.group_size)
    ids = study.tables["items"]["item"]
    items = study.tables["items"].with_columns(
        ambiguity=scores.of_items(ids), paper_ambiguity=paper.of_items(ids)
    )
    ambiguity = items["ambiguity"].to_numpy()
    frames = {
        "items": items,
        "ambiguity_distribution": binned(ambiguity, 0, ambiguity.max(), "items"),
        "ambiguous_items": _most_ambiguous(items, scores, memberships, study),
        "ambiguity_groups": groups.table,
        "widening_items": _most_widening(steps, items),
    }
    weighted = change.settings.survey_weight is not None
    return Ambiguity(frames, groups, association, scores.replication, memberships.fuzzy, weighted, settings)


def _most_ambiguous(
    items: pl.DataFrame, scores: AmbiguityScores, memberships: Memberships, study: Study
) -> pl.DataFrame:
    top = items.filter(pl.col("reach") >= MIN_NAMED_REACH, pl.col("ambiguity") > 0)
    top = top.sort("ambiguity", "reach", descending=True, maintain_order=True).head(LISTED_ITEMS)
    if scores.favourites is not None:
        favourites = scores.favourites[positions(top["item"], scores.items)]
        titles = scores.items.replace(items["item"], items["title"])
        spans = [
            f"viewers of {titles[main]}; viewers of {titles[second]}" for main, second in favourites.tolist()
        ]
    else:
        names, spans = study.tables["clusters"]["name"].gather(study.cluster_numbers - 1).to_list(), []
        for shares in memberships.shares(positions(top["item"], scores.items)):
            main = np.argsort(-shares, kind="stable")[
                : np.clip((shares >= SPANNED_SHARE).sum(), 2, SPANNED_CLUSTERS)
            ]
            spans.append("; ".join(f"{names[cluster]} ({shares[cluster]:.0%})" for cluster in main))
    return top.with_columns(spans=pl.Series(spans, dtype=pl.String))


def _most_widening(after: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Those beyond chance first, then by the low end of the interval, so that luck does not lead."""
    after = after.filter(pl.col("change") > 0).join(
        items.select("item", "title"), "item", maintain_order="left"
    )
    top = after.sort(pl.col("p") < SIGNIFICANCE, "change_low", descending=True, maintain_order=True).head(
        LISTED_ITEMS
    )
    return top.select("item", "title", "users", "change", "change_low", "change_high", "p")
