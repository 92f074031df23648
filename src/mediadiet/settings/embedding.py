"""Settings of the item embedding and the item tree. The defaults are the diversity paper's."""

from dataclasses import dataclass

from mediadiet.settings.base import RunSettings, setting


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(RunSettings):
    """Learning item vectors with LINE."""

    dimensions: int = setting(100, "Length of an item's vector.", low=2, high=1024)
    negatives: int = setting(5, "Negative samples for each edge.", low=1, high=64)
    learning_rate: float = setting(0.025, "First learning rate; it falls linearly.", low=1e-6, high=0.5)
    samples: int | None = setting(
        None, "Edges to sample in training; by default 100 for each edge.", low=1, high=10**10
    )
    min_items: int = setting(11, "Fewest distinct items that a user needs to train the vectors.", low=1)


@dataclass(frozen=True, kw_only=True)
class TreeSettings(RunSettings):
    """Clustering item vectors."""

    linkage: str = setting("average", "How clusters merge.", choices=("average", "ward"))
