"""Whose model judges a message that has several recipients, or a recipient who goes by two names."""

from collections.abc import Iterable

from hamwise.engine.journals import has_own_data
from hamwise.engine.sample import Sample
from hamwise.filter import Filter, engine_of
from hamwise.server.verdicts import Judgement


def judgement_of(spam_filter: Filter, sample: Sample) -> Judgement:
    result, filing = spam_filter.sort(sample)
    return Judgement(result, spam_filter.spam_cutoff, filing)


def for_one_person(login: Filter, address: Filter, sample: Sample) -> Judgement:
    """Moves teach a person's login, while commands and sent mail may have taught their address.

    A rule decides, or else the model that departs further from the shared one, as it knows more of such mail.
    """
    own = judgement_of(login, sample)
    if not has_own_data(engine_of(address)):
        return own
    other, usual = judgement_of(address, sample), login.for_user(None).classify(sample)

    def weight(judgement: Judgement) -> tuple[bool, float]:
        assert judgement.result
        return bool(judgement.result.rule), abs(judgement.result.score - usual.score)

    return max(own, other, key=weight)._replace(filing=own.filing or other.filing)


def for_everybody(filters: Iterable[Filter], sample: Sample) -> Judgement:
    """One copy goes to them all, so it gets the mildest verdict, and only a reason or a folder that all share."""
    judgements = [judgement_of(spam_filter, sample) for spam_filter in filters]
    results = [judgement.result for judgement in judgements if judgement.result]
    result = min(results, key=lambda result: (result.verdict == "spam", result.score))
    if result.rule and any(other.rule != result.rule for other in results):
        result = result._replace(rule=None, reason="")
    folders = {judgement.filing and judgement.filing.destination for judgement in judgements}
    return judgements[0]._replace(result=result, filing=judgements[0].filing if len(folders) == 1 else None)
