"""Question 1: do audiences fall into camps?"""

from typing import Any

from mediadiet.communities.auto import detect
from mediadiet.communities.methods import partition
from mediadiet.communities.result import Communities
from mediadiet.network.network import Network
from mediadiet.settings.base import accepts
from mediadiet.settings.communities import CommunitySettings


@accepts(CommunitySettings)
def find_communities(network: Network, **options: Any) -> Communities:
    """Find communities of outlets that share an audience."""
    settings = CommunitySettings.pick(options)
    if settings.method in ("auto", "all"):
        labels = detect(network, settings.seed)
    else:
        labels = partition(network.adjacency(augmented=settings.augmented), settings.method, settings.seed)
    return Communities(network, labels, settings)
