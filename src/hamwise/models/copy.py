"""Copying every user's model from one store to another."""

from hamwise.errors import StoreError
from hamwise.lessons.base import Change, Head, Session, Store, random_id
from hamwise.models.replica import Replica


def copy_models(source: Store, target: Store, *, overwrite: bool) -> tuple[int, int]:
    """Gives the number of models and of lessons. Each model is copied as it was at one moment, and arrives whole."""
    if source.location == target.location:
        raise StoreError(f"{target.location} cannot be copied onto itself; name another store")
    users, replaced = source.users(), target.users()
    if replaced and not overwrite:
        raise StoreError(f"{target.location} already holds lessons; add --force to replace them")
    if replaced and not users:
        raise StoreError(f"{source.location} holds no lessons, so {target.location} was left as it is; check the order")
    lessons = 0
    for user in users:
        change = Replica(source, user).transact(_everything)
        _replace(target, user, change)
        lessons += len(change.added)
    for user in set(replaced) - set(users):
        _replace(target, user, Change(Head(), pages=[]))
    return len(users), lessons


def _everything(session: Session) -> Change:
    pages = list(session.pages())
    return Change(session.head._replace(fit=random_id()), added=session.lessons(), pages=pages)


def _replace(store: Store, user: str, change: Change) -> None:
    Replica(store, user).transact(
        lambda session: session.commit(change._replace(removed=session.lessons(tokens=False))), write=True
    )
