"""Settings of the simulated audience."""

from dataclasses import dataclass

from mediadiet.errors import InputError
from mediadiet.settings.base import RunSettings, setting
from mediadiet.settings.network import MAX_OUTLETS

MAX_VISITS = 200_000_000  # A log of this many rows takes about 3 GB to make.


@dataclass(frozen=True, kw_only=True)
class ModelSettings(RunSettings):
    """The audience model, apart from rho. The defaults are the co-exposure paper's."""

    outlets: int = setting(100, "Number of outlets.", low=2, high=MAX_OUTLETS)
    people: int = setting(1000, "Number of people.", low=2, high=MAX_VISITS // 10)
    types: int = setting(5, "Number of types, which outlets and people share.", low=1)
    alpha: float = setting(3.0, "Exponent of the power law of reputation; up to 1, outlets are equal.", low=0)
    skew: float = setting(3.0, "Skew of the number of visits a person; 1 is symmetric.", low=0.001, high=1000)
    rho_spread: float = setting(
        0.0,
        "How far people's own rho varies: at 0 not at all, at 1 each is wholly selective or wholly random.",
        low=0,
        high=1,
    )
    imbalance: float = setting(1.0, "Expected size of the largest type over that of the smallest.", low=1)
    heavy_tailed: bool = setting(False, "Draw the number of visits from a log-normal, not the skew normal.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.types > min(self.outlets, self.people):
            raise InputError(
                "Every type needs an outlet and a person, so --types can be at most "
                f"{min(self.outlets, self.people):,} here. Lower it, or raise --outlets and --people."
            )


@dataclass(frozen=True, kw_only=True)
class AudienceSettings(ModelSettings):
    """One simulated audience."""

    rho: float = setting(0.5, "Share of a person's visits that ignore their type.", low=0, high=1)
