"""Measure how much the code that a note or an item is about has changed since the record was last confirmed.

`suggestions.py` uses it, for `tidy`.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from gitnotebook.git.content import DELETED, commits_adding, committed_blobs, count_changed_lines, file_names
from gitnotebook.git.index import empty_tree
from gitnotebook.git.objects import Blob
from gitnotebook.history.position import Position
from gitnotebook.model.layout import FOLDER
from gitnotebook.model.path_patterns import PathPatterns
from gitnotebook.recall.trigger_list import paths_named_in
from gitnotebook.store.index import KEEP_MANY, Index
from gitnotebook.store.staleness import Staleness

# Of the files that a record's paths match, only this many are compared.
_MOST_FILES = 300
# A change of fewer lines than this counts as no change.
_FEWEST_LINES = 10


class Drift:
    """Compares records with the code as it is now.

    In each method, `record` is the path of the notebook file that last wrote or confirmed the note or item, and "the
    record's commit" is the one that added that file. `text` is the record's text, and `patterns` are its paths. A
    record with no paths is taken to be about the files that its text names.
    """

    def __init__(self, index: Index, position: Position, staleness: Staleness) -> None:
        self._index = index
        self._position = position
        self._repository = position.repository
        self._staleness = staleness

    @cached_property
    def _added_in(self) -> dict[str, str]:
        """Map each notebook file to the commit that added it."""
        return commits_adding(self._repository, self._position.tip, FOLDER) if self._position.tip else {}

    @cached_property
    def _blobs_now(self) -> dict[str, Blob]:
        """Map each committed file to its present blob."""
        return self._position.reader.tree(self._position.tip, ".")

    def _named_then(self, record: str, text: str) -> list[str]:
        """Return the files that a text names and that the record's commit had.

        Any other name may not be one of this project's files.
        """
        named = [path.rstrip("/") for path in paths_named_in(text)]
        if not named or record not in self._added_in:
            return []
        commit = self._added_in[record]
        blobs = self._index.remember(
            "named files", (commit, named), lambda: committed_blobs(self._repository, commit, named), KEEP_MANY
        )
        return [path for path, blob in blobs.items() if blob != DELETED]

    def gone(self, record: str, text: str, patterns: PathPatterns) -> list[str]:
        """Return the record's paths if they match no file, or else the files that it names if all of them have gone."""
        if patterns:
            return list(patterns.written) if self._staleness.is_stale(patterns) else []
        named = self._named_then(record, text)
        return [] if any(map(self._repository.has_file, named)) else named

    def existed(self, record: str, patterns: PathPatterns) -> bool:
        """Return True if the record has no paths, or if they matched a file in the record's commit."""
        if not patterns:
            return True
        commit = self._added_in.get(record)
        return commit is not None and patterns.match_any(file_names(self._repository, commit).split("\0"))

    def share_changed(self, record: str, text: str, patterns: PathPatterns) -> float:
        """Return the share of lines in the record's files that changed since its commit, from 0 to 1."""
        base, tip = self._added_in.get(record), self._position.tip
        if not base or base == tip:
            return 0
        files: Sequence[str] = list(islice(self._staleness.files_matching(patterns), _MOST_FILES)) if patterns else []
        files = files or self._named_then(record, text)
        if not files:
            return 0
        # The key holds the files' contents and not the tip, so a commit that leaves them alone costs no diff.
        blobs = [(path, self._blobs_now.get(path)) for path in files]
        return float(self._index.remember("share changed", (base, blobs), lambda: self._diff(base, files), KEEP_MANY))

    def _diff(self, base: str, files: Sequence[str]) -> float:
        """Return the lines added and removed since `base`, as a share of the files' lines then and now."""
        tip = self._position.tip
        added, removed = count_changed_lines(self._repository, base, tip, files)
        if added + removed < _FEWEST_LINES:
            return 0
        lines_now, _ = count_changed_lines(self._repository, empty_tree(self._repository), tip, files)
        lines_before = lines_now - added + removed
        return (added + removed) / (lines_before + lines_now)
