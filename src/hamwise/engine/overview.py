"""What a model holds, and what to expect of it."""

from collections.abc import Collection

from hamwise.classifiers.spam.method import Default
from hamwise.engine.engine import Base
from hamwise.engine.readiness import Outlook, outlook
from hamwise.models import ageing, status
from hamwise.results import Batch, Status, Totals
from hamwise.store.reader import Reader


class Overview(Base):
    def status(self) -> Status:
        """Reads and checks the whole model: damaged lessons are an error, and a damaged cache is made again."""
        for user_model in self._blend[:-1]:
            user_model.transact(Reader.verified)
        return status.describe(self._user_model, self._cap, self.outlook().advice)

    def totals(self) -> Totals:
        """Of this user's own lessons. Quick, whatever their number."""
        head = self._user_model.transact(lambda reader: reader.head)
        return Totals(head.spam, head.ham, ageing.size_of(head), head.latest)

    def outlook(self) -> Outlook:
        """Whether spam verdicts can be vouched for, what to expect in plain words, and what would help most."""
        return outlook(Default().judge(self._blend, b"").scorer)

    def batches(self) -> list[Batch]:
        """What was taught together, latest first."""
        return status.batches_of(self._user_model.transact(Reader.lessons))

    def last_keys(self, batches: Collection[int]) -> dict[int, bytes]:
        """The identity of the last message in each of these batches."""
        return {one.batch: one.key for one in self._user_model.transact(Reader.lessons) if one.batch in batches}

    def users(self) -> list[str]:
        """Those who have something of their own in the store."""
        return list(filter(None, self._pool.store.users()))
