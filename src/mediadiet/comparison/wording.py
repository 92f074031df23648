"""A comparison in sentences. Only a randomized one speaks of effects."""

from dataclasses import replace

import numpy as np

from mediadiet.comparison.design import Design, listing
from mediadiet.comparison.differences import Adjustment, ContrastVerdict, Difference
from mediadiet.comparison.evidence import Evidence
from mediadiet.comparison.instruments import Measure
from mediadiet.display.blocks import Answer
from mediadiet.inference.student import ROUNDING
from mediadiet.settings.base import CONFIDENCE, SIGNIFICANCE
from mediadiet.settings.log import parse_moment
from mediadiet.slant.scales import ScoreSource
from mediadiet.text import counted, p_text

QUESTION = "Is there a difference?"
QUESTIONS = {
    Design.GROUPS: "Do the groups differ?",
    Design.EXPERIMENT: "Do the groups differ since the launch?",
    Design.BEFORE_AFTER: "Has anything changed since the date?",
    Design.SOURCES: "Do the sources differ?",
}
MEANINGS = {
    Measure.BREADTH: "how varied one person's views are, from one sitting to another",
    Measure.SAMENESS: "the chance that two people's views of one day are the same item",
    Measure.SELECTIVITY: "the share of views chosen by community",
    Measure.SLANT: "the mean score of the outlets in a person's diet",
    Measure.EXTREMITY: "how far those outlets lie from the centre",
}
SUBJECTS = {
    Measure.BREADTH: "how varied a person's views are",
    Measure.SAMENESS: "how often people view the same item",
    Measure.SELECTIVITY: "the share of views chosen by community",
    Measure.SLANT: "the slant of the average diet",
    Measure.EXTREMITY: "the extremity of the average diet",
}
DIRECTIONS = {  # higher, then lower
    Measure.BREADTH: ("wider diets", "narrower diets"),
    Measure.SAMENESS: ("a more alike audience", "a less alike audience"),
    Measure.SELECTIVITY: ("more selective choices", "less selective choices"),
    Measure.SLANT: ("diets further right", "diets further left"),
    Measure.EXTREMITY: ("more extreme diets", "less extreme diets"),
}
ON_AXIS = ("diets higher on the leading axis", "diets lower on the leading axis")
BOTH_CAN_HOLD = "Both can hold at once, as when everyone is shown the same varied items."
IN_HEADLINE = 2  # measures
SHOWN_GROUPS = 5  # Further ones are left to the table.
VERY_SURE = 0.001


def answer(evidence: Evidence) -> Answer:
    """The card and the terminal's lines, without the chart."""
    lead = leading(evidence)
    question = "Did it make a difference?" if evidence.causal else QUESTIONS[evidence.plan.design]
    if lead.found:
        how, odds = ("Very", VERY_SURE) if lead.p < VERY_SURE else ("Fairly", SIGNIFICANCE)
        sureness = f"{how} sure. Chance alone would give this less than once in {1 / odds:,.0f} tries."
        text = _size(evidence, lead)
    else:
        rows = [row for row in evidence.differences.rows if row.measure is lead.measure]
        bound = max(rows, key=_furthest)
        amount = _amount(bound, _furthest(bound))
        text = f"Any difference in {SUBJECTS[lead.measure]} is probably under {amount}."
        unseen = max(rows, key=lambda row: row.detectable)
        sureness = (
            f"This log would show a difference of {_amount(unseen, unseen.detectable)} four times in five."
        )
    return Answer(question, headline(evidence), text, None, sureness, _caveat(evidence, lead))


def leading(evidence: Evidence) -> Difference:
    """The comparison that the card is about: the first measure in the clearest group's headline."""
    return _headline_rows(evidence)[0] if evidence.found else evidence.differences.rows[0]


def headline(evidence: Evidence) -> str:
    design, control, at = evidence.plan.design, _name(evidence, evidence.plan.groups[0]), _date(evidence)
    if not evidence.found:
        if design is Design.BEFORE_AFTER:
            return f"No evidence of a change since {at}"
        what = "an effect, compared with" if evidence.causal else "a difference from"
        return f"No evidence of {what} {control}"
    rows = _headline_rows(evidence)
    group, both = _name(evidence, rows[0].group), rows[0].group in evidence.wider_and_more_alike
    what = (", yet " if both else " and ").join(_direction(evidence, row) for row in rows)
    if evidence.causal:
        sentence = f"{group} led to {what}"
    elif design is Design.BEFORE_AFTER:
        sentence = f"The time since {at} shows {what}"
    else:
        sentence = f"Compared with {control}, {group} shows {what}"
    others = list({row.group for row in evidence.found} - {rows[0].group})
    if len(others) > 1:
        kind = "sources" if design is Design.SOURCES else "groups"
        return f"{sentence}; {len(others)} more {kind} differ too"
    return f"{sentence}; {_name(evidence, others[0])} differs too" if others else sentence


def findings(evidence: Evidence) -> list[str]:
    """The answer, then each comparison with its figures, then the checks."""
    card, rows = answer(evidence), evidence.differences.rows
    sentences = [f"{card.headline}. {card.text}", _design(evidence)]
    if len(evidence.plan.groups) == 2:
        sentences.append(_figures(evidence, rows))
    else:
        groups = list(dict.fromkeys(row.group for row in evidence.found))[:SHOWN_GROUPS]
        sentences += [
            _figures(evidence, [row for row in rows if row.found and row.group == name]) for name in groups
        ]
        tally = f"{len(evidence.found):,} of {counted(len(rows), 'comparison')}"
        sentences.append(f"There is evidence of a difference in {tally}. The contrast table has them all.")
    if len(rows) > 1:
        sentences.append(f"The p-values are corrected for {len(rows):,} comparisons; the intervals are not.")
    sentences += [
        f"{measure.capitalize()} was not compared. {why}" for measure, why in evidence.skipped.items()
    ]
    sentences += [_both(evidence), _offer(evidence), _fewer_measured(evidence), *_check(evidence)]
    if evidence.found or evidence.settings.randomized:
        sentences.append(_reading(evidence))
    return list(filter(None, sentences))


def _headline_rows(evidence: Evidence) -> list[Difference]:
    """The clearest group's clearest differences. Slant is there only if it was asked for, so it leads."""
    rows = [row for row in evidence.found if row.group == evidence.found[0].group]
    first = (
        [Measure.BREADTH, Measure.SAMENESS]
        if rows[0].group in evidence.wider_and_more_alike
        else [Measure.SLANT]
    )
    rows.sort(key=lambda row: first.index(row.measure) if row.measure in first else len(first))
    return rows[:IN_HEADLINE]


def _name(evidence: Evidence, group: str) -> str:
    """A group in a sentence. A code such as 1, B or true says nothing without its column."""
    coded = len(group) == 1 or group.isdecimal() or group.casefold() in ("true", "false", "yes", "no")
    return repr(f"{evidence.plan.column} = {group}" if coded else group)


def _date(evidence: Evidence) -> str:
    if evidence.settings.at is None:
        return ""
    moment = parse_moment(evidence.settings.at, "at")
    return f"{moment.day} {moment:%B %Y}" + (f", {moment:%H:%M}" if moment.hour or moment.minute else "")


def _direction(evidence: Evidence, row: Difference) -> str:
    ruler = evidence.instruments.ruler
    on_axis = row.measure is Measure.SLANT and ruler is not None and ruler.scale.source is ScoreSource.AXIS
    return (ON_AXIS if on_axis else DIRECTIONS[row.measure])[row.verdict is ContrastVerdict.LOWER]


def _places(evidence: Evidence, row: Difference) -> tuple[str, str]:
    if evidence.plan.design is Design.BEFORE_AFTER:
        return "after the date", "before it"
    word = "from" if evidence.plan.design is Design.SOURCES else "in"
    return f"{word} {_name(evidence, row.group)}", f"{word} {_name(evidence, evidence.plan.groups[0])}"


def _size(evidence: Evidence, row: Difference) -> str:
    """One sentence with one figure."""
    here, there = _places(evidence, row)
    higher, amount = row.verdict is ContrastVerdict.HIGHER, _amount(row, abs(row.gap.value))
    more, ruler = "more" if higher else "less", evidence.instruments.ruler
    if row.measure is Measure.BREADTH:
        if not _is_relative(row):
            return f"A person's views differ from each other {here}, and hardly at all {there}."
        return f"A person's views are {amount} {more} varied {here} than {there}."
    if row.measure is Measure.SAMENESS:
        start = "Two people's views of one day are"
        if not _is_relative(row):
            return f"{start} the same item {_percent(row.level)} of the time {here}, and never {there}."
        if (times := row.level / row.control_level) >= 2:
            return f"{start} {times:.1f} times as likely to be the same item {here} as {there}."
        return f"{start} {amount} {more} likely to be the same item {here} than {there}."
    if row.measure is Measure.SELECTIVITY:
        return f"People choose {amount} {more} of their views by community {here} than {there}."
    assert ruler is not None
    way = f"{'higher' if higher else 'lower'} on the axis"
    if row.measure is Measure.EXTREMITY:
        way = "further from the centre" if higher else "nearer the centre"
    elif ruler.scale.source is not ScoreSource.AXIS:
        way = f"further {'right' if higher else 'left'}"
    low, high = (ruler.scale.centre + side * ruler.scale.end for side in (-1, 1))
    scale = f"on a scale from about {_rounded(low)} to {_rounded(high)}"
    return f"The average diet lies {amount} {way} {here} than {there}, {scale}."


def number_form(measure: Measure) -> str:
    """Sameness is a small chance, which reads best in per cent."""
    return "z.3%" if measure is Measure.SAMENESS else "z.3f"


def _is_relative(row: Difference) -> bool:
    """Whether a difference reads best as a share of the control's level."""
    return row.measure in (Measure.BREADTH, Measure.SAMENESS) and row.control_level > ROUNDING


def _amount(row: Difference, size: float) -> str:
    if _is_relative(row):
        return _percent(size / row.control_level)
    if row.measure is Measure.SELECTIVITY:
        return f"{_percent(size).removesuffix('%')} percentage points"
    return _rounded(size)


def _rounded(number: float) -> str:
    """To two significant digits, without an exponent."""
    return np.format_float_positional(number, 2, fractional=False, trim="-")


def _percent(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.0995 else f"{_rounded(100 * share)}%"


def _furthest(row: Difference) -> float:
    return max(-row.gap.interval.low, row.gap.interval.high)


def _gap(row: Difference) -> str:
    """A difference with its interval. As "+1%", one of sameness would read as a share of the level."""
    if row.measure is Measure.SAMENESS:
        points = replace(row.gap, value=100 * row.gap.value, error=100 * row.gap.error)
        return f"in percentage points, {points.interval:+z.3f}"
    return f"{row.gap.interval:+z.3f}"


def _figures(evidence: Evidence, rows: list[Difference]) -> str:
    """One group's paragraph."""
    (here, there), sentences = _places(evidence, rows[0]), []
    for row in rows:
        form = number_form(row.measure)
        gap = f"{_gap(row)}, {p_text(row.p)}"
        if row.found:
            levels = f"{row.level:{form}} against {row.control_level:{form}}"
            sentences.append(
                f"{row.measure.capitalize()} is {row.verdict} {here} than {there}, at {levels}: {gap}."
            )
        else:
            chance = "chance among this many comparisons" if row.gap.p < 1 - CONFIDENCE else "chance"
            sentences.append(
                f"The gap in {row.measure} {here} is within {chance}: {gap}; the smallest detectable is "
                f"{row.detectable:{form}}."
            )
    return " ".join(sentences)


def _design(evidence: Evidence) -> str:
    plan, at = evidence.plan, _date(evidence)
    people = counted(len(evidence.readings.people), "person", "people")
    if plan.design is Design.BEFORE_AFTER:
        return f"Each of {people} is compared with themselves, from {at} on against the time before."
    if plan.design is Design.SOURCES:
        return f"Each of {people} is compared with themselves, across the sources in {plan.column!r}."
    groups = f"This compares {people} in {counted(len(plan.groups), 'group')} of {plan.column!r}"
    if plan.design is Design.GROUPS:
        return f"{groups}."
    if all(row.adjustment is Adjustment.NONE for row in evidence.differences.rows):
        return f"{groups}, from {at} on. The log has too little from before then to adjust for."
    return f"{groups}, from {at} on, adjusted for each person's figures before."


def _both(evidence: Evidence) -> str:
    if not evidence.wider_and_more_alike:
        return ""
    where = "" if len(evidence.plan.groups) == 2 else f" in {listing(evidence.wider_and_more_alike)}"
    return f"Each person ranges more widely{where}, while people see more of the same items as each other."


def _offer(evidence: Evidence) -> str:
    if evidence.offer is None:
        return ""
    offer, own = evidence.offer.offer, evidence.offer.own
    return (
        f"Of the change in breadth, {offer.interval:+.3f} goes with the offer, which is what other people "
        f"viewed at the same times. People's own part is {own.interval:+.3f}."
    )


def _fewer_measured(evidence: Evidence) -> str:
    """An arm that loses its readers must not pass for one in which nothing happened."""
    shares = evidence.unequal_shares
    if not shares:
        return ""
    lead = leading(evidence).group
    group = lead if lead in shares else next(iter(shares))
    own, control = shares[group]
    here, there = _name(evidence, group), _name(evidence, evidence.plan.groups[0])
    return (
        f"A {'smaller' if own < control else 'larger'} share of {here} than of {there} has enough visits to "
        "measure, and the log cannot show the diets of the rest."
    )


def _check(evidence: Evidence) -> list[str]:
    earlier, unalike = evidence.differences.earlier, evidence.unalike_before
    sentences = [
        f"Before the launch, {row.measure} was already {row.verdict} in {row.group!r}: {_gap(row)}."
        for row in unalike[:SHOWN_GROUPS]
    ]
    if earlier and not unalike:
        sentences.append("Before the launch, there is no evidence that the groups differed.")
    changed = dict.fromkeys(
        row.measure for row in evidence.differences.rows if row.adjustment is Adjustment.CHANGE
    )
    if changed:
        sentences.append(
            f"Where a group may have started apart from the control ({', '.join(changed)}), the difference "
            "is that between their changes. It assumes that the gap would otherwise have stayed as it was."
        )
    return sentences


def _reading(evidence: Evidence) -> str:
    """What the design can and cannot show."""
    design = evidence.plan.design
    if evidence.causal:
        return "Assignment was declared random, so a difference is an effect of the treatment."
    if evidence.settings.randomized:
        return (
            "Random groups would hardly have differed before the launch, so check the date, and how these "
            "were assigned."
        )
    if design is Design.BEFORE_AFTER:
        return "Without a control group, anything else that changed at that time is part of the difference."
    if design is Design.SOURCES:
        return "This is an association: people may turn to each source for different things."
    return (
        "This is an association: the groups may differ in other ways. If they are random, add --randomized."
    )


def _caveat(evidence: Evidence, lead: Difference) -> str:
    remarks = [BOTH_CAN_HOLD if lead.group in evidence.wider_and_more_alike else ""]
    if lead.group in evidence.unequal_shares or not lead.found:
        remarks.append(_fewer_measured(evidence))
    if lead.adjustment is Adjustment.CHANGE:
        remarks.append("The groups started apart, so this is about how the gap has changed.")
    if not lead.found:
        doubted = evidence.settings.randomized and not evidence.causal
        return " ".join(filter(None, [*remarks, _reading(evidence) if doubted else ""]))
    if lead.measure is Measure.BREADTH and (offer := evidence.offer):
        if offer.own.p >= SIGNIFICANCE or offer.own.value * lead.gap.value < 0:
            remarks.append("The change goes with what was on offer; people's own choices do not show it.")
        elif offer.offer.value / lead.gap.value > 0.5:
            remarks.append("Most of the change goes with what was on offer.")
    remarks.append("" if evidence.causal else _reading(evidence))
    return " ".join(filter(None, remarks))
