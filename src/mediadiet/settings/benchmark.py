"""Settings of the comparison of methods on simulated audiences."""

from dataclasses import dataclass

from mediadiet.settings.audience import ModelSettings
from mediadiet.settings.base import setting
from mediadiet.settings.methods import METHODS, PAPER_METHODS
from mediadiet.settings.network import WEIGHTINGS


@dataclass(frozen=True, kw_only=True)
class BenchmarkSettings(ModelSettings):
    """The grid of the benchmark. The defaults are the co-exposure paper's, with `auto` added."""

    runs: int = setting(100, "Simulated audiences at each rho.", low=1, high=100_000)
    rho: tuple[float, ...] = setting(
        tuple(step / 10 for step in range(11)), "Shares of visits that ignore a person's type.", low=0, high=1
    )
    methods: tuple[str, ...] = setting(("auto", *PAPER_METHODS), "Methods to compare.", choices=METHODS)
    weights: str = setting(
        "visits",
        "Edge weights: products of visit counts, as in the published figures, or shared people.",
        choices=WEIGHTINGS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # A repeated value would count its runs twice. Adding zero turns -0.0 into 0.0.
        object.__setattr__(self, "rho", tuple(sorted({rho + 0.0 for rho in self.rho})))
        object.__setattr__(self, "methods", tuple(name for name in METHODS if name in self.methods))
