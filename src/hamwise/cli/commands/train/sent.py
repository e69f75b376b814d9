"""Finding the user's sent mail at the paths of `train --sent`."""

from collections.abc import Sequence

from hamwise.cli.inputs import Inputs
from hamwise.cli.output import progress, warn
from hamwise.errors import InputError
from hamwise.mailboxes import discover
from hamwise.senders import SentMail


def read_sent(paths: Sequence[str], inputs: Inputs) -> SentMail:
    sent = SentMail()
    for path in paths:
        sent.merge(_sent_in(path, inputs))
    return sent


def _sent_in(path: str, inputs: Inputs) -> SentMail:
    """Of a whole account only its Sent folders and labels count, or every sender would be taken for the user."""
    marked, rest = SentMail(), SentMail()
    folders, skipped, has_junk = set(), [], False
    for folder, label, item, _ in progress(discover(path, sent=lambda message: marked.add(message.raw)), "Reading"):
        if item is None:
            skipped.append(folder)
            continue
        folders.add(folder.lower())
        has_junk |= label == "spam"
        for message in inputs.readable([item]):
            rest.add(message.raw)
    if marked.messages:
        inputs.read += marked.messages
        return marked
    if has_junk or ("inbox" in folders and len(folders) + len(skipped) > 1):
        raise InputError(f"{path} holds received mail and no Sent folder; name the folder of mail that you wrote")
    if not rest.messages:
        warn(f"{path} holds no sent mail")
    return rest
