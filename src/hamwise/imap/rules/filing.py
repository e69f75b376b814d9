"""Which folders good mail is sorted into, as the owner renames and deletes them."""

from collections.abc import Iterable

from hamwise.filter import engine_of
from hamwise.imap.context import Pass
from hamwise.imap.sync.folders import FILING
from hamwise.imap.sync.records import Placement
from hamwise.results import INBOX


def resolve_sort_folders(ctx: Pass) -> list[str]:
    """Set the pass's classes, and give the names that fit no folder. Folders that are new to sorting become pending."""
    state, layout = ctx.state, ctx.layout
    before = state.sort_folders or {}
    known = {name: before[name] for name in ctx.account.sort_folders if name in before}
    new = {
        name: [folder, layout.paths[folder]]
        for name in ctx.account.sort_folders
        if name not in known and (folder := layout.find(name)) and _takes_mail(ctx, folder)
    }
    with state.transaction():
        state.sort_folders = known | new or None
        if new and (pending := state.pending_folders) is not None:
            # Sorting begins with lessons on what stays in the inbox, too.
            more = [folder for folder, _ in new.values()] if before else layout.having("inbox", *FILING)
            state.pending_folders = sorted({*pending, *more})
    ctx.classes = dict((known | new).values())
    return [name for name in ctx.account.sort_folders if name not in known | new]


def follow_renames(ctx: Pass) -> None:
    """Each is struck off once the model has followed it, so that an interruption neither loses nor repeats one."""
    state = ctx.state
    while renames := state.renames:
        (old, new), chosen, pending = renames[0], state.sort_folders or {}, state.pending_folders or []
        ctx.journal.renamed(old, new)
        for name, (folder, taught_as) in chosen.items():
            passing = new not in ctx.layout.roles  # two folders are swapping names
            if folder == old and (passing or _takes_mail(ctx, new)):
                chosen[name] = [new, ctx.layout.paths.get(new, new)]
                if _is_shared(ctx, old.rstrip("\t")):
                    pending = sorted({*pending, new})
                else:
                    ctx.filter.rename_folder(taught_as, chosen[name][1])
                if not passing:
                    ctx.reporter.note(f"{old.rstrip()} is now called {new}, and mail is sorted into that.")
            elif folder == old:
                _stop_sorting_into(ctx, old, taught_as)
                chosen = {other: chosen[other] for other in chosen if other != name}
        with state.transaction():
            state.sort_folders, state.pending_folders, state.renames = chosen or None, pending, renames[1:] or None
        ctx.classes = dict(chosen.values())


def follow(ctx: Pass, moved: Iterable[Placement]) -> None:
    """Draw the consequences of a thorough scan."""
    state, chosen = ctx.state, ctx.state.sort_folders or {}
    for name, (folder, taught_as) in list(chosen.items()):
        if not _takes_mail(ctx, folder):
            _stop_sorting_into(ctx, folder, taught_as)
            del chosen[name]
            state.sort_folders = chosen or None
    ctx.classes = dict(chosen.values())
    # Taking filed mail to a folder that is not sorted into says that it was misfiled. Archiving it does not.
    for placement in moved if chosen else ():
        filed = [move.target for move in state.moves("done", mark=placement.mark, kind="filed")]
        elsewhere = ctx.layout.roles[placement.folder] == "other" and ctx.class_of(placement) == INBOX
        if filed and elsewhere and placement.stage == "settled":
            state.save([placement.apply("corrected")])


def _stop_sorting_into(ctx: Pass, folder: str, taught_as: str) -> None:
    ctx.reporter.note(f"{folder} is gone, so mail of its kind stays in the inbox.")
    if not _is_shared(ctx, folder):
        ctx.filter.rename_folder(taught_as, INBOX)


def _takes_mail(ctx: Pass, folder: str) -> bool:
    return ctx.layout.roles.get(folder) in ("archive", "other")


def _is_shared(ctx: Pass, folder: str) -> bool:
    """Whether another account has taught this model a folder of the same name, which must then keep that name."""
    origins = (origin for origin in engine_of(ctx.filter).origins() if origin.startswith("imap:"))
    return any(origin.endswith(f"/{folder}") and origin != ctx.account.origin(folder) for origin in origins)
