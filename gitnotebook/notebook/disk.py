"""Where local records go, and how a file is replaced. The agent hook loads this, so keep its imports light."""

import os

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
        if os.path.lexists(temporary):
            os.unlink(temporary)


def user_folder() -> str:
    """For what belongs to no one checkout."""
    if chosen := os.environ.get("QUADERNO_STATE_DIR"):
        return os.path.abspath(chosen)
    from platformdirs import user_state_dir

    return user_state_dir("git-quaderno")


def local_folders(git_dir: str) -> list[str]:
    """Where a checkout's records may be. The last is the one to write in."""
    inside = [] if os.environ.get("QUADERNO_STATE_DIR") else [os.path.join(git_dir, "quaderno")]
    return (
        inside
        if inside and os.access(git_dir, os.W_OK)
        else [*inside, os.path.join(user_folder(), digest(git_dir, 16))]
    )
