"""Settings of a simulated viewing history."""

from dataclasses import dataclass

from mediadiet.errors import InputError
from mediadiet.settings.base import RunSettings, setting

EPISODES = 6  # in a series
MAX_GENRES = 24
MAX_VIEWS = 50_000_000  # The whole log is held in memory.


@dataclass(frozen=True, kw_only=True)
class HistorySettings(RunSettings):
    """A simulated streaming service, whose users each favour one genre."""

    people: int = setting(600, "Number of users, newcomers aside.", low=2)
    catalogue: int = setting(1200, f"Number of episodes, in series of {EPISODES}.", low=EPISODES, high=10**6)
    genres: int = setting(12, "Number of genres.", low=2, high=MAX_GENRES)
    days: int = setting(150, "Length of the log in days.", low=1, high=36_500)
    sittings: int = setting(40, "Mean number of sittings for each user.", low=1, high=10_000)
    sitting_views: float = setting(2.5, "Mean number of views in a sitting.", low=1, high=1000)
    rho: float = setting(
        0.5, "Share of picks made from the whole offer, not the user's genre.", low=0, high=1
    )
    rho_end: float | None = setting(
        None, "That share at the end of each history; lower narrows, higher widens.", low=0, high=1
    )
    drift: float = setting(0.0, "Standard deviation of each user's own further move in rho.", low=0, high=1)
    binge: float = setting(0.2, "Share of sittings spent on one series.", low=0, high=1)
    lifetime: float | None = setting(None, "Days that a series stays on offer; by default, always.", low=0.01)
    newcomers: int = setting(0, "Fans of the first genre who join late and watch nothing else.", low=0)
    push: float = setting(0.0, "Share of sittings pushed to the first genre by the end.", low=0, high=1)
    cross_genre: int = setting(0, "Number of specials that each belong to several genres.", low=0, high=10**5)
    cross_effect: float = setting(0.0, "Rise in a user's rho once they have met a special.", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.catalogue < self.genres * EPISODES:
            raise InputError(f"{self.genres} genres need a --catalogue of at least {self.genres * EPISODES}.")
        if self.cross_effect and not self.cross_genre:
            raise InputError("--cross-effect needs specials to meet. Give their number with --cross-genre.")
        if (self.people + self.newcomers) * self.sittings * self.sitting_views > MAX_VIEWS:
            raise InputError(f"That would be more than {MAX_VIEWS:,} views. Lower --people or --sittings.")
