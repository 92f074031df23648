"""How much each person used each outlet, in the chosen unit."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mediadiet.arrays import Bools, Floats, Ints, Sparse
from mediadiet.data.log import Log
from mediadiet.data.ordering import distinct_pairs
from mediadiet.data.selection import viewing_seconds
from mediadiet.errors import InputError
from mediadiet.inference.sittings import PAUSE_SECONDS, count_sittings, number_sittings

HEAVIEST = 0.01  # The share of people whom the check of robustness leaves out.


class Unit(StrEnum):
    """What is added up."""

    VISITS = "visits"
    TIME = "time"  # seconds
    DAYS = "days"  # days on which the person visited the outlet
    PEOPLE = "people"  # 1 for each outlet that the person used


def available_units(log: Log, chosen: Unit) -> list[Unit]:
    """The chosen unit, then the others that the log records."""
    if chosen is Unit.DAYS and log.time is None:
        raise InputError("--unit days needs a log with times. Name their column with --time.")
    if chosen is Unit.TIME and log.time is None and log.duration is None:
        raise InputError("--unit time needs a log with durations. Name their column with --duration.")
    if is_checklist(log):
        return [Unit.PEOPLE]
    lacking = {Unit.TIME: log.duration is None, Unit.DAYS: log.time is None}
    return [chosen, *(unit for unit in Unit if unit is not chosen and not lacking.get(unit))]


def is_checklist(log: Log) -> bool:
    """Whether this is a survey of yes and no, which has no visits to count."""
    return log.origin.settings.wide and log.time is None and log.duration is None and log.visits.max() <= 1


@dataclass(frozen=True, eq=False)
class Usage:
    """A log's users and outlets, divided into draws: the occasions on which a person chose afresh.

    An entry is the use of one outlet in one draw. Entries are in order of user, draw and outlet.
    """

    user: Ints
    outlet: Ints
    amount: Floats
    draw: Ints
    draw_user: Ints  # of each draw
    repeats: Floats  # of each draw: the like draws that it stands for, among which its amount is divided
    shape: tuple[int, int]  # users and outlets

    @classmethod
    def of(cls, log: Log, unit: Unit, *, by_sitting: bool = False) -> Self:
        """A draw is a visit or, if asked, a sitting. By days it is a day, and by people an outlet."""
        shape = len(log.users), len(log.items)
        if unit is Unit.DAYS or (by_sitting and unit is not Unit.PEOPLE):
            draw = _number_days(log) if unit is Unit.DAYS else number_sittings(log)
            draw_user = np.zeros(draw.max(initial=-1) + 1, np.int32)
            draw_user[draw] = log.user
            used = _add_up(log, unit, draw, len(draw_user))
            draw = entry_rows(used)
            return cls(
                draw_user[draw], used.indices, used.data, draw, draw_user, np.ones(len(draw_user)), shape
            )
        used = _add_up(log, unit, log.user, shape[0])
        user = entry_rows(used)
        repeats = log.visits.data.astype(float) if unit is not Unit.PEOPLE else np.ones(len(user))
        return cls(user, used.indices, used.data, np.arange(len(user)), user, repeats, shape)

    @property
    def matrix(self) -> Sparse:
        """Users by outlets."""
        used = self.amount > 0
        return csr_array((self.amount[used], (self.user[used], self.outlet[used])), self.shape)


def has_sittings(log: Log) -> bool:
    """Whether most users came back for a second sitting. If not, visits have to serve as draws."""
    return log.time is not None and bool(np.median(count_sittings(log)) > 1)


def without_heaviest(total: Floats) -> Bools:
    """Everyone but the 1% of users with the largest totals. People with equal totals stay or go together."""
    used = np.sort(total[total > 0])
    heaviest = int(np.ceil(HEAVIEST * len(used)))
    return total <= (used[-heaviest - 1] if len(used) > heaviest else np.inf)


def entry_rows(matrix: Sparse) -> Ints:
    """The row of each entry of a CSR matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def _add_up(log: Log, unit: Unit, row: Ints, rows: int) -> Sparse:
    amount = np.ones(len(log)) if log.count is None else log.count.astype(float)
    if unit is Unit.TIME:
        seconds = np.nan_to_num(viewing_seconds(log).astype(float))
        if log.duration is None:
            seconds[seconds > PAUSE_SECONDS] = 0  # The gap after a sitting says nothing of its last visit.
        amount = np.round(seconds * 1024) / 1024  # Such fractions add up exactly, in any order of the rows.
    used = csr_array((amount, (row, log.item)), (rows, len(log.items)))
    if unit in (Unit.DAYS, Unit.PEOPLE):
        used.data[:] = 1
    return used


def _number_days(log: Log) -> Ints:
    assert log.time is not None
    return distinct_pairs(log.user, log.days(log.time))[2]
