"""A source's files by their versions, and what is derived from each of them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from gitnotebook.errors import Finding
from gitnotebook.git.repository import Repository
from gitnotebook.progress import tracked
from gitnotebook.store.freshness import is_settled, stamp_of
from gitnotebook.store.index import Index
from gitnotebook.store.sources import BlobSource, Source, WorkTreeSource

UNREADABLE = ""
# Fewer files than this are read sooner than their stamps are looked up.
_WORTH_STAMPING = 20
_FILES_AT_ONCE = 250
_MOST_AT_HAND = 1000
_LARGEST_AT_HAND = 10_000


def _batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    return (paths[start : start + _FILES_AT_ONCE] for start in range(0, len(paths), _FILES_AT_ONCE))


class Files:
    """A version is the id that git gives the content, so the work tree, the staging area and commits share results."""

    def __init__(self, repository: Repository, source: Source, index: Index) -> None:
        self.repository = repository
        self.source = source
        self.index = index
        self._versions: dict[str, str] = {}
        # What had to be read for its version is often needed next.
        self._just_read: dict[str, bytes | Finding] = {}

    def of(self, source: Source) -> "Files":
        return Files(self.repository, source, self.index)

    def versions(self, paths: Sequence[str]) -> dict[str, str]:
        if unknown := [path for path in paths if path not in self._versions]:
            self._versions |= self._find_versions(unknown)
        return {path: self._versions[path] for path in paths}

    def derive(self, kind: str, paths: Iterable[str], compute: Callable[[str, bytes], object]) -> dict[str, Any]:
        """Return for each file what `compute` makes of its path and content, or the Finding why it cannot be read."""
        versions = self.versions(list(paths))
        results = dict(zip(versions, self.index.get_each(kind, list(versions.items())), strict=True))
        missing = [path for path, result in results.items() if result is None]
        batches, contents = _batches(missing), {}
        computed: list[tuple[object, object]] = []
        for path in tracked("Reading the notebook", missing):
            if path not in contents:
                self.index.put_each(kind, computed)
                computed, contents = [], self.read(next(batches))
            content = contents[path]
            if isinstance(content, Finding):
                results[path] = content
            else:
                results[path] = compute(path, content)
                computed.append(((path, versions[path]), results[path]))
        self.index.put_each(kind, computed)
        return results

    def read(self, paths: Sequence[str]) -> dict[str, bytes | Finding]:
        """Read files from which something is to be derived under their versions."""
        versions = self.versions(paths)
        at_hand = {path: self._just_read.pop(path) for path in paths if path in self._just_read}
        contents = self.source.read([path for path in paths if path not in at_hand])
        for path, content in contents.items():
            # A blob cannot change, but a partial clone may lack it for now.
            is_fixed = isinstance(self.source, BlobSource) and isinstance(content, bytes)
            if not is_fixed and self.version_of(content) != versions[path]:
                self.index.stop_saving()
        return at_hand | contents

    def version_of(self, content: bytes | Finding) -> str:
        if isinstance(content, Finding):
            return UNREADABLE
        # A Windows checkout has other line ends than its blobs, and reads the same.
        content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
        digest = hashlib.new(self.repository.object_format, b"blob %d\0" % len(content), usedforsecurity=False)
        digest.update(content)
        return digest.hexdigest()

    def _find_versions(self, paths: list[str]) -> dict[str, str]:
        if isinstance(self.source, BlobSource):
            blobs = self.source.files
            return {path: blobs[path].id if blobs[path].is_file else UNREADABLE for path in paths}
        if isinstance(self.source, WorkTreeSource) and len(paths) >= _WORTH_STAMPING:
            return self._versions_by_stamps(paths)
        return self._versions_by_reading(paths)

    def _versions_by_reading(self, paths: list[str]) -> dict[str, str]:
        versions = {}
        for path in paths:
            content = self.source.read([path])[path]
            versions[path] = self.version_of(content)
            if len(self._just_read) < _MOST_AT_HAND and len(content) < _LARGEST_AT_HAND:
                self._just_read[path] = content
        return versions

    def _versions_by_stamps(self, paths: list[str]) -> dict[str, str]:
        """Read only the files whose stamps have changed. Files are asked for by kind, so each folder has a list."""
        folder = paths[-1].rpartition("/")[0]
        known: dict[str, str] = self.index.get("stamps", folder) or {}
        stamps = {}
        for path in paths:
            try:
                details = os.lstat(f"{self.repository.root}/{path}")
            except OSError:
                continue
            if is_settled(details):
                stamps[path] = stamp_of(details)
        versions = {path: known[stamp] for path, stamp in stamps.items() if stamp in known}
        read = self._versions_by_reading([path for path in paths if path not in versions])
        versions |= read
        if not stamps.keys().isdisjoint(path for path, version in read.items() if version != UNREADABLE):
            settled = {stamp: versions[path] for path, stamp in stamps.items() if versions[path] != UNREADABLE}
            self.index.put("stamps", folder, settled)
        return versions
