"""The network as a picture: its map, and the heat map of its overlaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.residuals import popularity, residual_graph
from mediadiet.communities.result import Communities
from mediadiet.report.layout import label_scales, place_outlets
from mediadiet.report.vega import (
    BLUE, FIGURE_WIDTH, GREY, INK, ORANGE, PALETTE, Chart, Spec, category, data, distinct, mark, number,
)  # fmt: skip
from mediadiet.settings.base import MIN_NAMED_REACH

UNNAMED = f"(under {MIN_NAMED_REACH} people)"
DISCS = 20  # Smaller communities share one more.
MAP_EDGES = 3000  # More would blur the picture and slow the page.
EDGES_AN_OUTLET = 3
LABELS, LABEL_LETTERS, LETTER_PIXELS = 600, 24, 6.4
HEAT_OUTLETS = 48  # As many as can be labelled down a page.
HEAT_LABELS = 150  # pixels

_SCALE = "width / span(domain('x'))"  # pixels to a unit at the present zoom
_FOUND = "indexof(lower(datum.name), lower(trim(search))) >= 0"


def community_colour(community: int) -> str:
    """Colours are not reused, so the smallest communities are grey."""
    return PALETTE[community - 1] if community <= len(PALETTE) else GREY


@dataclass(frozen=True)
class NetworkPicture:
    """Without evidence the outlets are drawn as one grey group, since discs and colours would suggest camps."""

    found: Communities
    camps: bool

    def overview(self) -> Chart:
        """A small map for the first screen."""
        side, nodes = 210, self._nodes
        x, y = self._axes
        layers = [
            mark(
                "circle",
                {"opacity": 1, "size": {"expr": "pow(datum.radius * height, 2)"}},
                x=x,
                y=y,
                color=category("colour", scale=None),
            )
        ]
        # The page sets the width, so the scale follows it and the discs stay round.
        x["scale"] = {"domain": {"expr": "[-width / height, width / height]"}, "nice": False}
        definition = {
            "data": data(nodes.select("x", "y", "radius", "colour")),
            "height": side,
            "layer": layers,
        }
        caption = "Each dot is an outlet, sized by its audience" + (
            "; each disc is a community." if self.camps else "."
        )
        return Chart("camps", "The outlets", caption, definition)

    def map(self) -> Chart:
        """The whole network, with search, hover and zoom."""
        nodes, (a, b), (x, y) = self._nodes, self._edges, self._axes
        edges = pl.DataFrame(
            {"x": nodes["x"][a], "y": nodes["y"][a], "x2": nodes["x"][b], "y2": nodes["y"][b]}
        )
        tips = [category("name", "Outlet"), number("reach", "Reach", format=",.6~r")]
        if self.camps:
            tips += [category("community", "Community")]
        if self.camps and nodes["stability"].count():
            tips += [number("stability", "Stability", format=".0%")]
        dots = {
            "clip": True,
            "stroke": "white",
            "strokeWidth": 0.5,
            "size": {"expr": f"pow(2 * datum.radius * {_SCALE}, 2)"},
        }
        dimmed = {"condition": {"test": _FOUND, "value": 1}, "value": 0.12}
        words = {
            "clip": True,
            "fontSize": 11.5,
            "dx": {"expr": "datum.shift"},
            "fontWeight": 600,
            "aria": False,
        }
        shown = f"datum.short != null && datum.needs <= {_SCALE}"
        chosen = [
            {"filter": f"trim(search) ? {_FOUND} : {shown}"},
            {"window": [{"op": "row_number", "as": "turn"}]},
            {"filter": f"datum.turn <= 6 || {shown}"},
            {"calculate": "datum.short || datum.name", "as": "text"},
        ]
        line = {
            "color": INK,
            "opacity": 0.1 if len(a) > 1000 else 0.17,
            "strokeWidth": 0.7,
            "clip": True,
            "aria": False,
        }
        layers = [
            {
                "data": data(edges.with_columns(pl.all().round(3))),
                **mark("rule", line, x=x, y=y, x2={"field": "x2"}, y2={"field": "y2"}),
            },
            {
                "params": [{"name": "zoom", "select": "interval", "bind": "scales"}],
                **mark(
                    "circle",
                    dots,
                    x=x,
                    y=y,
                    color=category("colour", scale=None),
                    opacity=dimmed,
                    tooltip=tips,
                ),
            },
            *(
                {"transform": chosen, **mark("text", words | look, x=x, y=y, text=category("text"))}
                for look in (
                    {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.85},
                    {"color": INK},
                )
            ),
        ]
        search = {"name": "search", "value": "", "bind": {"input": "search", "name": "Find an outlet "}}
        definition = {"data": data(nodes), "height": FIGURE_WIDTH, "params": [search], "layer": layers}
        grouping = "Each disc holds one community, in the colour of its card. " if self.camps else ""
        caption = (
            f"{grouping}Larger dots reach more people. Lines are the {len(a):,} overlaps furthest above chance. "
            "Hover for details, scroll to zoom in on more names, drag to move, and double-click to start again."
        )
        return Chart(
            "network", "The network", caption, definition | {"usermeta": {"square": True, "zooms": True}}
        )

    def heat_map(self) -> Chart:
        """Overlap against chance among each community's leading outlets."""
        network = self.found.network
        leading = (
            self._ranked.filter("nameable", pl.col("disc") < DISCS)
            .sort("turn", "disc")
            .head(HEAT_OUTLETS)
            .sort("disc", "turn")
        )
        prefix = pl.format("{} · ", "community") if self.camps else pl.lit("")
        names, rows = distinct(leading.select(prefix + pl.col("name")).to_series()), leading["row"].to_numpy()
        a, b = (side.ravel() for side in np.indices((len(rows), len(rows))))
        x, overlap = popularity(network.overlap)[rows], network.overlap[rows[a], rows[b]]
        cells = pl.DataFrame({"a": names[a], "b": names[b], "overlap": overlap, "expected": x[a] * x[b]})
        cells = cells.select(
            pl.exclude("expected"),
            times=pl.when(pl.col("a") != pl.col("b")).then(pl.col("overlap") / pl.col("expected")),
        )
        scale = {
            "type": "log",
            "domain": [0.25, 1, 4],
            "range": [ORANGE, "#f7f7f7", BLUE],
            "clamp": True,
            "interpolate": "lab",
        }
        legend = {
            "values": [0.25, 0.5, 1, 2, 4],
            "format": "~g",
            "title": "Times chance",
            "gradientLength": 150,
        }
        tips = [
            category("a", "Outlet"),
            category("b", "With"),
            number("overlap", "Overlap", format=",.6~r"),
            number("times", "Times chance", format=".2f"),
        ]
        axis = {"ticks": False, "domain": False, "labelFontSize": 10.5, "labelOverlap": True}
        definition = {
            "data": data(cells),
            "height": FIGURE_WIDTH - HEAT_LABELS,
            "usermeta": {"square": True, "labels": HEAT_LABELS},
            "transform": [{"calculate": "isValid(datum.times) ? max(datum.times, 0.01) : 1", "as": "shade"}],
            **mark(
                "rect",
                {"aria": False},
                x=category("b", axis=None),
                y=category("a", axis=axis),
                color=number("shade", scale=scale, legend=legend),
                tooltip=tips,
            ),
        }
        caption = (
            "The leading outlets"
            + (", ordered by community" if self.camps else "")
            + "; columns follow the same order as rows. "
            "Blue pairs share more people than their popularity explains, and orange pairs fewer."
        )
        return Chart("overlap", "Who shares an audience", caption, definition)

    @property
    def _axes(self) -> tuple[Spec, Spec]:
        x, y = (number(name, axis=None, scale={"domain": [-1, 1], "nice": False}) for name in "xy")
        return x, y

    @cached_property
    def _ranked(self) -> pl.DataFrame:
        """The outlets by reach, with their `row` in the network and their `turn` within their disc."""
        disc = (pl.col("community") - 1).clip(0, DISCS) if self.camps else pl.col("community") * 0
        outlets = self.found.table.with_row_index("row").with_columns(
            nameable=self.found.network.nameable, disc=disc
        )
        return outlets.sort("reach", descending=True, maintain_order=True).with_columns(
            name=pl.when("nameable").then("title").otherwise(pl.lit(UNNAMED)),
            turn=pl.int_range(pl.len()).over("disc"),
        )

    @cached_property
    def _edges(self) -> tuple[Ints, Ints]:
        """Each outlet's strongest edges, as positions among `_nodes`."""
        strength = residual_graph(self.found.network.overlap)
        each = int(np.clip(MAP_EDGES // len(strength), 1, min(EDGES_AN_OUTLET, len(strength) - 1)))
        a = np.repeat(np.arange(len(strength)), each)
        b = np.argpartition(strength, -each, axis=1)[:, -each:].ravel()
        pairs = np.unique(np.sort(np.column_stack([a, b])[strength[a, b] > 0]), axis=0)
        place = np.argsort(self._by_importance["row"].to_numpy())
        return place[pairs[:, 0]], place[pairs[:, 1]]

    @cached_property
    def _by_importance(self) -> pl.DataFrame:
        return self._ranked.sort(pl.col("turn") > 0, maintain_order=True)

    @cached_property
    def _nodes(self) -> pl.DataFrame:
        outlets = self._by_importance
        xy = place_outlets(outlets["disc"].to_numpy(), *self._edges)
        name = pl.col("name")
        short = (
            pl.when(name.str.len_chars() > LABEL_LETTERS)
            .then(name.str.head(LABEL_LETTERS - 1) + "…")
            .otherwise(name)
        )
        outlets = outlets.with_columns(short=pl.when("nameable", pl.int_range(pl.len()) < LABELS).then(short))
        # Wide scripts take more bytes, too, which makes the byte count a fair guess at the width.
        letters = (outlets["short"].str.len_chars() + outlets["short"].str.len_bytes()).fill_null(
            0
        ).to_numpy() / 2
        widths = LETTER_PIXELS * letters + 8
        shifts = -(xy[:, 0] ** 3) * widths / 2  # Labels near the edge lean inwards.
        needs = np.zeros(len(xy))
        needs[:LABELS] = label_scales(xy[:LABELS], widths[:LABELS], shifts[:LABELS])
        colours = [community_colour(number) if self.camps else GREY for number in outlets["community"]]
        drawn = {
            "x": xy[:, 0],
            "y": xy[:, 1],
            "radius": _radii(outlets["reach"].to_numpy()),
            "shift": shifts.round(),
            "needs": needs.round(),
            "colour": colours,
        }
        return outlets.select("name", "short", "community", "reach", "stability").hstack(pl.DataFrame(drawn))


def _radii(reach: Floats) -> Floats:
    """Area follows reach, down to a size that can still be seen and pointed at."""
    largest = min(1.1 / np.sqrt(len(reach)), 0.07)
    radii: Floats = largest * np.sqrt(reach / (reach.max() or 1)).clip(0.28)
    return radii
