"""Parse the other places' files, and gather the records that this checkout does not have.

A place is another worktree or branch, or the private or personal notebook. "Ours" means this checkout's. The results
are plain tuples, so that `Elsewhere` can cache them as JSON. A branch is "quiet" if it has had no commit for a week.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gitnotebook.git.objects import Blob, Reader
from gitnotebook.local.notebooks import PRIVATE
from gitnotebook.model.handover import Entry, Handover, Run, in_order
from gitnotebook.model.item import StateItem, is_by_user
from gitnotebook.model.layout import is_amendment, is_handover, is_note, is_part_of_note
from gitnotebook.model.note import Note, Notes
from gitnotebook.model.references import note_label
from gitnotebook.model.state import ProjectState
from gitnotebook.model.vocabulary import RULE_SECTIONS
from gitnotebook.places.originals import has_unshared_text, unshared_notes, without_shared_text
from gitnotebook.places.place import DRAFTS, Place
from gitnotebook.store.sources import BlobSource
from gitnotebook.store.store import Store
from gitnotebook.text import normalise


class OutsideNote(NamedTuple):
    """A note of another place. `place` is the place's name, and `reference` is what `show` takes."""

    place: str
    is_on_branch: bool
    reference: str
    note: Note

    @property
    def label(self) -> str:
        return note_label(self.reference)

    @property
    def id(self) -> str:
        return self.note.id

    @property
    def binds(self) -> bool:
        """Return True if the note is to be shown whatever the task."""
        return self.note.is_always_shown


class OutsideItem(NamedTuple):
    """Another branch's constraint, decision or blocked item, or any open item of the private notebook.

    `replaces` has the id and text of each of our items that it would end. `rivals` has the same for each of ours that
    replaces the same item as it does. `since` is when it got its present status, and `last_mentioned` and
    `last_handover` are the time and the handover of its last mention.
    """

    place: str
    is_on_branch: bool
    id: str
    kind: str
    text: str
    details: dict[str, str]
    paths: Sequence[str]
    since: int
    replaces: Sequence[Sequence[str]]
    rivals: Sequence[Sequence[str]]
    last_mentioned: int
    last_handover: str

    @classmethod
    def of(
        cls, item: StateItem, place: Place, replaces: Sequence[Sequence[str]] = (), rivals: Sequence[Sequence[str]] = ()
    ) -> "OutsideItem":
        return cls(
            place=place.name,
            is_on_branch=place.is_branch,
            id=item.id,
            kind=item.kind,
            text=item.text,
            details=item.details,
            paths=item.paths,
            since=item.since,
            replaces=replaces,
            rivals=rivals,
            last_mentioned=item.last_mentioned,
            last_handover=item.mentions[-1].handover,
        )

    @property
    def binds(self) -> bool:
        """Return True if the item matters whatever the task, and so is shown before the others."""
        conflicts_with_ours = bool(self.replaces or self.rivals)
        return self.kind in ("constraints", "goals", "blocked") or is_by_user(self.details) or conflicts_with_ours

    def as_json(self) -> dict[str, Any]:
        paths = {"paths": list(self.paths)} if self.paths else {}
        return {"id": self.id, "text": self.text, **self.details, **paths, "status": self.kind, "from": self.place}


class OutsideProblem(NamedTuple):
    """A problem that another place's handover records, with that handover's id and time."""

    place: str
    is_on_branch: bool
    handover: str
    time: int
    entry: Entry


class Steps(NamedTuple):
    """The path and the next steps of the newest handover in a place that has any."""

    path: str
    steps: Sequence[str]


class Records(NamedTuple):
    """All that the other places add to this checkout's notebook."""

    notes: Sequence[OutsideNote] = ()
    items: Sequence[OutsideItem] = ()
    # This maps the id of an item that is open here to the branch that has closed it, and how.
    closed: dict[str, Sequence[str]] = {}  # noqa: RUF012 - never mutated
    # This maps a place's folder to its next steps.
    steps: dict[str, Steps] = {}  # noqa: RUF012 - never mutated
    problems: Sequence[OutsideProblem] = ()
    # This maps a note's id to the branch that has retired it.
    retired: dict[str, str] = {}  # noqa: RUF012 - never mutated
    # These are the items that are blocked on other branches, and the runs that failed there, each with its branch.
    blocked: Sequence[OutsideItem] = ()
    failed: Sequence[tuple[str, Run]] = ()

    def contested(self) -> list[tuple[Sequence[str], list[OutsideItem]]]:
        """List the id and text of each of our rules that several branches replace, with what they put in its place."""
        replacing: dict[Sequence[str], list[OutsideItem]] = {}
        for item in self.items:
            for old in item.replaces:
                replacing.setdefault(tuple(old), []).append(item)
        return [(old, items) for old, items in replacing.items() if len({item.place for item in items}) > 1]

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Records":
        """Rebuild the records from the plain lists that the cache returns."""
        notes, items, closed, steps, problems, retired, blocked, failed = plain
        return cls(
            notes=[
                OutsideNote(place=place, is_on_branch=on_branch, reference=name, note=Note.revive(note))
                for place, on_branch, name, note in notes
            ],
            items=[OutsideItem._make(item) for item in items],
            closed=closed,
            steps={folder: Steps._make(fields) for folder, fields in steps.items()},
            problems=[OutsideProblem._make([*fields, Entry.revive(entry)]) for *fields, entry in problems],
            retired=retired,
            blocked=[OutsideItem._make(item) for item in blocked],
            failed=[(place, Run._make(run)) for place, run in failed],
        )


class Contents(NamedTuple):
    """The parsed files that one place has and this checkout lacks. An amendment is a file that changes a note."""

    place: Place
    handovers: list[Handover]
    notes: Notes
    amendments: list[Note]

    def reference(self, note: Note) -> str:
        """Return what `show` takes for one of these notes.

        For a branch that is the whole id, because the branch may have used a number that this one has used too.
        """
        return note.id if self.place.is_branch else self.place.source.kind.qualified(self.notes.reference(note))


def read_places(store: Store, places: Sequence[Place]) -> Iterator[Contents]:
    """Parse the places' files. One that cannot be read is left out."""
    # A branch that is not checked out has no folder, and its files are read from git.
    blobs = {}
    for place in places:
        if not place.folder:
            blobs.update({path: Blob("100644", blob_id) for path, blob_id in place.files.items()})
    committed = store.with_source(BlobSource(Reader(store.repository), blobs))
    # All the branches are read at once, because git is started for each reading.
    fetched = {file.path: file for file in committed.read_handovers(filter(is_handover, blobs))}
    fetched_notes = {note.path: note for note in committed.read_notes(filter(is_part_of_note, blobs))}
    for place in places:
        if not place.files:
            continue
        if not place.folder:
            handovers = [fetched[path] for path in place.files if path in fetched]
            note_files = [fetched_notes[path] for path in place.files if path in fetched_notes]
        else:
            try:
                notebook = store.with_source(place.source)
                handovers = notebook.read_handovers(filter(is_handover, place.files))
                note_files = notebook.read_notes(filter(is_part_of_note, place.files))
            except OSError:  # Its folder has just gone.
                continue
            if place.kind == PRIVATE:
                handovers, note_files = without_shared_text(handovers, store), unshared_notes(note_files, store)
        amendments = [part for part in note_files if is_amendment(part.path)]
        notes = [part for part in note_files if is_note(part.path)]
        yield Contents(place=place, handovers=handovers, notes=Notes(notes, amendments), amendments=amendments)


def _ours_replaced_by(ours: ProjectState, item: StateItem) -> list[tuple[str, str]]:
    """Return the id and text of each of our open items that an item replaces, directly or through a chain."""
    texts_by_id = {}
    replaced = item.replaces
    for old in replaced:  # The list grows as it is read.
        same_id = ours.with_id(old.id)
        candidates = [same_id] if same_id else ours.open_with_text(old.text)
        for candidate in candidates:
            if candidate.is_open:
                texts_by_id[candidate.id] = candidate.text
        replaced += (older for older in old.replaces if older not in replaced)
    return list(texts_by_id.items())


def _our_rivals(ours: ProjectState, item: StateItem, ended: Collection[str]) -> list[tuple[str, str]]:
    """List our open items that replace what an item replaces, unless another branch has `ended` them."""
    rivals = []
    for old in filter(None, ours.with_ids([old.id for old in item.replaces])):
        rivals += [(rival.id, rival.text) for rival in old.replaced_by if rival.is_open and rival.id not in ended]
    return rivals


def endable_rules(store: Store, places: Sequence[Place]) -> list[StateItem]:
    """List the open rules that only other branches have, so that a writer here can end or replace one."""
    branches = read_places(store, [place for place in places if place.is_branch])
    handovers = chain.from_iterable(contents.handovers for contents in branches)
    items = ProjectState(in_order(handovers)).items
    return [item for item in items if item.status in RULE_SECTIONS and not store.state.with_id(item.id)]


def _is_worth_showing(item: StateItem, place: Place) -> bool:
    """Return True for any open private item, and for a branch's standing rule.

    From a branch that has had no commit for a week, only the user's own rules are shown.
    """
    if place.kind == PRIVATE:
        return item.is_open
    return item.status in RULE_SECTIONS and (is_by_user(item.details) or not place.is_quiet)


def _has_twin_here(ours: ProjectState, item: StateItem) -> bool:
    """Return True if this checkout has the same item under another id, or has ended such an item since."""
    ended_since = [twin for twin in ours.closed_with_text(item.text) if twin.since >= item.since]
    twins = [*ours.open_with_text(item.text), *ended_since]
    return any(twin.kind == item.kind and twin.paths == item.paths for twin in twins)


def _blocked_there(store: Store, place: Place, theirs: Sequence[StateItem]) -> Iterator[OutsideItem]:
    """Yield a branch's blocked items that this checkout lacks, or still takes for pending."""
    for item in theirs:
        if item.status == "blocked":
            ours = store.state.with_id(item.id)
            if not ours or ours.status == "pending":
                yield OutsideItem.of(item, place)


def _failed_there(contents: Contents) -> list[tuple[str, Run]]:
    """Return the place's name with each run that failed there, and was the last run of its command."""
    last_runs = {}
    for file in in_order(contents.handovers):
        for run in file.runs:
            last_runs[run.command] = run
    return [(contents.place.name, run) for run in last_runs.values() if run.result == "failed"]


class _Gatherer:
    """Collects the records of one place after another, and leaves out the duplicates.

    `ended` has the ids of the items that any other branch has closed.
    """

    def __init__(self, store: Store, ended: set[str]) -> None:
        self._store = store
        self._ended = ended
        self._known_rules = {normalise(note.rule) for note in store.notes.active}
        self._known_ids: set[str] = set()
        self._known_contents: set[object] = set()
        self._notes: list[OutsideNote] = []
        self._items: list[OutsideItem] = []
        self._closed: dict[str, Sequence[str]] = {}
        self._steps: dict[str, Steps] = {}
        self._problems: list[OutsideProblem] = []
        self._retired: dict[str, str] = {}
        self._blocked: dict[str, OutsideItem] = {}
        self._failed: list[tuple[str, Run]] = []

    def add(self, contents: Contents, theirs: Sequence[StateItem]) -> None:
        """Add one place's records. `theirs` has the items of its handovers, newest first."""
        place = contents.place
        self._add_notes(contents)
        for item, ours in zip(theirs, self._store.state.with_ids([item.id for item in theirs]), strict=True):
            if place.is_branch and item.closed and ours and ours.is_open:
                self._closed.setdefault(ours.id, (place.name, item.closed))
            self._add_item(place, item, ours)
            self._known_ids.add(item.id)
        self._add_steps_and_problems(contents)
        if place.is_branch:
            for blocked in _blocked_there(self._store, place, theirs):
                if blocked.id not in self._ended:
                    self._blocked[blocked.id] = blocked
            self._failed += _failed_there(contents)
        if place.is_branch and not place.is_quiet:
            self._retired |= {amendment.id: place.name for amendment in contents.amendments if amendment.is_retired}

    def _add_notes(self, contents: Contents) -> None:
        place = contents.place
        for note in reversed(contents.notes.active):
            rule = normalise(note.rule)
            # A private note that has a shared copy gets here only if it says more than that copy.
            if rule not in self._known_rules or note.path in self._store.note_versions:
                self._known_rules.add(rule)
                self._notes.append(
                    OutsideNote(
                        place=place.name, is_on_branch=place.is_branch, reference=contents.reference(note), note=note
                    )
                )

    def _add_item(self, place: Place, item: StateItem, ours: StateItem | None) -> None:
        """Add an item, unless it is a duplicate or not worth showing. `ours` is our item with its id, if any."""
        is_news = has_unshared_text(item, ours) if place.kind == PRIVATE else not ours and item.id not in self._ended
        if not is_news or not _is_worth_showing(item, place):
            return
        content = item.kind, normalise(item.text), item.paths
        if item.id in self._known_ids or content in self._known_contents:
            return
        state = self._store.state
        replaces = _ours_replaced_by(state, item)
        # An item that has the same text as one of ours is still shown if it adds to its shared copy, or replaces
        # something.
        if ours or replaces or not _has_twin_here(state, item):
            self._items.append(OutsideItem.of(item, place, replaces, _our_rivals(state, item, self._ended)))
            self._known_contents.add(content)

    def _add_steps_and_problems(self, contents: Contents) -> None:
        place = contents.place
        with_steps = [file for file in contents.handovers if file.next_steps]
        if with_steps and place.folder and place.kind != DRAFTS:
            self._steps[place.folder] = Steps(with_steps[-1].path, with_steps[-1].next_steps)
        for file in reversed(contents.handovers):
            for entry in file.under("problems"):
                self._problems.append(
                    OutsideProblem(
                        place=place.name, is_on_branch=place.is_branch, handover=file.id, time=file.written, entry=entry
                    )
                )

    def records(self) -> Records:
        return Records(
            notes=self._notes,
            items=self._items,
            closed=self._closed,
            steps=self._steps,
            problems=self._problems,
            retired=self._retired,
            blocked=list(self._blocked.values()),
            failed=self._failed,
        )


def gather(store: Store, places: Sequence[Place]) -> Records:
    """Return the records that stand in the places. What this checkout or an earlier place also says is left out.

    `Elsewhere.records` calls this, and caches the result.
    """
    parsed = [(contents, ProjectState(contents.handovers).items[::-1]) for contents in read_places(store, places)]
    # One branch may have ended what another still holds, as when it is stacked on that one, or is its draft.
    ended: set[str] = set()
    for contents, theirs in parsed:
        if contents.place.is_branch:
            ended.update(item.id for item in theirs if item.closed)
    gatherer = _Gatherer(store, ended)
    for contents, theirs in parsed:
        gatherer.add(contents, theirs)
    return gatherer.records()
