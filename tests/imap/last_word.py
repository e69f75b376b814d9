"""What the simulation may expect of one message. It knows what the owner did, and nothing of hamwise's state.

IMAP shows only where mail lies when hamwise looks. So this keeps each pair of side and lesson that hamwise may rightly
hold, given that an interrupted pass may or may not have looked. After a whole pass there is as a rule just one.
"""

LABELS = {"junk": "spam", "kept": "ham"}


def side_of(folder):
    return "junk" if folder == "Junk" else "kept"


class LastWord:
    def __init__(self, folder):
        self.beliefs = {(None, None)}  # it has not been seen, and teaches nothing
        self.folder = folder  # where it was delivered, or where the owner last put it
        self.unseen = True  # whether hamwise may not have seen it there
        self.owed_verdict = folder == "INBOX"
        self.sorted = False  # whether a whole pass has had its chance to move it
        self.stays_in = None  # the folders that it may end in, once the owner has had a say
        self.unfinished = None  # the beliefs and folders to fall back on, if a move is cut off

    @property
    def lessons(self):
        return {lesson for _, lesson in self.beliefs}

    def dragged(self, folder):
        self.folder, self.unseen, self.owed_verdict = folder, True, False
        self.stays_in = {folder} if self.sorted else None

    def perhaps_seen(self):
        self.beliefs |= self.once_seen()

    def seen(self):
        self.beliefs, self.unseen, self.unfinished = self.once_seen(), False, None

    def renumbered(self):
        """Only its UID tells a message that was moved and dragged back from one that is still to be moved."""
        if self.unfinished:
            self.said(*self.unfinished, surely=False)

    def once_seen(self):
        if not self.unseen:
            return set(self.beliefs)
        if self.folder == "Trash":
            return {(side or "kept", lesson) for side, lesson in self.beliefs}
        now = side_of(self.folder)
        return {(now, lesson if side in (None, now) else LABELS[now]) for side, lesson in self.beliefs}

    def perhaps_moved(self, side):
        """hamwise wrote down a move. If it is cut off, it cannot tell whether the owner made that move instead."""
        self.unfinished = set(self.beliefs), None
        self.beliefs |= {(side, lesson) for _, lesson in self.beliefs}

    def moved(self, side):
        self.beliefs, self.unseen = {(side, lesson) for _, lesson in self.beliefs}, False

    def said(self, beliefs, folders, *, surely):
        """On the page. One that was killed gave no answer, and may have done all or nothing."""
        if surely:
            self.beliefs, self.unseen, self.stays_in = set(beliefs), False, folders
        else:
            self.perhaps_seen()
            self.beliefs |= beliefs
            self.stays_in = self.stays_in and folders and self.stays_in | folders
        self.owed_verdict = False
