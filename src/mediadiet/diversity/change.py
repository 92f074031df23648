"""Are users narrowing? The study of Kakiuchi et al. (2018), and the checks that a verdict needs."""

from typing import Any

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints
from mediadiet.data.log import Log
from mediadiet.data.reader import read_log
from mediadiet.diversity import tables
from mediadiet.diversity.convergence import measure_convergence
from mediadiet.diversity.crossfit import FOLDS, split_folds, train_folds
from mediadiet.diversity.groups import compare_groups, read_groups
from mediadiet.diversity.histories import Histories, select_histories
from mediadiet.diversity.offer import Split, split_change
from mediadiet.diversity.result import Change
from mediadiet.diversity.spaces import CategorySpace, Space, VectorSpace
from mediadiet.diversity.verdict import Evidence
from mediadiet.embedding.line import train_vectors
from mediadiet.embedding.vectors import Vectors, read_vectors
from mediadiet.errors import InputError
from mediadiet.execution import progress, serial_algebra, stream
from mediadiet.inference.folds import assign_folds
from mediadiet.settings.base import accepts
from mediadiet.settings.diversity import DiversitySettings
from mediadiet.settings.embedding import EmbeddingSettings


@accepts(DiversitySettings, EmbeddingSettings)
@serial_algebra()
def measure_change(
    log: Any, *, vectors: Any = None, items: Any = None, users: Any = None, **options: Any
) -> Change:
    """Compare the diversity of each user's first and last block, and say whose doing the change is.

    Item vectors are learned from the log unless `vectors` (a `Vectors`, a file or a frame) or `category`
    says how alike items are. `items` is a table with titles and categories, and `users` one with joining
    dates and groups.
    """
    settings, embedding = DiversitySettings.pick(options), EmbeddingSettings.pick(options)
    log = read_log(log, items=items, users=users)
    if settings.category is not None and vectors is not None:
        raise InputError("--category and --vectors both say how alike items are. Give one of them.")
    if vectors is not None and not isinstance(vectors, Vectors):
        vectors = read_vectors(vectors)
    with progress("Cutting histories into blocks"):
        histories = select_histories(log, settings)
    log, groups = histories.log, None
    if settings.by is not None:
        groups = read_groups(
            log, settings.by, log.users.gather(histories.views.owners(histories.views.ends()[0]))
        )
    fold = assign_folds(len(log.users), FOLDS, settings.seed, "diversity")
    learns = vectors is None and settings.category is None
    measured, space, vectors = _place_items(histories, vectors, settings, embedding)
    if learns:
        parts = split_folds(histories.views, fold, train_folds(log.visits, fold, embedding), settings)
    else:
        with progress("Redrawing the offer"):
            parts = [split_change(measured.views, space, log.reach, stream(settings.seed, "offer"))]
    with progress("Measuring diversity"):
        split = Split.join([part for part in parts if part is not None], len(space.sizes))
        per_user, frames, evidence, numbers = _tabulate(measured, space, split, fold, groups, settings)
    return Change(
        per_user, frames, evidence, measured, space, numbers, vectors, embedding if learns else None, settings
    )


def _place_items(
    histories: Histories, vectors: Vectors | None, settings: DiversitySettings, embedding: EmbeddingSettings
) -> tuple[Histories, Space, Vectors | None]:
    """The space that the paper's figures are measured in, and the histories of the items that it knows."""
    log = histories.log
    if settings.category is not None:
        if log.item_table is None:
            raise InputError("--category names a column of the items table. Give that table with --items.")
        categories = CategorySpace.of(log.item_table.column(settings.category, log.items))
        return histories.among(categories.known, "a category", "Check the ids in --items."), categories, None
    if vectors is None:
        values, reach = train_vectors(log.visits, embedding)
        seen = np.flatnonzero(reach)
        learned = Vectors(log.items.gather(seen), values[seen], log.reach[seen], log.titles.gather(seen))
        measured = histories.among(reach > 0, "a vector", "Lower --min-items.")
    else:
        values, reach = _aligned(vectors, log), log.reach
        measured = histories.among(np.asarray(values.any(axis=1)), "a vector", "Check the ids in --vectors.")
    with progress("Clustering items"):
        space = VectorSpace.of(values, reach, settings, ward=vectors is not None)
    return measured, space, learned if vectors is None else vectors


def _aligned(vectors: Vectors, log: Log) -> Floats:
    """A row for each item of the log, with zeros where no usable vector is given."""
    place = log.items.replace_strict(vectors.items, np.arange(len(vectors.items)), default=-1).to_numpy()
    values = np.zeros((len(place), vectors.values.shape[1]), vectors.values.dtype)
    values[place >= 0] = vectors.values[place[place >= 0]]
    values[~np.isfinite(values).all(axis=1)] = 0
    return values


def _tabulate(
    histories: Histories,
    space: Space,
    split: Split,
    fold: Ints,
    groups: pl.DataFrame | None,
    settings: DiversitySettings,
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame], Evidence, Ints]:
    views, log = histories.views, histories.log
    blocks = views.ends()
    start, end = (space.measure(views.item[rows], scales=True) for rows in blocks)
    evidence = Evidence(
        split, fold[split.user], len(space.sizes), measure_convergence(views, *blocks), settings
    )
    per_user = tables.per_user_table(log.users, views.owners(blocks[0]), start, end, split)
    clusters, items, numbers = tables.content_tables(log, space)
    frames = {
        "attrition": histories.attrition.table,
        "changes": tables.changes_table(start, end, evidence),
        "distributions": tables.distributions_table(start, end),
        "scales": tables.scales_table(end - start, space, evidence),
        "trajectories": tables.trajectories_table(split),
        "clusters": clusters,
        "items": items,
    }
    if groups is not None:
        per_user = per_user.join(groups, "user", "left", maintain_order="left")
        frames["groups"] = compare_groups(per_user)
    return per_user, frames, evidence, numbers
