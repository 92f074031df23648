"""The methods paragraph and the command that repeats a run, written from the settings used."""

import shlex
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from mediadiet.communities.result import Communities
from mediadiet.diversity.ambiguity import Ambiguity
from mediadiet.diversity.result import Change
from mediadiet.results import counted
from mediadiet.settings.base import CONFIDENCE, SIGNIFICANCE, Settings, declared, flag
from mediadiet.settings.diversity import PRESETS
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
    network, settings, evidence = found.network, found.settings, found.summary["evidence"]
    weights = (
        "the number of people they share"
        if network.weights == "people"
        else "products of people's visit counts"
    )
    source = (
        "an audience-overlap table"
        if network.audience is None
        else f"the visits of {network.panel_size:,} users"
    )
    text = (
        f"A co-exposure network (Mukerjee 2021) of {len(network.outlets):,} outlets was built from "
        f"{source}, joining outlets by {weights}."
    )
    if network.settings and network.settings.survey_weight:
        text += f" Users were weighted by {network.settings.survey_weight!r}."
    if settings.detector == "auto":
        refined = "" if network.audience is None else ", refined by fitting a mixture of types of people"
        text += f" Communities were found by the Leiden algorithm on overlap beyond chance{refined}."
    else:
        text += (
            f" Communities were found by the {settings.detector} method on the "
            f"{'augmented' if settings.augmented else 'baseline'} network."
        )
    if evidence:
        text += (
            f" They were tested on held-out people ({evidence['users']:,} users in {evidence['folds']} "
            f"folds), against stand-ins matched on {', then on '.join(evidence['nulls'])}; the largest "
            "p-value counts. Selectivity estimates the share of visits that are chosen by camp, "
            "cross-fitted over the same folds. Stability comes from finding the communities again on "
            f"{evidence['resamples']} resamples of the people."
        )
    return text


def diets_method(change: Change, ambiguity: Ambiguity | None) -> str:
    """How questions 2 and 3 were answered."""
    settings, summary, learned = change.settings, change.summary, change.embedding
    if learned:
        budget = f"{learned.samples:,} samples" if learned.samples else "the default budget of samples"
        basis = (
            f"Items were embedded with second-order LINE (Tang et al. 2015; {learned.dimensions} dimensions, "
            f"{learned.negatives} negatives, rate {learned.learning_rate:g}, {budget}, users with at least "
            f"{counted(learned.min_items, 'item')})"
        )
    else:
        basis = (
            "Items were described by "
            f"{'the categories in ' + repr(settings.category) if settings.category else 'given vectors'}"
        )
    tree = (
        ""
        if settings.category
        else f" and cut into {summary['clusters']} clusters by average linkage on cosine distance"
    )
    skipped = (
        f", after leaving out their first {summary['skipped_items']}" if summary["skipped_items"] else ""
    )
    held_out = ", with vectors trained on the other half of the users" if learned else ""
    text = (
        f"{basis}{tree}. Following Kakiuchi et al. (2018), the first and last {settings.block_size} items "
        f"of {counted(summary['users'], 'user')}{skipped}, were compared by average pairwise distance (APD) "
        "and cluster diversity entropy (CDE), with paired t-tests. The part of each change that the offer "
        "explains was measured by replacing each view with another user's from about the same "
        f"time{held_out}. The rest is users' own part; a direction needs it to agree with the change and to "
        f"reach a paired d of at least {settings.min_effect:g}."
    )
    if ambiguity:
        fuzziness = ambiguity.summary.get("fuzziness")
        measure = (
            f"its fuzzy c-means memberships (fuzziness {fuzziness:g})" if fuzziness else "its categories"
        )
        text += (
            f" An item's ambiguity is the entropy of {measure}. Exposure to ambiguous items was related to "
            "the later change in CDE, adjusted for activity and starting diversity; this is an "
            "association, not a cause."
        )
    return text
