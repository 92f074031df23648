"""A change in diversity in plain words."""

from typing import Any

import polars as pl

from mediadiet.diversity.spaces import APD, CDE
from mediadiet.diversity.tables import MEASURES
from mediadiet.diversity.verdict import NEAR_CUTOFF, Evidence
from mediadiet.inference.intervals import Estimate
from mediadiet.results import counted, p_text
from mediadiet.settings.base import SIGNIFICANCE
from mediadiet.settings.diversity import VERDICT_USERS

HEADLINES = {
    "narrowing": "Users' diets are narrowing, beyond what the changing offer explains.",
    "widening": "Users' diets are widening, beyond what the changing offer explains.",
    "mixed": "The change is mixed: {mixture}.",
    "converging": "Users are converging on the same content.",
    "no evidence": "There is no evidence that users' diets are narrowing or widening.",
}
OBSTACLES = {
    "users": f"fewer than {VERDICT_USERS} users could be checked against the offer",
    "vectors": "it is not found with vectors trained on other users",
    "offer": "the changing offer explains {share}",
    "size": "users' own part is too small to matter (d = {own_d:+.2f})",
    "rarity": "it fades when users are compared with others on equally popular items",
    "tree": "it does not survive another way of clustering the items",
    "fold": "it is not found in both halves of the users",
    "doubt": "the offer, or the popularity of what users chose, moved too much to trust an own part of this size",
    None: "a shift to the same content can pass for widening",
}
SHOWN_GROUPS = 5  # Further comparisons are left to the table.


def describe_change(evidence: Evidence, tables: dict[str, pl.DataFrame], users: int) -> list[str]:
    """The verdict, its size, the paper's figures, and why they differ from it."""
    apd, cde = rows = tables["changes"].to_dicts()
    headline = HEADLINES[evidence.verdict].format(mixture=_mixture(apd, tables["scales"]))
    if evidence.near_cutoff:
        headline += f" {NEAR_CUTOFF}"
    sentences = [headline, *_convergence(evidence)]
    if apd["own_low"] is not None:
        sentences.append(
            f"From their first block of {evidence.settings.block_size} items to their last, users' own change is "
            f"{_estimate(apd, 'own'):+.3f} in the distance between items (APD, d = {apd['own_d']:+.2f}) and "
            f"{_estimate(cde, 'own'):+.3f} in the spread over clusters (CDE, d = {cde['own_d']:+.2f})."
        )
    paper = " and ".join(
        f"{row['measure'].upper()} goes from {row['start']:.3f} to {row['end']:.3f} ({p_text(row['p'])})"
        for row in rows
    )
    sentences.append(f"By the paper's method, over {counted(users, 'user')}, {paper}.")
    sentences += [text for row in rows if (text := _disagreement(row, evidence))]
    return sentences + (_groups(tables["groups"]) if "groups" in tables else [])


def _estimate(row: dict[str, Any], name: str) -> Estimate:
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def _mixture(apd: dict[str, Any], scales: pl.DataFrame) -> str:
    sides = []
    for direction, word in (("widening", "wider"), ("narrowing", "narrower")):
        sizes = [f"{size:,}" for size in scales.filter(direction=direction)["clusters"]]
        ways = [f"across {', '.join(sizes)} clusters"] if sizes else []
        ways += ["in the distance between items"] if apd["direction"] == direction else []
        sides.append(f"{word} {' and '.join(ways)}")
    return ", but ".join(sides)


def _convergence(evidence: Evidence) -> list[str]:
    if not evidence.converges():
        return []
    return [
        "The chance that two users view the same item, among items on offer throughout, grew by a factor of "
        f"{evidence.convergence.ratio:.1f}."
    ]


def _disagreement(row: dict[str, Any], evidence: Evidence) -> str | None:
    measure, name, sign = MEASURES[row["measure"]], row["measure"].upper(), 1 if row["change"] > 0 else -1
    if row["p"] >= SIGNIFICANCE:
        hidden = evidence.direction(measure) and evidence.verdict != "converging"
        return (
            f"That method misses the {row['direction']} in {name}, which other users' vectors show."
            if hidden
            else None
        )
    obstacle = evidence.obstacle(measure, sign)
    other = evidence.direction(CDE if measure == APD else APD)
    agrees = evidence.verdict == ("widening" if sign > 0 else "narrowing") and sign in (
        other,
        evidence.direction(measure),
    )
    if agrees or (obstacle is None and evidence.verdict != "converging"):
        return None
    share = (row["supply"] or 0) / (row["held_out"] or 1)
    explained = (
        "all of it" if share >= 1 else f"{share:.0%} of it" if share > 0.5 else "enough of it to leave doubt"
    )
    reason = OBSTACLES[obstacle].format(share=explained, own_d=row["own_d"] or 0)
    if obstacle in ("size", "rarity", "tree", "fold", "doubt") and share > 0.5:
        reason = f"the changing offer explains {explained}, and the rest does not stand up to the checks"
    return f"That method would call the change in {name} {'widening' if sign > 0 else 'narrowing'}, but {reason}."


def _groups(groups: pl.DataFrame) -> list[str]:
    compared = groups.drop_nulls("own_difference_low").partition_by("group", maintain_order=True)
    sentences = []
    for apd, cde in (rows.to_dicts() for rows in compared[:SHOWN_GROUPS]):
        sentences.append(
            f'The own change of group "{apd["group"]}" minus that of "{apd["reference"]}" is '
            f"{_estimate(apd, 'own_difference'):+.3f} in APD, {p_text(apd['own_p'])}, and "
            f"{_estimate(cde, 'own_difference'):+.3f} in CDE, {p_text(cde['own_p'])}."
        )
    return sentences
