"""The methods paragraph and the command that repeats a run, written from the settings used."""

import shlex
from collections.abc import Iterable
from html import unescape
from importlib.metadata import version
from typing import Any

from mediadiet.communities.result import Communities
from mediadiet.diversity.ambiguity import Ambiguity
from mediadiet.diversity.result import Change
from mediadiet.report.page import template
from mediadiet.settings.base import CONFIDENCE, SIGNIFICANCE, Settings, declared, flag
from mediadiet.settings.diversity import PRESETS
from mediadiet.settings.embedding import SAMPLES_AN_EDGE
from mediadiet.version import __version__

MUKERJEE = (
    "Mukerjee, S. (2021). A systematic comparison of community detection algorithms for measuring selective "
    "exposure in co-exposure networks. Scientific Reports 11. doi:10.1038/s41598-021-94724-1"
)
KAKIUCHI = (
    "Kakiuchi, K., et al. (2018). Influence of selective exposure to viewing contents diversity. SocInfo "
    "2018. arXiv:1807.08744"
)
TANG = "Tang, J., et al. (2015). LINE: Large-scale information network embedding. WWW 2015. arXiv:1503.03578"
LIBRARIES = ("igraph", "NumPy", "SciPy", "Polars", "Numba")


def software(seed: int) -> str:
    """What ran, in the versions that decide the exact figures."""
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"Tests use p < {SIGNIFICANCE} and intervals are {CONFIDENCE:.0%}. The figures come from mediadiet "
        f"{__version__} ({libraries}) with seed {seed}."
    )


def command(
    name: str, inputs: Iterable[str], settings: dict[str, Any], groups: Iterable[type[Settings]]
) -> str:
    """A shell command with every setting that differs from its default, and the seed."""
    words = ["mediadiet", name, *inputs]
    defaults = {setting: field.default for setting, field in declared(groups).items()}
    for setting, default in (defaults | PRESETS.get(settings.get("preset"), {})).items():
        value = settings.get(setting, default)
        value = tuple(value) if isinstance(value, list) else value
        if isinstance(value, bool) and value != default:
            words.append(flag(setting if value else f"no_{setting}"))
        elif value != default or setting == "seed":
            words += [flag(setting), ",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
    return shlex.join(words)


def camps_method(found: Communities) -> str:
    """How question 1 was answered."""
    return _paragraph("camps", found)


def diets_method(change: Change, ambiguity: Ambiguity | None) -> str:
    """How questions 2 and 3 were answered."""
    return _paragraph("diets", change, ambiguity)


def _paragraph(name: str, *results: object) -> str:
    macros = template("methods.html").make_module({"samples_an_edge": SAMPLES_AN_EDGE})
    return " ".join(unescape(str(getattr(macros, name)(*results))).split())
