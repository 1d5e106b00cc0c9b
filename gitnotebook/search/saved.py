"""Read and write the files that search keeps apart from the index, because they are large and are read whole."""

from gitnotebook.local.records import LocalRecords
from gitnotebook.local.sealed import seal
from gitnotebook.store.freshness import code_version


def read_saved(local: LocalRecords, name: str) -> bytes | None:
    """Return None unless this code wrote the file and it is whole."""
    return local.read_sealed(name, code_version())


def save(local: LocalRecords, name: str, body: bytes, private: bool = False) -> None:
    local.write(name, seal(body, code_version()), mode=0o600 if private else 0o666)
