"""Measure selective exposure: audience camps, diet diversity and the content that widens it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mediadiet.errors import InputError, MediadietError, TooLittleData
from mediadiet.version import __version__

# Names load on first use, so that importing the package does not wait for Polars, SciPy or Numba.
_HOMES = {
    "Analysis": "analysis",
    "analyze": "analysis",
    "Benchmark": "benchmark.sweep",
    "run_benchmark": "benchmark.sweep",
    "Communities": "communities.result",
    "find_communities": "communities.find",
    "score_partition": "communities.scores",
    "inspect_log": "data.inspection",
    "Log": "data.log",
    "read_log": "data.reader",
    "Ambiguity": "diversity.ambiguity",
    "measure_ambiguity": "diversity.ambiguity",
    "Change": "diversity.result",
    "measure_change": "diversity.change",
    "embed_items": "embedding.line",
    "Tree": "embedding.tree",
    "cluster_items": "embedding.tree",
    "Vectors": "embedding.vectors",
    "read_vectors": "embedding.vectors",
    "Network": "network.network",
    "read_overlap": "network.aggregate",
    "build_network": "network.build",
    "save_benchmark": "report.saving",
    "simulate_audience": "simulation.audience",
    "simulate_history": "simulation.history",
}
__all__ = ["InputError", "MediadietError", "TooLittleData", "__version__", *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mediadiet' has no attribute {name!r}")
        return getattr(import_module(f"mediadiet.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)
