"""The names of the community detection methods."""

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
