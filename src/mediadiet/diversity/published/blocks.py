"""Blocks: runs of a fixed number of items from one user's history. They never overlap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mediadiet.arrays import Bools, Ints, Sparse, opens
from mediadiet.data.log import Log, remembered
from mediadiet.diversity.cohort import Attrition, Cohort
from mediadiet.settings.diversity import PAPER_SKIP, VERDICT_USERS, DiversitySettings
from mediadiet.text import counted


@dataclass(frozen=True, eq=False)
class Histories:
    """Views by user, then by time. Those not `counted` join no block."""

    user: Ints
    item: Ints
    counted: Bools
    block_size: int
    count_repeats: bool

    def where(self, rows: Bools | Ints) -> Self:
        """These rows alone; users and items keep their numbers."""
        return replace(self, user=self.user[rows], item=self.item[rows], counted=self.counted[rows])

    def without_first(self, items: int) -> Self:
        """With each user's first `items` no longer counted. They are counted as a block's are."""
        skipped = replace(self, block_size=min(items, len(self.user) + 1)).blocks()
        skipped = skipped[opens(self.owners(skipped))]
        last_skipped = np.full(self.user.max(initial=0) + 1, len(self.user), np.int32)
        last_skipped[self.owners(skipped)] = skipped[:, -1]
        later = np.arange(len(self.user), dtype=np.int32) > last_skipped[self.user]
        return replace(self, counted=self.counted & later)

    def blocks(self, *, backwards: bool = False) -> Ints:
        """The rows of every whole block, one block a line, filled from either end of each history."""
        from mediadiet.diversity.published.block_kernels import fill_blocks

        counted = self.counted
        if not self.count_repeats:  # A reload must not carry an item over into the next block.
            counted = counted & (opens(self.user) | opens(self.item))
        rows: Ints = np.flatnonzero(counted)[:: -1 if backwards else 1].astype(np.int32)
        if len(rows):
            rows = fill_blocks(rows, self.user, self.item, self.block_size, self.count_repeats)
        blocks = rows.reshape(-1, self.block_size)
        return blocks[::-1, ::-1] if backwards else blocks

    def owners(self, blocks: Ints) -> Ints:
        """The user of each block."""
        return self.user[blocks[:, 0]]

    def ends(self) -> tuple[Ints, Ints]:
        """The start block and the end block of each user whose history has room for both."""
        start, end = self.blocks(), self.blocks(backwards=True)
        start, end = start[opens(self.owners(start))], end[opens(self.owners(end)[::-1])[::-1]]
        apart = start[:, -1] < end[:, 0]
        return start[apart], end[apart]


@remembered
def select_histories(log: Log, settings: DiversitySettings, skip: int) -> tuple[Histories, Attrition]:
    """The histories under the paper's rules, less their first `skip` items, and whom the rules remove."""
    cohort, order = Cohort.of(log, settings), log.order(settings.seed)
    if log.count is not None and settings.count_repeats:
        # Further visits than these could change neither the start block nor the end block.
        most = min((settings.skip_items or PAPER_SKIP) + 2 * settings.block_size, int(log.count.max()))
        order = np.repeat(order, log.count[order].clip(max=most))
    # Most users of a large log have too few views for two blocks.
    user = log.user[order]
    long = (np.bincount(user) >= 2 * settings.block_size)[user]
    order, user = order[long], user[long]
    histories = Histories(
        user, log.item[order], cohort.chosen[user], settings.block_size, settings.count_repeats
    )
    size = f"{settings.block_size} {'views' if settings.count_repeats else 'different items'}"
    mend = "Use a longer log or lower --block-size" + (
        "." if settings.count_repeats else ", or use --count-repeats."
    )
    attrition = cohort.attrition.after(f"Two blocks of {size}", mend, len(histories.ends()[0]))
    if settings.drop_joining_day:
        histories = replace(histories, counted=histories.counted & cohort.settled[order])
        rule = "Two blocks after the joining day"
        attrition = attrition.after(rule, "Turn off --drop-joining-day.", len(histories.ends()[0]))
    if skip:
        histories = histories.without_first(skip)
        rule = f"Two blocks after the first {counted(skip, 'item')}"
        attrition = attrition.after(rule, "Lower --skip-items.", len(histories.ends()[0]))
    return histories, attrition


def choose_skip(sample: Log, settings: DiversitySettings) -> tuple[int, Attrition]:
    """The items to skip, and the sample's attrition. By default the paper's, unless few users have room."""
    skip = PAPER_SKIP if settings.skip_items is None else settings.skip_items
    _, attrition = select_histories(sample, settings, skip)
    if settings.skip_items is None and attrition.left < min(VERDICT_USERS, max(attrition.steps[-2][2], 1)):
        return 0, Attrition(attrition.steps[:-1])
    return skip, attrition


def incidence(blocks: Ints, items: int) -> Sparse:
    """Blocks of items as a blocks-by-items matrix. A repeated item has an entry for each view."""
    from scipy.sparse import csr_array

    starts = np.arange(0, blocks.size + 1, blocks.shape[1])
    return csr_array((np.ones(blocks.size), blocks.flatten(), starts), shape=(len(blocks), items))
