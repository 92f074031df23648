"""Settings of the item embedding and the item tree. The defaults are the diversity paper's."""

from dataclasses import dataclass

from mediadiet.settings.base import RunSettings, Settings, setting

SAMPLES_AN_EDGE = 50  # Past about this budget, vectors fit their own users better and other people worse.
MAX_SAMPLES = 10**10  # The paper's budget.


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(RunSettings):
    """Learning item vectors with LINE."""

    dimensions: int = setting(100, "Length of an item's vector.", low=2, high=512)
    negatives: int = setting(5, "Negative samples for each edge.", low=1, high=64)
    learning_rate: float = setting(0.025, "First learning rate; it falls linearly.", low=1e-6, high=0.5)
    samples: int | None = setting(
        None,
        f"Edges to sample in training; by default {SAMPLES_AN_EDGE} for each edge.",
        low=1,
        high=MAX_SAMPLES,
    )
    min_items: int = setting(11, "Fewest distinct items that a user needs to train the vectors.", low=1)


@dataclass(frozen=True, kw_only=True)
class TreeSettings(RunSettings):
    """Clustering item vectors."""

    linkage: str = setting("average", "How clusters merge.", choices=("average", "ward"))


@dataclass(frozen=True, kw_only=True)
class NeighbourSettings(Settings):
    """Looking up an item's neighbours."""

    top: int = setting(10, "Number of items to list.", low=1)
