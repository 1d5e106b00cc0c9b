"""Records that belong to this checkout and never go in the work tree. Nothing fails for want of them."""

import os
from contextlib import suppress
from functools import cached_property

from gitnotebook.git.repository import Repository
from gitnotebook.notebook.disk import local_folders, write_atomically


class LocalStore:
    """Under QUADERNO_STATE_DIR if set, else the git directory or, where that is read-only, the user's state folder."""

    def __init__(self, repository: Repository, whole_clone: bool = False) -> None:
        self._folders = local_folders(repository.common_dir if whole_clone else repository.git_dir)

    @cached_property
    def writable_folder(self) -> str | None:
        with suppress(OSError):
            os.makedirs(self._folders[-1], exist_ok=True)
        return self._folders[-1] if os.access(self._folders[-1], os.W_OK) else None

    def read(self, name: str) -> bytes | None:
        for folder in reversed(self._folders):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                return file.read()
        return None

    def names(self, subfolder: str) -> list[str]:
        found: set[str] = set()
        for folder in self._folders:
            with suppress(OSError):
                found.update(name for name in os.listdir(os.path.join(folder, subfolder)) if not name.startswith("."))
        return sorted(found)

    def write(self, name: str, content: bytes, durable: bool = False, mode: int = 0o666) -> bool:
        if self.writable_folder:
            with suppress(OSError):
                write_atomically(os.path.join(self.writable_folder, name), content, mode, durable)
                return True
        return False

    def remove(self, name: str) -> None:
        for folder in self._folders:
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))
