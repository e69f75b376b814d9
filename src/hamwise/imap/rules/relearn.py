"""Finding the wrong labels among lessons that were learned before any model could judge them.

A model agrees with what it has just been taught, so the least convincing lessons are taken back and judged by the rest.
For lessons from Junk, in 45 trials on three corpora, with 15 to 250 spam, that spared 128 of 144 good messages and
held back 0.5% of the spam. Asking the model without taking them back spared 44.
"""

import math
from collections.abc import Iterable, Mapping

from hamwise.evaluation.guesses import can_judge
from hamwise.filter import Digest, Filter
from hamwise.imap.context import Learned, Pass
from hamwise.imap.sync.records import Placement

_MOST_A_BATCH = 25  # a tenth of its spam, or so
_MOST_TAKEN_BACK = 1 / 4  # of the model's spam, as the rest has to judge them; a third spared two more


def least_convincing(
    model: Filter, lessons: Iterable[tuple[Placement, Digest]], most: int = _MOST_A_BATCH
) -> dict[int | None, Digest]:
    """By the ids of their placements."""
    ranked = sorted(lessons, key=lambda lesson: model.classify(lesson[1]).score)
    return {placement.id: digest for placement, digest in ranked[:most]}


def reconsider(ctx: Pass, in_hand: Mapping[int | None, Digest], learned: Mapping[str, Learned]) -> None:
    """Suspects that the other lessons take for ham stay forgotten, and are questioned."""
    model, suspects = ctx.filter, ctx.state.placements("suspect", placed=True)
    if not suspects or not can_judge(model):
        return
    earlier = ctx.downloaded(placement for placement in suspects if placement.id not in in_hand)
    lessons = [(placement, sample.digest) for placement, _, sample in earlier if sample]
    lessons += [(placement, in_hand[placement.id]) for placement in suspects if placement.id in in_hand]
    standing = [(placement, digest) for placement, digest in lessons if model.label_of(digest) == "spam"]
    taken = len(lessons) - len(standing)  # by a pass that was interrupted
    weakest = least_convincing(
        model, standing, max(math.ceil(_MOST_TAKEN_BACK * (model.totals().spam + taken)) - taken, 0)
    )
    model.forget_keys({digest.key for digest in weakest.values()})
    doubts = {placement.id: (placement, digest) for placement, digest in lessons if model.label_of(digest) is None}
    while plain := [lesson for lesson in doubts.values() if model.classify(lesson[1]).verdict != "ham"]:
        model.learn_many((digest, "spam", ctx.account.origin(placement.folder)) for placement, digest in plain)
        for placement, _ in plain:
            del doubts[placement.id]
    for placement, _ in doubts.values():
        learned[placement.folder].spam = max(learned[placement.folder].spam - 1, 0)
    ctx.state.save(placement.apply("questioned" if placement.id in doubts else "taught") for placement, _ in lessons)
