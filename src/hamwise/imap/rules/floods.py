"""Floods: bursts of sign-up mail from strangers, which come when someone enters the owner's address on many sites.

The owner rightly junks them, but each is just like a sign-in code that they will want some day. So a flood teaches
nothing. Its usual purpose is to bury a real alert, so the owner is told.

A small or slow one cannot be told from the owner's own sign-ups as it comes, but can once they junk it.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from hamwise.engine.lessons import SenderHistory, address_in, sender_histories
from hamwise.filter import Digest, engine_of
from hamwise.imap.client.records import DAY
from hamwise.imap.context import Fetched, Pass
from hamwise.imap.sync.records import Placement
from hamwise.journal import heading
from hamwise.senders import SENDER_FIELDS, fingerprint
from hamwise.senders.author import Origin

_LEAST_SITES = 15  # far more than anyone signs up to in an afternoon
_LEAST_SHARE = 1 / 3  # of the strangers' mail of that time, as a busy account gets a few such subjects by chance
_REACH = 3 * 3600  # seconds, either side of a message
_MOST_NEIGHBOURS = 400
_LEAST_JUNKED = 3  # sites; as few lessons as this already cost a third of later codes
_LATELY, _MOST_JUNKED = 7 * DAY, 50  # of the earlier mail that may belong with what is junked now
_NEWS = 14 * DAY  # an older flood is not worth a warning
_REMEMBERED = 50  # floods
# In subjects. Stems, so that each serves several languages.
_SIGN_UP = re.compile(
    r"confirm|conferm|verif|valid[ae]|a[ck]tiv|attiv|regist|subscri|suscri|inscri|iscri|sign(ing|ed)?.?(up|in|on)"
    r"|log.?(in|on)|opt.?in|passw|passcode|one.time|\bcode\b|c[oó]digo|codice|\bkod|\botp\b|account|newsletter|welcome"
    r"|joining|bestätig|anmeld|willkommen|konto|bienven|benvenut|bem.vind|mot de passe|\bcompte\b|contraseña|\bcuenta\b"
    r"|\bsenha|bevestig|welkom|wachtwoord|aanmeld|bekr[äæe]ft|potwierd|potvr|rejestr|doğrula|подтвер|регистр|подписк"
    r"|пароль|\bкод|验证|驗證|注册|確認|登録|認証|인증|가입",
    re.IGNORECASE,
)


class Arrival(NamedTuple):
    """As much of a message as finding a flood needs."""

    placement: Placement
    digest: Digest
    is_sign_up: bool
    is_known: bool  # its sender, by a rule
    firm: str  # its site, if it is sign-up mail under that site's own name, as phishing seldom is

    @classmethod
    def of(cls, ctx: Pass, message: Fetched) -> "Arrival":
        assert message.sample
        is_sign_up = bool(_SIGN_UP.search(message.sender_and_subject[1]))
        is_known = is_sign_up and ctx.filter.senders.knows(message.raw)
        origin = Origin.of(message.raw) if is_sign_up else None
        firm = origin.author.site if origin and origin.author.words and origin.author.has_own_name else ""
        is_fake = firm and ctx.filter.senders.is_fake(message.raw)
        return cls(message.placement, message.sample.digest, is_sign_up, is_known, "" if is_fake else firm)


class Floods:
    """It may open any folder, so it cannot be asked in the middle of a download."""

    def __init__(self, ctx: Pass) -> None:
        self._ctx, self._known = ctx, [tuple(flood) for flood in ctx.state.floods or ()]
        self._examined: set[bytes] = set()

    def among(self, arrivals: Sequence[Arrival]) -> set[bytes]:
        """The fingerprints of those that belong to a flood."""
        for arrival in arrivals:
            placement = arrival.placement
            is_new = not (placement.mark in self._examined or self._covers(placement.arrived))
            near = self._neighbours(placement) if arrival.is_sign_up and is_new else []
            if len(near) >= _LEAST_SITES and self._is_strangers(arrival):
                self._examine(near)
        return {
            arrival.placement.mark
            for arrival in arrivals
            if self._covers(arrival.placement.arrived)
            and self._is_strangers(arrival)
            # Not every confirmation says so in words that are listed here. Spam of the same hour is still spam.
            and (arrival.is_sign_up or self._ctx.filter.classify(arrival.digest).score <= 0)
        }

    def forget_among(self, junked: Sequence[Arrival]) -> set[bytes]:
        """As `among`, for what the owner has just called spam. Whatever such mail has taught is taken back."""
        marks = self.among(junked)
        flood = [arrival for arrival in junked if arrival.placement.mark in marks]
        sign_ups = list(filter(self._is_a_strange_firms, junked))
        if sign_ups and len(sign_ups) >= _LEAST_SHARE * len(junked):
            sign_ups += filter(self._is_a_strange_firms, self._junked_before(junked))
            if (sites := len({arrival.firm for arrival in sign_ups})) >= _LEAST_JUNKED:
                flood += sign_ups
                if not any(self._covers(arrival.placement.arrived) for arrival in sign_ups):
                    self._tell_of_few([arrival.placement.arrived for arrival in sign_ups], sites)
        self._ctx.filter.forget_many(arrival.digest for arrival in flood)
        return {arrival.placement.mark for arrival in flood}

    @cached_property
    def _histories(self) -> dict[bytes, SenderHistory]:
        return sender_histories(engine_of(self._ctx.filter))

    @cached_property
    def _placements(self) -> list[Placement]:
        roles = self._ctx.layout.roles
        return [
            one for one in self._ctx.state.placements(placed=True) if roles.get(one.folder) not in ("sent", "drafts")
        ]

    def _covers(self, moment: int) -> bool:
        return any(start <= moment <= end for start, end in self._known)

    def _is_strangers(self, arrival: Arrival) -> bool:
        return not arrival.is_known and self._is_stranger(arrival.digest.sender)

    def _is_stranger(self, sender: bytes) -> bool:
        """A forged sender is no site that the owner was signed up to."""
        return bool(address := address_in(sender)) and not self._histories[address].ham_days

    def _is_a_strange_firms(self, arrival: Arrival) -> bool:
        """It may have lain in the inbox for long enough to make its own sender known."""
        address = address_in(arrival.digest.sender)
        return bool(arrival.firm and address) and len(self._histories[address].ham_days) <= 1

    def _junked_before(self, junked: Sequence[Arrival]) -> list[Arrival]:
        """By the owner. What the provider put in Junk is not settled until it is older."""
        ctx, marks, keywords = self._ctx, {arrival.placement.mark for arrival in junked}, self._ctx.state.keywords or {}
        earlier = [
            one
            for one in self._placements
            if (one.side, one.stage) == ("junk", "settled") or keywords.get(one.mark.hex()) == "spam"
            if one.arrived > ctx.now - _LATELY and one.mark not in marks and not ctx.was_moved_by_us(one.mark)
        ]
        mail = ctx.downloaded(sorted(earlier, key=lambda one: one.arrived)[-_MOST_JUNKED:])
        return [Arrival.of(ctx, one) for one in mail if one.sample and ctx.filter.label_of(one.sample) != "ham"]

    def _tell_of_few(self, times: Sequence[int], sites: int) -> None:
        ctx = self._ctx
        if max(times) > ctx.now - _NEWS:
            text = (
                f"You have junked sign-up mail that {sites} sites or more sent to {ctx.account.login}. Nothing is "
                "learned from it, as that would cost you later sign-in codes. If you did not sign up, it may be a "
                "flood that hides a real alert: check your bank and shop accounts."
            )
            ctx.journal.alert("junked sign-ups", text, ctx.now)
            ctx.reporter.note(text)

    def _neighbours(self, centre: Placement) -> list[Placement]:
        near = (one for one in self._placements if one.mark and abs(one.arrived - centre.arrived) <= _REACH)
        return sorted(near, key=lambda one: (abs(one.arrived - centre.arrived), one.mark != centre.mark))[
            :_MOST_NEIGHBOURS
        ]

    def _examine(self, near: Iterable[Placement]) -> None:
        sites: dict[bytes, str] = {}  # of the sign-up mail, by its fingerprint
        strangers: dict[bytes, int] = {}
        senders = self._ctx.filter.senders.snapshot()
        for placements in self._ctx.opened(near):
            for info, header in self._ctx.imap.headers(placements, [*SENDER_FIELDS, "SUBJECT"]):
                placement, (_, address, subject) = placements[info.uid], heading(header)
                self._examined.add(placement.mark)
                if self._is_stranger(fingerprint(header)) and not senders.knows(header):
                    strangers[placement.mark] = placement.arrived
                    if _SIGN_UP.search(subject):
                        sites[placement.mark] = address.rpartition("@")[2]
        if len(set(sites.values())) >= max(_LEAST_SITES, len(sites) / 3) and len(sites) >= _LEAST_SHARE * len(
            strangers
        ):
            times = [strangers[mark] for mark in sites]
            self._record(min(times), max(times), len(sites))

    def _record(self, start: int, end: int, count: int) -> None:
        ctx = self._ctx
        joined = [flood for flood in self._known if flood[0] - _REACH <= end and start <= flood[1] + _REACH]
        whole = min([start, *(flood[0] for flood in joined)]), max([end, *(flood[1] for flood in joined)])
        self._known = sorted({*self._known} - {*joined} | {whole})[-_REMEMBERED:]
        if end > ctx.now - _NEWS:
            text = (
                f"A flood of sign-up mail from strangers, {count} messages or more, began to reach {ctx.account.login} "
                f"on {datetime.fromtimestamp(whole[0]):%d %b at %H:%M}. Such a flood often hides a real alert: look "
                "through the mail of that time for an order, a payment or a changed password that is not yours, and "
                "check your bank and shop accounts. You can junk or delete the flood, and nothing is learned from it."
            )
            ctx.journal.alert(f"flood {whole[0] // DAY}", text, ctx.now)
            if not joined:
                ctx.reporter.warn(f"warning: {text}")
        ctx.state.floods = [list(flood) for flood in self._known]
