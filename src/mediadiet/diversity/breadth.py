"""Breadth: how far apart a user's views from different sittings are."""

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, opens
from mediadiet.diversity.offer import Offer
from mediadiet.diversity.views import Views, summing


def breadth(sittings: Floats) -> float:
    """The mean cosine distance between two of a user's views from different sittings.

        B = 1 - (|Σ m_s|² - Σ |m_s|²) / (n (n - 1))

    m_s, a row of `sittings`, is the mean unit vector of the views in sitting s, and n is their number. This
    is Rao's (1982) quadratic entropy, estimated without bias from pairs of sittings, so its expectation
    depends neither on how many sittings a user has nor on how long they are. Repeats count. With one category
    for each item, it is the chance that two views are of different categories.

    >>> sport, news = np.eye(2)
    >>> round(breadth(np.array([sport, sport, (sport + news) / 2])), 3)
    0.333
    """
    one = np.zeros(len(sittings), np.int32)
    return float(1 - _similarity_to_others(sittings, sittings, one, np.ones(len(sittings))).mean())


def breadth_of_sums(total: Floats, squares: Floats, sittings: Ints) -> Floats:
    """`breadth` for many diets at once, from their Σ m_s, Σ |m_s|² and n. It is 1 for a single sitting."""
    products = np.einsum("ij,ij->i", total, total) - squares
    return np.asarray(1 - products / (sittings * (sittings - 1)).clip(1))


def breadth_by(views: Views, label: Ints | None = None, offer: Offer | None = None) -> pl.DataFrame:
    """Each user's breadth among their views of each label, such as a period or a source.

    `label` has a number for each row of the log that `views` came from, and -1 for a row to leave out.
    The table has user, label, sittings, breadth and error (the jackknife's over sittings; null below three),
    for those with at least two sittings. With `offer` it also has `offer`: the breadth that the user would
    have without a taste of their own.
    """
    if label is not None:
        views = views.where(label[views.source] >= 0)
    labels = np.zeros(len(views), np.int64) if label is None else label[views.source].astype(np.int64)
    parts = [
        _breadths(views.where(chunk), labels[chunk], offer) for chunk in list(views.chunks()) or [slice(0)]
    ]
    return pl.concat(parts).filter(pl.col("sittings") > 1).fill_nan(None)


def _breadths(views: Views, label: Ints, offer: Offer | None) -> pl.DataFrame:
    order = np.argsort((views.user.astype(np.int64) << 32) + label, kind="stable")
    views, label = views.where(order), label[order]
    new_diet = opens(views.user) | opens(label)
    new_sitting = new_diet | opens(views.sitting)
    sitting, diet = np.cumsum(new_sitting, dtype=np.int64), (np.cumsum(new_diet) - 1)[new_sitting]
    copies = np.ones(len(diet)) if views.timed else views.count.astype(float)
    share, n = views.shares(sitting), np.bincount(diet, copies)
    means = views.means(sitting, share)
    with np.errstate(divide="ignore", invalid="ignore"):
        near = _similarity_to_others(means, means, diet, copies)
        similarity = np.bincount(diet, near * copies) / n
        scatter = np.bincount(diet, copies * (near - similarity[diet]) ** 2)
        error = np.where(n > 2, 2 * np.sqrt(scatter * (n - 1) / n) / (n - 2), np.nan)
        columns = {"sittings": n.astype(np.int64), "breadth": (1 - similarity).clip(0), "error": error}
        if offer is not None:
            first, second = offer.estimates(views, sitting, share)
            own = _similarity_to_others(means - first, means - second, diet, copies)
            columns["offer"] = 1 - similarity + np.bincount(diet, own * copies) / n
    return pl.DataFrame(
        {"user": views.users.gather(views.user[new_diet]), "label": label[new_diet], **columns}
    )


def _similarity_to_others(left: Floats, right: Floats, diet: Ints, copies: Floats) -> Floats:
    """The mean product of each sitting in `left` with the other sittings of its diet in `right`."""
    totals = summing(diet, np.arange(len(diet)), copies, len(diet)) @ right
    others = np.bincount(diet, copies)[diet] - 1
    return np.asarray(np.einsum("ij,ij->i", left, totals[diet] - right) / others)
