"""Records that belong to this checkout and never go in the work tree. Nothing fails for want of them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from gitnotebook.git.repository import Repository
from gitnotebook.notebook.ids import digest, random_id


def write_atomically(path: str, content: bytes, mode: int = 0o666, durable: bool = True) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name[:100]}.{random_id()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with suppress(OSError):
            os.unlink(temporary)


class LocalStore:
    """Under QUADERNO_STATE_DIR if set, else the git directory or, where that is read-only, the user's state folder."""

    def __init__(self, repository: Repository, whole_clone: bool = False) -> None:
        self._repository = repository
        self._git_dir = repository.common_dir if whole_clone else repository.git_dir

    def _folders(self) -> Iterator[str]:
        checkout = digest(self._git_dir, 16)
        if chosen := os.environ.get("QUADERNO_STATE_DIR"):
            yield os.path.join(os.path.abspath(chosen), checkout)
            return
        yield os.path.join(self._git_dir, "quaderno")
        if not self._repository.is_writable:
            from platformdirs import user_state_dir

            yield os.path.join(user_state_dir("git-quaderno"), checkout)

    @cached_property
    def writable_folder(self) -> str | None:
        for folder in self._folders():
            with suppress(OSError):
                os.makedirs(folder, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
        return None

    def read(self, name: str) -> bytes | None:
        for folder in reversed(list(self._folders())):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                return file.read()
        return None

    def names(self, subfolder: str) -> list[str]:
        found: set[str] = set()
        for folder in self._folders():
            with suppress(OSError):
                found.update(name for name in os.listdir(os.path.join(folder, subfolder)) if not name.startswith("."))
        return sorted(found)

    def write(self, name: str, content: bytes, durable: bool = False) -> bool:
        if self.writable_folder:
            with suppress(OSError):
                write_atomically(os.path.join(self.writable_folder, name), content, durable=durable)
                return True
        return False

    def remove(self, name: str) -> None:
        for folder in self._folders():
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))
