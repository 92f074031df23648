"""What the first screen and the terminal say about question 1, without a technical term."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mediadiet.communities.evidence.shape import Shape
from mediadiet.communities.evidence.trend import Pattern, Trend
from mediadiet.communities.wording import (
    DOUBTS,
    MOST,
    NEAR_CUT_OFF,
    ONE_SITTING,
    SLIGHT,
    few_paired,
    lacks_sittings,
)
from mediadiet.display.blocks import Answer
from mediadiet.inference.intervals import Estimate
from mediadiet.text import counted

if TYPE_CHECKING:
    from mediadiet.communities.evidence.assessment import Assessment
    from mediadiet.communities.methods.comparison import Comparison
    from mediadiet.communities.result import Communities

QUESTION = "Does the audience split into camps?"
TREND_QUESTION = "Is the audience fragmenting?"
NOTABLE_CALENDAR = 0.1  # From this share on, the first screen says what the calendar explains.
FEW_OUTLETS = 8  # With fewer the test is weak, however many people there are.
AGREEMENT = {0.9: "Yes, closely", 0.6: "Largely", 0.2: "In part"}  # The words for an AMI of so much or more.


def answer(found: Communities) -> Answer:
    """The headline follows the verdict and the shape."""
    card = _verdict(found)
    if found.settings.filter is None:
        return card
    note = f"Only ties that the {found.settings.filter} filter keeps were used, which can change the answer."
    return replace(card, caveat=f"{card.caveat} {note}".strip())


def _verdict(found: Communities) -> Answer:
    assessment = found.assessment
    if assessment is None:
        groups = counted(len(found.communities), "group")
        text = f"The {len(found.labels):,} outlets form {groups} by the audience that they share."
        if not found.presents_camps:
            return Answer(QUESTION, "Untested", f"{found.reason}")
        sureness = "Untested, and chance alone also gives groups."
        return Answer(QUESTION, f"Untested: {groups} of outlets", text, None, sureness, f"{found.reason}")
    if found.verdict == "structure":
        return _structure(found, assessment)
    test, text = assessment.significance, "People keep to groups of outlets no more than chance explains."
    if (test.calendar_share or 0) >= SLIGHT:
        text = (
            f"Being active at the same time explains {test.calendar_share:.0%} of what people have in common."
        )
    sureness = NEAR_CUT_OFF if test.borderline else "Faint camps could still show among more people."
    caveat = ""
    if len(found.labels) < FEW_OUTLETS:
        caveat = "With so few outlets the test is weak, and it does not count loyalty to a single one."
    return Answer(QUESTION, "No evidence of camps", text, None, sureness, caveat)


def trend_answer(trend: Trend, every: str) -> Answer:
    """Whether the same people keep more, or less, to their own communities."""
    within, caveat = trend.within, ""
    if trend.overall and trend.people_changed:
        direction = "more" if trend.overall.size.estimate > 0 else "less"
        caveat = f"People came and went, and the audience as a whole became {direction} selective."
    if trend.doubt:
        caveat = f"There is a change, but {DOUBTS[trend.doubt]}."
    if within is None:
        text = f"That needs two {every}s with enough of the same people."
        return Answer(TREND_QUESTION, "Untested", text, caveat=caveat)
    change, when = within, "from start to end"
    headline = {"fragmenting": "Yes, it is fragmenting", "converging": "No, it is converging"}.get(
        trend.verdict
    )
    if trend.pattern is Pattern.STEP and headline:
        headline, when = f"{headline}, in one step", f"in {_period(trend, every)}"
    elif trend.spike and headline:
        caveat = caveat or f"It also jumped for a while in {_period(trend, every)}."
    elif trend.spike:
        headline = f"A passing {'spike' if trend.spike.size.estimate > 0 else 'dip'}, no lasting change"
        change, when = trend.spike, f"in {_period(trend, every)}"
    moved, sureness = _in_points(change.size)
    text = f"The share of visits that the same people choose by camp {moved} {when}."
    return Answer(TREND_QUESTION, headline or "No evidence of a change", text, None, sureness, caveat)


def _in_points(size: Estimate) -> tuple[str, str]:
    """A change and its interval, with enough digits to tell the two ends apart.

    >>> _in_points(Estimate(0.0002, -0.0001, 0.0005))
    ('rose by 0.02 percentage points', 'The true change is probably between -0.01 and +0.05 points.')
    >>> _in_points(Estimate(-0.12, -0.15, -0.09))[0]
    'fell by 12 percentage points'
    """
    points, low, high = (100 * each for each in (size.estimate, size.low, size.high))
    digits = next((digits for digits in range(3) if high - low >= 2 * 10**-digits), 3)
    return (
        f"{'rose' if points > 0 else 'fell'} by {abs(points):.{digits}f} percentage points",
        f"The true change is probably between {low:+z.{digits}f} and {high:+z.{digits}f} points.",
    )


def label_answer(found: Communities) -> Answer | None:
    """Whether people keep to the user's own groups of outlets."""
    measured = found.assessment and found.assessment.label_selectivity
    if found.known is None or found.assessment is None or not measured or measured.overall is None:
        return None
    question, size = f"Do people keep to the groups in {found.known.label.name!r}?", measured.overall
    if size.estimate == 0:
        text = "People keep to these groups no more than they would to random ones."
        sureness = f"Up to {max(size.high, 0.01):.0%} of visits could still be chosen by group."
        return Answer(question, "No evidence that they do", text, None, sureness)
    text = f"{_share(size.estimate, found.assessment)} of the average person's visits are chosen by group."
    sureness = f"The true share is probably between {size.low:.0%} and {size.high:.0%}."
    if not found.assessment.repeats:
        sureness = f"That floor is probably between {size.low:.0%} and {size.high:.0%}."
    return Answer(question, "Yes, mostly" if size.estimate > MOST else "Yes, in part", text, None, sureness)


def match_answer(found: Communities) -> Answer:
    """Whether the communities are the user's own groups, where no people show who keeps to those."""
    assert found.known is not None
    question = f"Do the communities match the groups in {found.known.label.name!r}?"
    if not found.presents_camps:
        return Answer(question, "There are none to match", "The data gave no communities to rely on.")
    if len(found.known.names) == 1:
        return Answer(question, "There is only one group", "Every labelled outlet has the same label.")
    ami = found.known.scores.ami
    text = f"They agree at {ami:z.2f}, where 0 is chance and 1 is a perfect match."
    return Answer(
        question, _degree(ami), text, sureness="Untested: this figure comes with no margin of error."
    )


def methods_answer(comparison: Comparison) -> Answer:
    """Whether the choice of method matters."""
    question, ami = "Do other methods find the same communities?", comparison.summary["agreement"]
    if ami is None:
        return Answer(question, "Too few find any", "Fewer than two methods sort the outlets into groups.")
    text = f"Two methods typically agree at {ami:z.2f}, where 0 is chance and 1 is a perfect match."
    return Answer(
        question, _degree(ami), text, caveat="Methods can agree on noise, so this is no evidence of camps."
    )


def _period(trend: Trend, every: str) -> str:
    """When the step or the spike came."""
    form = {"month": "%B %Y", "year": "%Y"}.get(every, f"the {every} of %Y-%m-%d")
    return f"{trend.period:{form}}"


def _share(selectivity: float, assessment: Assessment) -> str:
    """Without repeat visits it is a lower bound."""
    if selectivity < 0.01:
        return "Under 1%"
    return f"{'About' if assessment.repeats else 'At least'} {selectivity:.0%}"


def _degree(agreement: float) -> str:
    return next((words for least, words in AGREEMENT.items() if agreement >= least), "Hardly")


def _structure(found: Communities, assessment: Assessment) -> Answer:
    camps, size = int((found.communities["people_share"] > 0).sum()), found.selectivity
    few = found.in_camps is not None and found.in_camps.high < MOST
    headline = {
        Shape.CAMPS: f"Only a minority does, into {counted(camps, 'camp')}"
        if few
        else f"Yes, into {counted(camps, 'camp')}",
        Shape.SPECTRUM: "No: tastes differ along a spectrum",
        Shape.UNCLEAR: "Tastes differ, but not into clear camps",
    }[assessment.shape or Shape.UNCLEAR]
    text = "People keep to groups of outlets more than chance explains."
    if size and size.estimate:
        by = "camp" if assessment.shape is Shape.CAMPS else "taste for one kind of outlet"
        share = _share(size.estimate, assessment)
        text = f"{share} of the average person's visits are chosen by {by}; the rest go anywhere."
    sureness = "Very sure that tastes differ: the pattern held when checked on other people."
    if assessment.separation and assessment.separation.barely_camps:
        sureness += " It is less sure that they form camps and not a spectrum."
    notes = [ONE_SITTING] if lacks_sittings(found) else few_paired(assessment)
    if (timing := assessment.significance.calendar_share or 0) >= NOTABLE_CALENDAR:
        amount = "Most" if timing > MOST else "Some"
        notes.insert(0, f"{amount} of this is timing: people active at the same time meet the same offer.")
    if (rival := assessment.selectivity.if_both_are_camps) is not None:
        notes.append(
            "This counts only the group that stands out. If the other people share a taste too, which the "
            f"data cannot tell, the share is {rival:.0%}."
        )
    if assessment.significance.borderline:
        sureness = "This is near the cut-off: another sample of the same audience could show no pattern."
    return Answer(QUESTION, headline, text, None, sureness, " ".join(notes))
