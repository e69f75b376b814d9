"""An account shaped like Gmail's: All Mail shows every message but those in Junk and Trash, and labels are folders."""

ALL_MAIL = "[Gmail]/Everything"
_OUTSIDE = ("Junk", "Trash")


class Gmail:
    """Keeps an owner's All Mail in step with the other folders."""

    def __init__(self, owner):
        self._owner = owner
        owner.client.create_folder(ALL_MAIL)

    def deliver(self, *messages, to="INBOX", **details):
        self._owner.deliver(*messages, to=to, **details)
        if to not in (*_OUTSIDE, ALL_MAIL):
            self._owner.client.select_folder(to)
            self._owner.client.copy(self._owner.client.search()[-len(messages) :], ALL_MAIL)

    def archive(self, raw, source="INBOX"):
        if source in _OUTSIDE:
            self._owner.drag(raw, source, ALL_MAIL)
        else:
            self._owner.purge(raw, source)

    def drag(self, raw, source, target):
        (self._owner.copy if source == ALL_MAIL else self._owner.drag)(raw, source, target)
        if source in _OUTSIDE and target not in _OUTSIDE:
            self._owner.copy(raw, target, ALL_MAIL)
        self.catch_up()

    def catch_up(self):
        """What Gmail does by itself when a message is moved to Junk or Trash."""
        outside = {raw for folder in _OUTSIDE for raw in self._owner.contents(folder)}
        for raw in outside.intersection(self._owner.contents(ALL_MAIL)):
            self._owner.purge(raw, ALL_MAIL)
