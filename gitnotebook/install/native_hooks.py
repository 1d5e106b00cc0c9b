"""Installing the scripts of `hooks/` in git's hooks folder, without losing a hook that is there."""

import glob
import itertools
import os
import shlex
import sys
from collections.abc import Sequence

import gitnotebook
from gitnotebook.gate.wiring import HOOKS, OUR_MARK, manager_of, read_script
from gitnotebook.git.repository import Repository
from gitnotebook.local.disk import write_atomically
from gitnotebook.resources import read_resource

_LIBRARY = "quaderno.sh"
_EARLIER = ".before-quaderno"


def is_private_hooks_folder(repository: Repository) -> bool:
    """Say whether the hooks folder is inside the git directory.

    Any other folder is committed or serves other repositories, so no local path may go in it.
    """
    return os.path.realpath(repository.hooks_dir).startswith(os.path.realpath(repository.common_dir) + os.sep)


def has_native_hooks(repository: Repository) -> bool:
    return OUR_MARK in read_script(_slot(repository, "commit-msg"))


def has_earlier_hooks(repository: Repository) -> bool:
    return bool(glob.glob(glob.escape(repository.hooks_dir + _EARLIER) + "*"))


def _slot(repository: Repository, hook: str) -> str:
    """Return where our script for a hook goes.

    The pre-commit framework and prek keep their own place, and run `HOOK.legacy` first.
    """
    path = os.path.join(repository.hooks_dir, hook)
    return path + ".legacy" if manager_of(path) in ("pre-commit", "prek") else path


def _library_folders() -> list[str]:
    """List where this install finds itself and its libraries, leaving out what only this run was given."""
    given = [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    # Unless it runs with -P, Python puts the script's folder or the current one first.
    searched = sys.path if sys.flags.safe_path else sys.path[1:]
    folders = [folder for folder in searched if os.path.abspath(folder) not in given]
    return list(dict.fromkeys([*folders, os.path.dirname(os.path.dirname(gitnotebook.__file__))]))


def install_native_hooks(repository: Repository, hooks: Sequence[str] = HOOKS) -> list[str]:
    """Write our scripts, and return a notice for each hook that was there first."""
    slots = {hook: _slot(repository, hook) for hook in hooks}
    foreign = {
        hook: slot for hook, slot in slots.items() if os.path.lexists(slot) and OUR_MARK not in read_script(slot)
    }
    library = read_resource(f"hooks/{_LIBRARY}").replace("@PYTHON@", shlex.quote(sys.executable))
    library = library.replace("@PACKAGE@", shlex.quote(os.path.dirname(gitnotebook.__file__)))
    library = library.replace("@LIBRARIES@", shlex.quote("\n".join(_library_folders())))
    write_atomically(os.path.join(repository.hooks_dir, _LIBRARY), os.fsencode(library))
    notices = _set_aside(repository, foreign)
    for hook, slot in slots.items():
        write_atomically(slot, read_resource(f"hooks/{hook}").encode(), mode=0o777)
    return notices


def _set_aside(repository: Repository, foreign: dict[str, str]) -> list[str]:
    """Keep other people's hooks in a sibling folder, and return a notice for each.

    Many hooks act on their own name and find helpers beside themselves, and in that folder both still work.
    """
    folder = repository.hooks_dir
    earlier = glob.glob(glob.escape(folder + _EARLIER) + "*")

    def is_kept_already(hook: str, slot: str) -> bool:
        script = read_script(slot)
        return bool(script) and any(read_script(os.path.join(other, hook)) == script for other in earlier)

    moving = {hook: slot for hook, slot in foreign.items() if not is_kept_already(hook, slot)}
    if not moving:
        return []
    names = (f"{folder}{_EARLIER}-{number}" for number in itertools.count(1))
    aside = next(name for name in names if name not in earlier)
    os.mkdir(aside)
    for name in set(os.listdir(folder)) - {*HOOKS, _LIBRARY}:
        if not name.endswith((".sample", ".legacy")):
            os.symlink(os.path.join("..", os.path.basename(folder), name), os.path.join(aside, name))
    for hook, slot in moving.items():
        # It is linked and not moved, so that it stays in its place until ours is there to run it.
        os.link(slot, os.path.join(aside, hook), follow_symlinks=False)
    shown = os.path.relpath(aside, repository.start_folder)
    return [f"Your {hook} hook moved to {shown}/, and still runs first." for hook in moving]


def remove_native_hooks(repository: Repository) -> list[str]:
    """Put back the hooks that were there first, and say what was done."""
    if not is_private_hooks_folder(repository):
        return []
    undone = []
    for hook in HOOKS:
        slot = _slot(repository, hook)
        # Lefthook, installed after us, renames our script.
        for script in (slot, slot + ".old"):
            if OUR_MARK in read_script(script):
                os.unlink(script)
                undone.append(f"removed our {hook} hook")
        earlier = sorted(glob.glob(f"{glob.escape(repository.hooks_dir + _EARLIER)}*/{hook}"))
        if earlier and not os.path.lexists(slot):
            os.rename(earlier.pop(), slot)
            undone.append(f"put your own {hook} hook back")
        undone += (f"left {path}, which no longer runs: its place is taken" for path in earlier)
    for aside in glob.glob(glob.escape(repository.hooks_dir + _EARLIER) + "*"):
        _remove_if_unused(aside)
    if os.path.exists(library := os.path.join(repository.hooks_dir, _LIBRARY)):
        os.unlink(library)
    return undone


def _remove_if_unused(aside: str) -> None:
    """Remove a folder that `_set_aside` made, once it holds no hook. A file that is not our link keeps it there."""
    if set(HOOKS) & set(os.listdir(aside)):
        return
    for name in os.listdir(aside):
        if os.path.islink(os.path.join(aside, name)):
            os.unlink(os.path.join(aside, name))
    if not os.listdir(aside):
        os.rmdir(aside)
