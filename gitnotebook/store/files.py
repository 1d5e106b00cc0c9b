"""A source's files by their versions, and what is derived from each of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from gitnotebook.errors import Finding
from gitnotebook.git.repository import Repository
from gitnotebook.progress import tracked
from gitnotebook.store.freshness import is_settled, stamp_of
from gitnotebook.store.index import MANY, Index
from gitnotebook.store.sources import BlobSource, FolderSource, Source

UNREADABLE = ""
_FILES_AT_ONCE = 250
_MOST_AT_HAND = 1000
_LARGEST_AT_HAND = 10_000


_Compute = Callable[[str, bytes], object]


def _lasting(results: dict[str, Any]) -> list[tuple[str, Any]]:
    """Leave out the files that could not be read, since that says nothing of their content."""
    return [(path, result) for path, result in results.items() if not isinstance(result, Finding)]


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

    def derive(self, kind: str, paths: Iterable[str], compute: _Compute) -> dict[str, Any]:
        """Return for each file what `compute` makes of its path and content, or the Finding why it cannot be read."""
        versions = self.versions(list(paths))
        results = dict(zip(versions, self.index.get_each(kind, list(versions.items())), strict=True))
        for computed in self._compute([path for path, result in results.items() if result is None], compute):
            results |= computed
            self.index.put_each(kind, [((path, versions[path]), result) for path, result in _lasting(computed)])
        return results

    def derive_together(self, kind: str, paths: Iterable[str], compute: _Compute) -> dict[str, Any]:
        """Do the same for files that are always wanted together, because one row is read far sooner than hundreds."""
        versions = self.versions(list(paths))
        last = (self.index.get(kind, "together") or []) if versions else []
        unchanged = {path: result for path, version, result in last if versions.get(path) == version}
        results = dict.fromkeys(versions) | unchanged
        has_news = False
        for computed in self._compute([path for path, result in results.items() if result is None], compute):
            results |= computed
            has_news = has_news or bool(_lasting(computed))
        if has_news:
            self.index.put(kind, "together", [(path, versions[path], result) for path, result in _lasting(results)])
        return results

    def _compute(self, paths: Sequence[str], compute: _Compute) -> Iterator[dict[str, Any]]:
        """Yield the results a batch at a time, so that the files are never all in memory."""
        for start in tracked("Reading the notebook", range(0, len(paths), _FILES_AT_ONCE)):
            contents = self.read(paths[start : start + _FILES_AT_ONCE])
            yield {
                path: content if isinstance(content, Finding) else compute(path, content)
                for path, content in contents.items()
            }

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
        import hashlib  # It loads OpenSSL, and a hook reads only blobs, whose ids it knows.

        digest = hashlib.new(self.repository.object_format, b"blob %d\0" % len(content), usedforsecurity=False)
        digest.update(content)
        return digest.hexdigest()

    def _find_versions(self, paths: list[str]) -> dict[str, str]:
        if isinstance(self.source, BlobSource):
            blobs = self.source.files
            return {path: blobs[path].id if blobs[path].is_file else UNREADABLE for path in paths}
        if not isinstance(self.source, FolderSource):
            return self._versions_by_reading(paths)
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
        versions: dict[str, str] = {}
        for folder, own in by_folder.items():
            versions |= self._versions_by_stamps(self.source, folder, own)
        return versions

    def _versions_by_reading(self, paths: list[str]) -> dict[str, str]:
        versions = {}
        for path in paths:
            content = self.source.read([path])[path]
            versions[path] = self.version_of(content)
            if len(self._just_read) < _MOST_AT_HAND and len(content) < _LARGEST_AT_HAND:
                self._just_read[path] = content
        return versions

    def _versions_by_stamps(self, source: FolderSource, folder: str, paths: list[str]) -> dict[str, str]:
        """Read only those of a folder's files whose stamps have changed since they were last read."""
        stamps, place = _settled_stamps(source, paths), source.location(folder)
        known: dict[str, list[str]] = (self.index.get("stamps", place) or {}) if stamps else {}
        versions = {path: known[path][1] for path, stamp in stamps.items() if path in known and known[path][0] == stamp}
        read = self._versions_by_reading([path for path in paths if path not in versions])
        if news := {path: [stamps[path], version] for path, version in read.items() if version and path in stamps}:
            present = known.keys() & self.source.paths
            self.index.put("stamps", place, {path: known[path] for path in present} | news, keep=MANY)
        return versions | read


def _settled_stamps(source: FolderSource, paths: list[str]) -> dict[str, str]:
    stamps = {}
    for path in paths:
        try:
            details = os.lstat(source.location(path))
        except OSError:
            continue  # To read it will give the reason.
        if is_settled(details):
            stamps[path] = stamp_of(details)
    return stamps
