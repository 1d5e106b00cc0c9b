"""Read the blobs of many commits through pygit2, which spares starting git for each of them."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitnotebook.git.objects import Reader
from gitnotebook.git.repository import Repository

if TYPE_CHECKING:
    import pygit2

# To import pygit2 costs about as much as to start git this often. benchmarks/readers.py measures the gain.
REQUESTS_BEFORE_SWITCHING = 30


class BulkReader(Reader):
    """Git walks history faster than pygit2 does, so this reader changes only how blobs are read."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository)
        self._requests = 0

    def blobs(self, ids: Iterable[str], limit: int) -> dict[str, bytes]:
        wanted = set(ids)
        self._requests += 1
        if self._requests <= REQUESTS_BEFORE_SWITCHING or self._objects is None:
            return super().blobs(wanted, limit)
        # pygit2 can load a blob only whole, and cannot fetch one that a partial clone lacks.
        objects = self._objects
        small = {blob for blob in wanted if blob in objects and objects.read_header(blob)[1] <= limit}
        return {blob: objects.read(blob)[1] for blob in small} | super().blobs(wanted - small, limit)

    @cached_property
    def _objects(self) -> "pygit2.Odb | None":
        """This is None where pygit2 would ignore replace refs, or cannot open the repository."""
        if self._repository.is_grafted:
            return None
        try:
            import pygit2

            return pygit2.Repository(self._repository.git_dir).odb
        except Exception:  # SHA-256, reftable and an import that finds no certificates each raise a type of their own.
            return None
