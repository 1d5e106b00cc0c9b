"""Work out each record's triggers: the commands, errors, paths and code that should bring it up.

A note may declare them, or they are taken from its rule and its episode (the story behind the rule). This is slow, so
the result is made of JSON values, which `recall/trigger_file.py` caches. `recall/triggers.py` does the matching.

"Outside" and "elsewhere" refer to other branches and worktrees, and to the private and personal notebooks.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from gitnotebook.gate.wiring import were_hooks_declined
from gitnotebook.git.repository import Repository
from gitnotebook.history.left_behind import written_on_other_branches
from gitnotebook.history.opening import open_at
from gitnotebook.model.note import Note
from gitnotebook.model.path_patterns import PathPatterns, path_patterns
from gitnotebook.model.regexes import LONGEST_PATTERN, required_text
from gitnotebook.model.vocabulary import RULE_SECTIONS
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.places.outside_records import OutsideItem
from gitnotebook.places.remarks import retired_remark
from gitnotebook.recall.naming import code_to_look_for, is_ambiguous, is_plain_word, is_specific_command, words_of
from gitnotebook.recall.reading import changed_rules, item_record, note_record, outside_item_record, outside_note_record
from gitnotebook.recall.record import Record, with_changes
from gitnotebook.shell import commands_in
from gitnotebook.store.later_changes import PastCommit, changes_in_words
from gitnotebook.store.staleness import Staleness
from gitnotebook.store.store import Store

# A record is quoted in at most this many bytes.
_LONGEST_TEXT = 900
_MOST_NEWS = 100
# A file or a command that is in more episodes than this is where the work happens, and not what they are about.
_MOST_NAMING_IT = 3
# Code in a rule is what the note is about, while code in an episode may be only background.
_WEIGHT_IN_RULE = 3

# These are the fields of a `Trigger`, without those that are empty.
Fields = dict[str, Any]
_SPAN = r"`([^`\n]{1,200})`"
_PATH = (
    r"(?<![\w/.@:~$*-])(?:\./)?((?:[\w.@+-]+/)*(?:[\w.@+-]*\.[A-Za-z]\w{0,9}|[A-Z]\w*file)|(?:[\w.@+-]+/)+)(?![\w/(*-])"
)
# The call is a code span or else the rest of the clause, so that it is never taken for less than was written.
_FORBIDDEN_CALL = (
    r"(?i)(?:^|[.,;:] +)[*_]*(?:never|do not|don['\u2019]t)[*_]* (?:run |use |call )?(?:(?:a )?(?:bare|plain) )?"
    r"(?:`([^`]+)`|([^`]+?)(?=[.,;:!]?$|[.,;:!] ))"
)
# At most this many paths are taken from a text, and from this many of its characters.
_MOST_NAMED = 30
_LONGEST_READ = 20_000


def _fields(record: Record, paths: PathPatterns, **more: object) -> Fields:
    """Return the fields of a record's `Trigger`, with `more` added and the empty ones left out."""
    fields = {
        "key": record.id,
        "kind": record.kind,
        "line": record.line(),
        "text": record.in_full(_LONGEST_TEXT),
        "only_advises": bool(record.place),
        **_path_fields(paths),
        **more,
    }
    return {name: value for name, value in fields.items() if value}


def _path_fields(paths: PathPatterns) -> Fields:
    return {"paths": paths.rules, "written_patterns": [pattern.lstrip("/") for pattern in paths.written]}


def _regexes(note: Note, trigger: str) -> list[tuple[str, str]]:
    """Return a note's patterns of one kind, each paired with literal text that every match of it contains."""
    return [(required_text(pattern), pattern) for pattern in note.trigger(trigger) if len(pattern) <= LONGEST_PATTERN]


def _forbidden_pipelines(note: Note) -> list[list[list[str]]]:
    """Return the pipelines that a note's rule forbids. A pipeline is a list of commands, each a list of words."""
    pipelines = []
    for rule in note.wordings or [note.rule]:
        for call in calls_forbidden_by(rule):
            pipeline = commands_in(call)
            if pipeline and not is_ambiguous(pipeline[0]):
                pipelines.append(pipeline)
    return pipelines


def _files_in(text: str) -> list[str]:
    return [path for path in paths_named_in(text) if not path.endswith("/")]


def _code_to_watch_for(text: str) -> list[str]:
    """Return what to look for in new code: a text's code spans, and the files that it names with their folders."""
    spans = [code_to_look_for(span) for span in code_spans_in(text)]
    files = [path for path in _files_in(text) if "/" in path]
    return list(dict.fromkeys(code for code in spans + files if code))


class _Mentions:
    """The calls, the files and the code that one note's episode names."""

    def __init__(self, note: Note) -> None:
        spans = [words_of(span) for span in code_spans_in(note.episode)]
        self.calls = list(dict.fromkeys(tuple(span) for span in spans if is_specific_command(span)))
        self.files = _files_in(note.episode)
        self.code = [code for code in _code_to_watch_for(note.episode) if not is_plain_word(code)]


def _note_triggers(notes: Sequence[tuple[Note, Record]]) -> Iterator[Fields]:
    """Yield each note's triggers. Where it declares no commands or no paths, those that its text names are used."""
    mentions = [_Mentions(note) for note, _ in notes]
    times_named = Counter[object]()
    for named in mentions:
        times_named.update({*named.calls, *named.files, *named.code})

    def is_rare(mention: object) -> bool:
        return times_named[mention] <= _MOST_NAMING_IT

    for (note, record), named in zip(notes, mentions, strict=True):
        weights = {code: 1 / times_named[code] for code in named.code if is_rare(code)}
        for code in _code_to_watch_for(note.rule):
            weights[code] = 1 if is_plain_word(code) else _WEIGHT_IN_RULE
        more: Fields = {"commands": _regexes(note, "commands"), "errors": _regexes(note, "errors")}
        if not note.trigger("commands"):
            more["forbidden_pipelines"] = _forbidden_pipelines(note)
            more["rule_words"] = " ".join(words_of(note.rule))
            more["calls_in_episode"] = [call for call in named.calls if is_rare(call)]
        if not note.paths:
            more["files_in_rule"] = paths_named_in(note.rule)
            more["files_in_episode"] = [path for path in named.files if is_rare(path)]
        yield _fields(record, note.paths, code=list(weights.items()), **more)


def can_be_cached(store: Store) -> bool:
    """Return False if the work tree holds a draft from another branch that mentions items.

    Whether such a draft counts here depends on the work tree and the stash, so the cache could not tell when it is out
    of date.
    """
    foreign_paths = [path for path in written_on_other_branches(store.repository) if path in store.source.paths]
    foreign_drafts = [
        *store.set_aside,
        *store.read_handovers(foreign_paths),
    ]
    return not any(draft.item_entries for draft in foreign_drafts)


def open_places(root: str) -> Elsewhere:
    """Open the checkout's notebook anew, with the other branches and notebooks that advise it."""
    return Elsewhere(open_at(Repository(root))[0])


def _triggers_of_items(store: Store) -> dict[str, list[Fields]]:
    """Return the triggers of the constraints and decisions that have paths, by kind."""
    rules: dict[str, list[Fields]] = {kind: [] for kind in RULE_SECTIONS}
    for item in store.state.rules_with_paths():
        rules[item.kind].append(_fields(item_record(item.kind, item), path_patterns(item.paths)))
    return rules


def _triggers_of_own_notes(elsewhere: Elsewhere) -> list[Fields]:
    store, retired = elsewhere.store, elsewhere.records.retired

    def read() -> list[Fields]:
        return list(_note_triggers([(note, note_record(store.notes, note)) for note in reversed(store.notes.active)]))

    triggers = []
    for trigger in store.index.remember("triggers of notes", store.note_versions, read):
        key = trigger["key"]
        triggers.append(_as_retired(trigger, retired[key]) if key in retired else trigger)
    return triggers


def _triggers_of_outside_notes(elsewhere: Elsewhere) -> list[Fields]:
    return list(_note_triggers([(outside.note, outside_note_record(outside)) for outside in elsewhere.records.notes]))


def list_note_triggers(elsewhere: Elsewhere) -> list[Fields]:
    """List only the notes' triggers, which unlike the items' need not be made again after each commit."""
    return [*_triggers_of_own_notes(elsewhere), *_triggers_of_outside_notes(elsewhere)]


def list_declared_paths(elsewhere: Elsewhere) -> list[Fields]:
    """List only the key and the paths of each note, and each outside rule, that declares paths. No text is read."""
    declared = [(note.id, note.paths) for note in reversed(elsewhere.store.notes.active)]
    declared += [(item.id, path_patterns(item.paths)) for item in _outside_rules_with_paths(elsewhere)]
    declared += [(outside.id, outside.note.paths) for outside in elsewhere.records.notes]
    return [{"key": key, **_path_fields(paths)} for key, paths in declared if paths]


def _outside_rules_with_paths(elsewhere: Elsewhere) -> list[OutsideItem]:
    return [item for item in elsewhere.records.items if item.paths and item.kind in RULE_SECTIONS]


def news_from(elsewhere: Elsewhere) -> Iterator[Record]:
    """Yield the rules from other branches that a running session must hear of at once.

    Those are constraints on all files, and items that replace or rival one of this checkout's.
    """
    for item in elsewhere.records.items:
        binds_all_files = item.kind == "constraints" and not item.paths
        if item.is_on_branch and (item.replaces or item.rivals or binds_all_files):
            yield outside_item_record(item.kind, item)
    store = elsewhere.store
    if store.kind.is_per_branch:
        return
    # The worktrees share a private notebook, so there the news is among its own records.
    for constraint in islice(store.state.newest_first("constraints"), _MOST_NEWS):
        introduced_in = store.handover_log.with_ids([constraint.mentions[0].handover])
        other_branches = {file.field("branch") for file in introduced_in} - {store.repository.branch, ""}
        if other_branches and not constraint.paths:
            yield item_record(constraint.kind, constraint)._replace(place=min(other_branches), is_on_branch=True)


def _as_retired(trigger: Fields, place: str) -> Fields:
    """Mark a note that another branch has retired. That branch may never be merged, so the note still advises."""
    marked = {name: f"{trigger[name]} ({retired_remark(place)})" for name in ("line", "text")}
    return trigger | marked | {"is_retired_elsewhere": True}


def _as_changed(trigger: Fields, commits: Sequence[PastCommit]) -> Fields:
    """Add to a rule's line and text the commits that changed its files later."""
    return trigger | {name: with_changes(trigger[name], changes_in_words(commits)) for name in ("line", "text")}


def list_triggers(elsewhere: Elsewhere) -> dict[str, Any]:
    """Return the data for a `Triggers` object. This checkout's records come first, so they win where few are shown."""
    store = elsewhere.store
    item_triggers = store.handover_log.remember(
        "triggers of items", inputs=(), compute=lambda: _triggers_of_items(store)
    )
    outside_rules = _outside_rules_with_paths(elsewhere)
    triggers = [
        *item_triggers["constraints"],
        *_triggers_of_own_notes(elsewhere),
        *item_triggers["decisions"],
        *(_fields(outside_item_record(item.kind, item), path_patterns(item.paths)) for item in outside_rules),
        *_triggers_of_outside_notes(elsewhere),
    ]
    changed = changed_rules(elsewhere, Staleness(store))
    for index, trigger in enumerate(triggers):
        if commits := changed.get(trigger["key"]):
            triggers[index] = _as_changed(trigger, commits)
    return {
        "triggers": triggers,
        "news": {record.id: record.in_full(_LONGEST_TEXT) for record in islice(news_from(elsewhere), _MOST_NEWS)},
        "is_gated": store.config.policy != "off" and not were_hooks_declined(store.repository),
        "ignores_case": store.repository.setting("core.ignorecase") == "true",
        "reads_worktrees": store.config.siblings != "none",
    }


def paths_named_in(text: str) -> list[str]:
    """List whatever has the form of a relative path: a name with an extension, or a folder with its slash."""
    return list(dict.fromkeys(re.findall(_PATH, text[:_LONGEST_READ])))[:_MOST_NAMED]


def code_spans_in(text: str) -> list[str]:
    """Return the contents of a text's backtick spans."""
    return re.findall(_SPAN, text[:_LONGEST_READ])


def calls_forbidden_by(rule: str) -> list[str]:
    """List the calls that a rule forbids in the one form that leaves no doubt: "Never run CALL"."""
    return [span or words for span, words in re.findall(_FORBIDDEN_CALL, rule[:_LONGEST_READ])]
