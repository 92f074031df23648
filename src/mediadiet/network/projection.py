"""From a log to its co-exposure network."""

from typing import Any

import numpy as np

from mediadiet.arrays import Floats, Sparse
from mediadiet.data.log import Log
from mediadiet.network.network import Audience, Network
from mediadiet.settings.base import RunSettings, accepts
from mediadiet.settings.network import NetworkSettings


@accepts(NetworkSettings, RunSettings)
def build_network(log: Log, **options: Any) -> Network:
    """Project a log onto its outlets."""
    settings = NetworkSettings.pick(options)
    log = log.by_outlet()
    least = settings.min_reach or min(5, -(-len(log.users) // 100))
    order = np.argsort(-log.reach, kind="stable")[: settings.max_outlets]
    kept = np.sort(order[log.reach[order] >= least])
    position = np.full(len(log.items), -1, np.int32)
    position[kept] = np.arange(len(kept))
    counts = log.visits[:, kept]
    counts.sort_indices()
    weight = None
    if settings.survey_weight and log.user_table:
        weight = log.user_table.numbers(settings.survey_weight, log.users)
    overlap, reach = project(counts, weight)
    edges, loops = project(counts, weight, visits=True) if settings.weights == "visits" else (overlap, reach)
    return Network(
        outlets=log.items.gather(kept).rename("outlet"),
        reach=reach,
        overlap=overlap,
        weights=settings.weights,
        edges=edges,
        loops=loops,
        population=len(log.users) if weight is None else float(weight.sum()),
        panel_size=len(log.users),
        audience=Audience(log, position, counts, weight),
        outlet_table=log.item_table,
        coverage=float(counts.sum() / log.visits.sum()),
    )


def project(counts: Sparse, weight: Floats | None = None, *, visits: bool = False) -> tuple[Floats, Floats]:
    """Edges and loops from users-by-outlets counts, each user counting `weight` times."""
    values = (counts if visits else counts > 0).astype(float)
    weighted = values if weight is None else values.multiply(weight[:, None]).tocsr()
    edges = (values.T @ weighted).toarray()
    np.fill_diagonal(edges, 0)
    return edges, weighted.sum(axis=0)
