"""Finding the provider's mistakes among lessons from Junk that were learned before any model could judge them.

A model agrees with what it has just been taught, so the least convincing lessons are taken back and judged by the rest.
In 45 trials on three corpora, with 15 to 250 spam, that spared 128 of 144 good messages and held back 0.5% of the
spam. Asking the model without taking them back spared 44.
"""

import math
from collections.abc import Iterable, Mapping

from hamwise.filter import Digest, Filter
from hamwise.imap.context import Learned, Pass
from hamwise.imap.sync.records import Placement

_MOST_A_BATCH = 25  # a tenth of its spam, or so
_MOST_TAKEN_BACK = 1 / 4  # of the model's spam, as the rest has to judge them; a third spared two more
_ENOUGH_TO_JUDGE = 10  # lessons of each class; a model with fewer takes much spam for ham, and would never get more


def least_convincing(
    model: Filter, lessons: Iterable[tuple[Placement, Digest]], most: int = _MOST_A_BATCH
) -> dict[int | None, Digest]:
    """By the ids of their copies."""
    ranked = sorted(lessons, key=lambda lesson: model.classify(lesson[1]).score)
    return {copy.id: digest for copy, digest in ranked[:most]}


def reconsider(ctx: Pass, in_hand: Mapping[int | None, Digest], learned: Mapping[str, Learned]) -> None:
    """Suspects that the other lessons take for ham stay forgotten, and are questioned."""
    model, suspects = ctx.filter, ctx.state.copies("suspect", placed=True)
    if not suspects or min((totals := model.totals()).spam, totals.ham) < _ENOUGH_TO_JUDGE:
        return
    earlier = ctx.downloaded(copy for copy in suspects if copy.id not in in_hand)
    lessons = [(copy, model.digest(raw)) for copy, raw in earlier]
    lessons += [(copy, in_hand[copy.id]) for copy in suspects if copy.id in in_hand]
    standing = [(copy, digest) for copy, digest in lessons if model.label_of(digest) == "spam"]
    taken = len(lessons) - len(standing)  # by a pass that was interrupted
    weakest = least_convincing(model, standing, max(math.ceil(_MOST_TAKEN_BACK * (totals.spam + taken)) - taken, 0))
    model.forget_keys({digest.key for digest in weakest.values()})
    doubts = {copy.id: (copy, digest) for copy, digest in lessons if model.label_of(digest) is None}
    while plain := [(copy, digest) for copy, digest in doubts.values() if model.classify(digest).verdict != "ham"]:
        model.learn_many((digest, "spam", ctx.account.origin(copy.folder)) for copy, digest in plain)
        for copy, _ in plain:
            del doubts[copy.id]
    for copy, _ in doubts.values():
        learned[copy.folder].spam = max(learned[copy.folder].spam - 1, 0)
    ctx.state.save(copy.meet("questioned" if copy.id in doubts else "taught") for copy, _ in lessons)
