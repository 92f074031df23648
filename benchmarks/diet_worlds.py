"""Logs written independently of `simulate_history`, to check that the verdict does not lean on its habits."""

import numpy as np
import polars as pl

START = 1_700_000_000
DAY = 86_400


def ratings(seed, *, people=500, films=2500, genres=10, taste=(4.0, 4.0), famous_first=True):
    """Ratings entered in one evening, never of the same film twice, the famous films mostly first.

    A film of the user's genre is `taste` times as likely, in the first and the second half of the evening.
    """
    rng = np.random.default_rng(seed)
    genre, fame = rng.integers(genres, size=films), 1 / np.arange(10, films + 10)
    rows = []
    for user in range(people):
        own, count = genre == rng.integers(genres), 20 + int(rng.lognormal(3.5, 0.9)) % 400
        odds, evening = fame.copy(), START + int(rng.integers(1000)) * DAY
        for half, factor in enumerate(taste):
            weights = odds * np.where(own, factor, 1) * (fame if famous_first and not half else 1)
            seen = rng.choice(films, count // 2, replace=False, p=weights / weights.sum())
            odds[seen] = 0
            rows += [(user, film, evening + 20 * (half * count + turn)) for turn, film in enumerate(seen)]
    return _frame(rows)


def news(seed, *, people=1500, stories=1500, topics=6, loyalty=(0.0, 0.0)):
    """Sixteen days of clicks on stories that fade within hours. The last days are slow ones for news.

    `loyalty` is the share of clicks kept to the reader's topic, on the first day and the last.
    """
    rng = np.random.default_rng(seed)
    published = 17 * rng.random(stories) ** 1.3 - 1
    topic, appeal = rng.integers(topics, size=stories), rng.pareto(2, stories) + 0.2
    ages = (np.arange(16 * 24)[:, None] / 24 - published).clip(-1)
    front_pages = np.where(ages >= 0, appeal * np.exp(-ages * 3), 0)
    rows = []
    for user in range(people):
        favourite = topic == rng.integers(topics)
        for hour in rng.integers(16 * 24, size=rng.poisson(rng.gamma(3, 4))):
            page, own = front_pages[hour], front_pages[hour] * favourite + 1e-12
            share = np.interp(hour, (4 * 24, 12 * 24), loyalty)
            odds = np.cumsum(share * own / own.sum() + (1 - share) * page / page.sum())
            clicks = np.searchsorted(odds, rng.random(rng.integers(2, 5)) * odds[-1])
            first = START + hour * 3600 + int(rng.integers(3000))
            rows += [(user, story, first + 40 * turn) for turn, story in enumerate(clicks)]
    return _frame(rows)


def viewers(seed, *, people=900, shows=1000, genres=15, breadth=(0.3, 0.3), drift=0.0, skew=0.6):
    """Viewers of unequal breadth and activity, who drift at random. Breadth has no cause here.

    One show in twenty belongs to no genre, so only picks from the whole offer can reach it.
    """
    rng = np.random.default_rng(seed)
    genre = np.where(rng.random(shows) < 0.05, -1, rng.integers(genres, size=shows))
    fame = 1 / np.arange(1, shows + 1) ** skew
    rows = []
    for user in range(people):
        count, own = 30 + int(rng.lognormal(3.7, 0.7)), fame * (genre == rng.integers(genres))
        walk = np.cumsum(rng.normal(0, drift / np.sqrt(count), count))
        broad = rng.random(count) < np.linspace(*breadth, count) + rng.normal(0, 0.12) + walk
        anything, usual = (rng.choice(shows, count, p=odds / odds.sum()) for odds in (fame, own))
        times = START + np.sort(rng.integers(200 * DAY, size=count))
        rows += zip([user] * count, np.where(broad, anything, usual), times, strict=True)
    return _frame(rows)


def _frame(rows):
    return pl.DataFrame(np.array(rows), ["user", "item", "time"], orient="row")
