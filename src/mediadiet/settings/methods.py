"""The community detection methods, and the settings that all of them share."""

from dataclasses import dataclass

from mediadiet.settings.base import RunSettings, setting

PAPER_METHODS = (
    "edge-betweenness",
    "fast-greedy",
    "infomap",
    "multilevel",
    "leading-eigenvector",
    "label-propagation",
    "spinglass",
    "walktrap",
)
PLAIN_METHODS = (*PAPER_METHODS, "leiden")  # These see a matrix of weights and nothing else.
METHODS = ("auto", *PLAIN_METHODS)
NETWORKS = ("baseline", "augmented")  # Without and with each outlet's loop.


@dataclass(frozen=True, kw_only=True)
class MethodSettings(RunSettings):
    """Running a method and scoring its communities."""

    resolution: float = setting(
        1.0, "Resolution of `leiden`: a higher one gives more and smaller communities.", low=0, high=1000
    )
    label: str | None = setting(None, "Column of the items table that holds known groups of outlets.")
