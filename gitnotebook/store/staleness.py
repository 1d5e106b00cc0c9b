"""Detect notes and items that may be out of date, by comparing their path patterns with the repository's files.

One is stale if all the files that it was about have gone. It is then marked and ranked last, but never deleted.
A rule (a decision or a constraint) is also marked if its files have since changed in commits with no handover.
A list of file names is kept here as one string, with a NUL after each name, because there may be 100,000 of them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from gitnotebook.git.content import deleted_names, file_names
from gitnotebook.git.index import ignore_rules
from gitnotebook.model.item import StateItem
from gitnotebook.model.note import Note
from gitnotebook.model.path_patterns import PathPatterns, path_patterns
from gitnotebook.model.vocabulary import RULE_SECTIONS
from gitnotebook.store.index import KEEP_MANY
from gitnotebook.store.later_changes import LaterChanges, PastCommit, changes_in_words
from gitnotebook.store.store import Store

STALE = "stale: no file matches its paths"
# Deleted files are looked for in this many of the newest commits.
_COMMITS_SEARCHED = 1000
# Git is asked whether it ignores this many of the files that a pattern used to match.
_FILES_CHECKED = 20


def _names_containing(names: str, literal: str) -> Iterator[str]:
    """Yield the names that contain some text, without splitting the whole list."""
    position = 0
    while position < len(names) and (hit := names.find(literal, position)) >= 0:
        position = names.index("\0", hit) + 1
        yield names[names.rfind("\0", 0, hit) + 1 : position - 1]


def _matching(names: str, patterns: PathPatterns) -> Iterator[str]:
    """Yield the names that the patterns match, perhaps more than once."""
    for literal, _regex, includes in patterns.rules:
        if includes:
            # Only a name that contains a rule's literal text can match it.
            yield from filter(patterns.match, _names_containing(names, literal))


class Staleness:
    """Judge staleness against a commit's files, or against the work tree's if no commit is given."""

    def __init__(self, store: Store, commit: str = "") -> None:
        self._store = store
        self._commit = commit
        self._is_stale_cache: dict[PathPatterns, bool] = {}
        self._patterns_cache: dict[tuple[str, ...], PathPatterns] = {}
        self._history_by_tip: dict[str, LaterChanges] = {}
        self._changes_cache: dict[object, list[PastCommit]] = {}

    @cached_property
    def _tracked(self) -> str:
        return file_names(self._store.repository, self._commit)

    @cached_property
    def _untracked(self) -> str:
        return "" if self._commit else file_names(self._store.repository, untracked=True)

    @cached_property
    def _former(self) -> str:
        """Return the names of recently deleted files and, when judging the work tree, those of HEAD's files too."""
        repository, tip = self._store.repository, self._commit or self._store.repository.head
        if not tip:
            return ""
        deleted = self._store.index.remember("deleted", tip, lambda: deleted_names(repository, tip, _COMMITS_SEARCHED))
        return str(deleted) + ("" if self._commit else file_names(repository, tip))

    def _patterns(self, written: Sequence[str]) -> PathPatterns:
        key = tuple(written)
        if key not in self._patterns_cache:
            self._patterns_cache[key] = item_patterns(self._store, written)
        return self._patterns_cache[key]

    def is_stale(self, patterns: PathPatterns) -> bool:
        """Return True if the patterns are stale: they match no file now, but they did match some recently.

        They are not stale if git now ignores one of those files. So neither `*.pem`, which never matched, nor an
        ignored `dist/` is stale: each is about files that git should never hold.
        """
        # A personal note's paths may be those of any project.
        if not patterns or not self._store.kind.is_for_one_project or any(self.files_matching(patterns)):
            return False
        if patterns not in self._is_stale_cache:
            repository = self._store.repository
            former = set(islice(_matching(self._former, patterns), _FILES_CHECKED))
            ignored = ignore_rules(repository, list(former)) if former and repository.has_work_tree else {}
            self._is_stale_cache[patterns] = bool(former) and not ignored
        return self._is_stale_cache[patterns]

    def files_matching(self, patterns: PathPatterns) -> Iterator[str]:
        """Yield the files that some patterns match, perhaps twice. The untracked ones are listed only if reached."""
        yield from _matching(self._tracked, patterns)
        yield from _matching(self._untracked, patterns)

    def applies_in(self, written: Sequence[str], place: str) -> bool:
        """Return True if an item with these path patterns applies to a file or folder. With none, it always does."""
        if not written:
            return True
        patterns = self._patterns(written)
        if patterns.match(place) or patterns.reach_into(place):
            return True
        prefix = place + "/"
        return patterns.match_any(name for name in _names_containing(self._tracked, prefix) if name.startswith(prefix))

    def is_stale_as_written(self, written: Sequence[str]) -> bool:
        """Do as `is_stale` does, for patterns that are still plain strings, as an item's are."""
        return bool(written) and self.is_stale(self._patterns(written))

    def tip_of(self, branch: str) -> str:
        """Return the commit at a branch's tip, or an empty string if there is no such branch."""
        return next((other.commit for other in self._store.repository.branches if other.name == branch), "")

    def changes_since(self, written: Sequence[str], time: int, handover: str, other_tip: str = "") -> list[PastCommit]:
        """List the commits with no handover that changed a rule's files after it was last stated, newest first.

        `written` has the rule's path patterns. `time` and `handover` say when and where it was last stated.
        For a rule of another branch, `other_tip` is that branch's tip, and its commits count as well as ours.
        """
        if not written:
            return []
        key = tuple(written), time, handover, other_tip
        if key not in self._changes_cache:
            ours = self._history_of(self._commit or self._store.repository.head)
            commits = self._changes_in(ours, written, time, handover)
            if other_tip:
                # There may be hundreds of branches, too many to load the history of each on every run.
                theirs = self._history_of(other_tip)
                commits += theirs.remember(key, lambda: self._changes_in(theirs, written, time, handover))
            distinct = {commit.id: commit for commit in commits}
            self._changes_cache[key] = sorted(distinct.values(), key=lambda commit: -commit.time)
        return self._changes_cache[key]

    def _history_of(self, tip: str) -> LaterChanges:
        return self._history_by_tip.setdefault(tip, LaterChanges(self._store, tip))

    def _changes_in(self, history: LaterChanges, written: Sequence[str], time: int, handover: str) -> list[PastCommit]:
        """Do as `changes_since` does, for the history of one branch."""
        files = _matching(history.names, self._patterns(written)) if history.names else ()
        return history.since(files, handover, time)

    def later_changes(self, item: StateItem, other_tip: str = "") -> list[PastCommit]:
        """Do as `changes_since` does, for an open decision or constraint. Any other item has none."""
        if item.status not in RULE_SECTIONS:
            return []
        return self.changes_since(item.paths, item.last_mentioned, item.mentions[-1].handover, other_tip)

    def changed_since(self, item: StateItem, other_tip: str = "") -> str:
        """Return a sentence that names a rule's later changes, or an empty string."""
        return changes_in_words(self.later_changes(item, other_tip))

    def item_as_json(self, item: StateItem, other_tip: str = "") -> dict[str, Any]:
        result = item.as_json()
        if item.paths:
            result["stale"] = self.is_stale_as_written(item.paths)
        if commits := self.later_changes(item, other_tip):
            result["changed_since"] = [commit.as_json() for commit in commits]
        return result

    def note_as_json(self, note: Note) -> dict[str, Any]:
        return {
            **self._store.notes.as_json(note),
            "path": self._store.display_path(note.path),
            "stale": self.is_stale(note.scope),
        }


def item_patterns(store: Store, written: Sequence[str]) -> PathPatterns:
    """Translate an item's path patterns. The result is cached, because translating needs a slow import."""
    return PathPatterns.revive(
        store.index.remember("path patterns", list(written), lambda: path_patterns(written), keep=KEEP_MANY)
    )
