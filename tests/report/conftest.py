import polars as pl
import pytest

import mediadiet as md

AWKWARD = [
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "$5 to $10",
    "news.example.com",
    "bell\x07 escape\x1b[31m",
    "ニュース速報",
    "हिन्दी समाचार",
    "<!-- a & b \"c\" 'd'",
    "__proto__",
    "<r>rich</r>",
    "{{ 7 * 7 }}",
]


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def analysis():
    """Every option that adds a chart. Leading items and groups have awkward names; one item is private."""
    history = md.simulate_history(people=200, catalogue=60, genres=3, rho_end=0.1, cross_genre=4)
    leading = history.table["item"].value_counts(sort=True)["item"][: len(AWKWARD)]
    renamed = pl.col("item").replace(leading, AWKWARD)
    log = history.table.with_columns(renamed, user="reader-" + pl.col("user"))
    log = pl.concat(
        [log, log.unique("user", maintain_order=True)[:4].with_columns(item=pl.lit("private-page"))]
    )
    genres = history.items["genre"].unique(maintain_order=True)[:3]
    items = history.items.select(renamed, pl.col("genre").replace(genres, AWKWARD[:3]))
    users = log.select(pl.col("user").unique(maintain_order=True))
    users = users.with_columns(arm=pl.Series(AWKWARD[:2] * (len(users) // 2)))
    options = {"label": "genre", "by": "arm", "group": "arm", "every": "month", "method": "all"}
    return md.analyze(log, items=items, users=users, clusters=5, jobs=1, **options)


@pytest.fixture(scope="session")
def saved(analysis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "results"
    analysis.save(folder, figures="svg")
    return folder
