"""Find a checkout without starting git, for the hook that runs before every tool call. Keep its imports light."""

import os


def find_checkout(folder: str) -> tuple[str, str] | None:
    """Return the root of the work tree that holds a folder, and its git directory."""
    folder = os.path.realpath(folder)
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return folder, marker
        if os.path.isfile(marker):  # a linked worktree or a submodule
            with open(marker, "rb") as file:
                pointer = os.fsdecode(file.readline(4096)).removeprefix("gitdir: ").strip()
            return folder, os.path.realpath(os.path.join(folder, pointer))
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
