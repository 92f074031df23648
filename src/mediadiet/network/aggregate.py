"""A network from a table of audience overlaps."""

from typing import Any

import numpy as np

from mediadiet.data.side_table import read_items
from mediadiet.network.network import Network
from mediadiet.settings.base import accepts
from mediadiet.settings.network import OverlapSettings


@accepts(OverlapSettings)
def read_overlap(pairs: Any, outlets: Any = None, **options: Any) -> Network:
    """Read a table of overlaps."""
    settings, table = OverlapSettings.pick(options), read_items(outlets)
    a, b, value = read_items(pairs).rows
    ids = table.rows.to_series().sort().rename("outlet")
    overlap = np.zeros((len(ids), len(ids)))
    overlap[ids.search_sorted(a), ids.search_sorted(b)] = value.cast(float)
    overlap, reach = np.maximum(overlap, overlap.T), table.numbers("reach", ids)
    size = settings.population, settings.panel_size
    return Network(ids, reach, overlap, "people", overlap, reach, *size, outlet_table=table)
