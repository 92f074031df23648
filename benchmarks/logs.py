"""Large synthetic logs of several shapes, written as CSV files."""

from typing import NamedTuple

import numpy as np
import polars as pl

GENRES = 10
START, SECONDS = 1_700_000_000, 150 * 86_400
PART_ROWS = 5_000_000


class Shape(NamedTuple):
    rows: int
    users: int
    items: int
    tail: float = 0.8  # Popularity falls with this power of an item's rank.
    bot: bool = False  # One more user visits every item.


SHAPES = {
    "100k": Shape(100_000, 2_333, 21_000),
    "300k": Shape(300_000, 7_000, 21_000),
    "3m": Shape(3_000_000, 70_000, 21_000),
    "10m": Shape(10_000_000, 233_300, 21_000),
    "30m": Shape(30_000_000, 700_000, 21_000),
    "100m": Shape(100_000_000, 2_333_000, 21_000),
    "few-outlets": Shape(3_000_000, 300_000, 30),
    "long-tail": Shape(3_000_000, 70_000, 200_000, tail=1.0),
    "bot": Shape(1_000_000, 30_000, 50_000, bot=True),
    "20m": Shape(20_000_000, 700_000, 1_000),
}


def log_file(name, folder):
    """The log of this shape, written unless the folder already has it. Half of all picks follow a genre."""
    path, shape, rng = folder / f"{name}.csv", SHAPES[name], np.random.default_rng(0)
    if path.exists():
        return path
    activity, popularity = rng.lognormal(0, 0.8, shape.users), np.arange(1, shape.items + 1) ** -shape.tail
    with path.with_suffix(".part").open("wb") as file:
        for start in range(0, shape.rows, PART_ROWS):
            rows = min(PART_ROWS, shape.rows - start)
            user = rng.choice(shape.users, rows, p=activity / activity.sum())
            item = rng.choice(shape.items, rows, p=popularity / popularity.sum())
            item = np.where(rng.random(rows) < 0.5, item - item % GENRES + user % GENRES, item)
            if shape.bot and start == 0:
                user, item = np.append(user, [shape.users] * shape.items), np.append(item, range(shape.items))
            columns = {"user": user, "item": item, "timestamp": START + rng.integers(SECONDS, size=len(user))}
            pl.DataFrame(columns).write_csv(file, include_header=start == 0)
    return path.with_suffix(".part").rename(path)


def side_tables(name, folder):
    """Files of the users, each with a random arm and a party, and of the items, each with a slant."""
    users, items, shape = folder / f"{name}-users.csv", folder / f"{name}-items.csv", SHAPES[name]
    user, item, rng = np.arange(shape.users + 1), np.arange(shape.items + GENRES), np.random.default_rng(1)
    party = np.where(user % GENRES < GENRES / 2, "left", "right")
    pl.DataFrame({"user": user, "arm": rng.choice(["control", "new"], len(user)), "party": party}).write_csv(
        users
    )
    pl.DataFrame({"item": item, "score": item % GENRES / (GENRES - 1) * 2 - 1}).write_csv(items)
    return users, items
