"""The commands that move extra copies away, and put them back."""

import sys
from typing import TYPE_CHECKING, Annotated

from lookalike.cli.duplicates import Against, Folders, Keep, Prefer, bring_up_to_date, say_held_back
from lookalike.cli.options import AsJson, Indexes, open_index
from lookalike.cli.output import counted, say, show, show_json
from lookalike.cli.parameters import Option
from lookalike.cli.progress import progress_shown
from lookalike.common.paths import check_path, is_object
from lookalike.common.text import byte_size
from lookalike.errors import LookalikeError, UsageError

if TYPE_CHECKING:
    from lookalike.indexing.report import Skipped


def clean(
    folders: Folders = None,
    to: Annotated[
        str | None,
        Option(metavar="DIR", help="Move the files into this folder, not to the trash."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    against: Against = None,
    keep: Keep = None,
    prefer: Prefer = None,
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Show the ticked copies, ask, and move them to the trash. `restore` puts them back."""
    from lookalike.cleaning.outcomes import Cleaned

    if url := next(filter(is_object, map(check_path, folders or ())), None):
        raise UsageError(f"{url} is in object storage, which is only read: use `duplicates`")
    cleaned, tell = Cleaned(), say if as_json else show
    with open_index(index) as opened:
        with progress_shown() as progress:
            bring_up_to_date(opened, folders, against, keep, progress)
            plan = opened.plan_clean_up(
                folders, against=against, keep=keep, prefer=prefer, progress=progress
            )
        for removal in plan:
            tell(f"{removal.path} ({byte_size(removal.bytes)})")
            tell(f"    {removal.reason}: {removal.kept} stays")
        say_held_back(plan.held_back)
        total = f"{counted(len(plan), 'file')}, {byte_size(plan.bytes)}"
        where = "the trash" if to is None else to
        tell(f"The plan: {total}, to {where}." if plan else "Nothing is ticked to go.")
        if plan and (yes or _is_confirmed()):
            with progress_shown() as progress:
                cleaned = opened.clean(plan, to=to, progress=progress)
            _say_skipped(cleaned.skipped)
            moved = f"{counted(len(cleaned.moved), 'file')}, {byte_size(cleaned.bytes)}"
            tell(f"Moved {moved}." + " `lookalike restore` undoes it." * bool(cleaned.moved))
    if as_json:
        show_json(cleaned.to_dict())
    if cleaned.skipped and not cleaned.moved:
        raise LookalikeError("no file could be moved")


def restore(index: Indexes = None, as_json: AsJson = False) -> None:
    """Put the files of the last clean-up back. Run it again for the one before."""
    with open_index(index) as opened, progress_shown() as progress:
        result = opened.restore(progress=progress)
    _say_skipped(result.skipped)
    for path, old in result.renamed.items():
        say(f"Another file has the name {old}, so this one is now {path}")
    if as_json:
        show_json(result.to_dict())
    elif result.restored or result.skipped:
        show(f"Restored {counted(len(result.restored), 'file')}.")
    else:
        show("There is no clean-up to put back.")
    if result.skipped:
        raise LookalikeError(f"{counted(len(result.skipped), 'file')} could not be put back")


def _is_confirmed() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        say("Nothing was moved: there is no terminal to ask on, so add --yes.")
        return False
    sys.stdout.flush()
    print("Move them? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (is_agreed := sys.stdin.readline().strip().lower() in ("y", "yes")):
        say("Nothing was moved.")
    return is_agreed


def _say_skipped(skipped: list[Skipped]) -> None:
    for each in skipped:
        say(f"Passed over {each.path}: {each.reason}")


COMMANDS = {"clean": clean, "restore": restore}
