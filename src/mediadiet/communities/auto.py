"""The `auto` detector: Leiden on overlap beyond chance, then the audience model where there are people."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.graph import Graph
from mediadiet.communities.mixture import plausibility, refine
from mediadiet.communities.panel import Panel
from mediadiet.communities.residuals import merge_closest, popularity, residual_graph
from mediadiet.communities.scores import renumber
from mediadiet.communities.visits import Visits, repeats_inform
from mediadiet.execution import child_seed, serial_algebra, stream
from mediadiet.network.network import Network
from mediadiet.network.projection import project

TABLE_RUNS = 5  # Of Leiden, where modularity is all there is to choose by.
RESOLUTIONS = (1.0, 1.5, 2.2)  # Modularity alone joins small communities; merging undoes what is too fine.
MAX_REFINED = 300_000  # Entries. With more, outlets stay where everyone's overlap puts them ...
SAMPLE_ENTRIES = 100_000  # ... and a sample of people only chooses among the partitions.
MAX_MODELLED = (
    100  # Communities. So many come only from a network in fragments, and would make the model slow.
)


@serial_algebra()
def detect(network: Network, seed: int) -> Ints:
    """The community of each outlet, numbered by first appearance. The network's weighting plays no part."""
    panel = None if network.audience is None else Panel.of(network.audience)
    return _detect(network.overlap, panel, seed)


def detect_among(panel: Panel, seed: int) -> Ints:
    """The same from these people alone."""
    return _detect(project(panel.counts, panel.weight)[0], panel, seed)


def _detect(overlap: Floats, panel: Panel | None, seed: int) -> Ints:
    """An outlet that shares no audience is a community of its own."""
    labels, joined = -1 - np.arange(len(overlap)), overlap.any(axis=1)
    if joined.any():
        if not joined.all():
            overlap, panel = overlap[np.ix_(joined, joined)], panel and panel.of_outlets(joined)
        labels[joined] = _from_table(overlap, seed) if panel is None else _from_people(overlap, panel, seed)
    return renumber(labels)


def _from_table(overlap: Floats, seed: int) -> Ints:
    graph = Graph(residual_graph(overlap))
    return max(
        (graph.leiden(child_seed(seed, "auto", run)) for run in range(TABLE_RUNS)), key=graph.modularity
    )


def _from_people(overlap: Floats, panel: Panel, seed: int) -> Ints:
    graph = Graph(residual_graph(overlap))
    first = graph.leiden(child_seed(seed, "auto"))
    if first.max() >= MAX_MODELLED:
        return first
    whole = panel.counts.nnz <= MAX_REFINED
    panel = panel if whole else panel.at_most(SAMPLE_ENTRIES, stream(seed, "auto"))
    if not repeats_inform(panel, first):
        search = _Search(overlap, popularity(overlap), Visits.distinct(panel), whole)
    else:
        edges = project(panel.counts, panel.weight, visits=True)[0] if whole else overlap
        search = _Search(edges, popularity(edges), Visits.counted(panel), whole)
        if whole:
            graph = Graph(residual_graph(edges))
            first = graph.leiden(child_seed(seed, "auto"))
    finer = [graph.leiden(child_seed(seed, "auto", resolution), resolution) for resolution in RESOLUTIONS[1:]]
    return search.best([first, *finer])


@dataclass(frozen=True, eq=False)
class _Search:
    edges: Floats
    popularity: Floats
    visits: Visits
    refining: bool

    def best(self, starts: list[Ints]) -> Ints:
        """The most plausible partition that these lead to."""
        if self.refining and starts[0].max() > 1:
            # Leiden cuts two faint camps into several pieces, which one merge at a time does not mend.
            starts = [*starts, list(self._coarser(starts[0]))[-1]]
        distinct = {labels.tobytes(): labels for labels in starts}.values()
        score, labels = max(map(self._settle, distinct), key=lambda result: result[0])
        while self.refining and labels.max() > 1:
            rival = self._settle(next(self._coarser(labels)))
            if rival[0] <= score:
                break
            score, labels = rival
        return labels

    def _settle(self, labels: Ints) -> tuple[float, Ints]:
        """Refine a partition, then merge communities while that makes it more plausible."""
        labels = refine(self.visits, labels) if self.refining else labels
        score = plausibility(self.visits, labels)
        for merged in self._coarser(labels):
            if (rival := plausibility(self.visits, merged)) <= score:
                break
            score, labels = rival, merged
        return score, labels

    def _coarser(self, labels: Ints) -> Iterator[Ints]:
        """One merge after another, down to two communities: whether there are any is for the test to say."""
        while labels.max() > 1:
            labels = merge_closest(self.edges, self.popularity, labels)
            yield labels
