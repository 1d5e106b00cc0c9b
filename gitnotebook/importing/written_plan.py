"""The plan that `import --plan` prints, and that `import --from` applies once someone has corrected it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from gitnotebook.credentials import masked
from gitnotebook.errors import RefusedError, UnreadableError, UsageError
from gitnotebook.format.decoding import decode
from gitnotebook.gate.schemas import faults_against
from gitnotebook.git.repository import Repository
from gitnotebook.importing.candidates import Found, named_file
from gitnotebook.importing.json_text import fields_markdown
from gitnotebook.importing.material import NOT_RECORDED, Lesson, Material, Passage
from gitnotebook.importing.sources import MAX_SOURCE_BYTES, Source, path_from
from gitnotebook.model.handover import Entry
from gitnotebook.model.ids import digest
from gitnotebook.model.note import TRIGGERS, as_strings
from gitnotebook.recording.rendering import closed_lines
from gitnotebook.recording.update import storable
from gitnotebook.text import one_line

_Record = dict[str, Any]
_DETAILS = ("why", "on", "by", "tried", "fix", "context")
_NEEDED = {"decisions": "why", "blocked": "on"}
_OF_A_NOTE = ("kind", "always", *TRIGGERS)


def _exact_digest(source: Source) -> str:
    """White space counts in this one, because it moves the lines."""
    return digest("\n".join(source.lines), 16)


def _last_line(source: Source) -> int:
    return max(len(source.lines) - (not source.lines[-1]), 1)


def plan_as_json(found: Sequence[Found], materials: dict[Source, Material]) -> dict[str, Any]:
    return {"sources": [_source_as_json(source, kind, materials[source]) for source, kind in found]}


def _source_as_json(source: Source, kind: str, material: Material) -> _Record:
    records = sorted(_records(source, material), key=lambda record: record["lines"])
    return {
        "path": path_from(source.root, source.location) or source.location,
        "kind": kind,
        "digest": _exact_digest(source),
        "records": records,
        "left_as_text": list(_left_as_text(source, records)),
    }


def _lines(source: Source, start: int, end: int) -> list[int]:
    """Count from 1, as an editor does, and leave out the blank lines at the end."""
    while end > start + 1 and not source.lines[end - 1].strip():
        end -= 1
    return [start + 1, max(end, start + 1)]


def _records(source: Source, material: Material) -> Iterator[_Record]:
    if material.summary:
        lines = _lines(source, material.summary_lines.start, material.summary_lines.stop)
        yield {"section": "summary", "lines": lines, "text": material.summary}
    for entry in material.entries:
        lines, paths = _lines(source, entry.line, entry.end), {"paths": list(entry.paths)} if entry.paths else {}
        yield {"section": entry.section, "lines": lines, "text": entry.text, **entry.details, **paths}
    for lesson in material.lessons:
        record: _Record = {"section": "note", "lines": _lines(source, lesson.line, lesson.end), "text": lesson.rule}
        record |= {name: as_strings(lesson.front[name]) for name in TRIGGERS if lesson.front.get(name)}
        record |= {"kind": lesson.front["kind"]} if lesson.front.get("kind") else {}
        yield record | ({"always": True} if str(lesson.front.get("always")).lower() in ("true", "yes") else {})
    if material.manual:
        yield {"section": "manual", "lines": [1, _last_line(source)]}


def _left_as_text(source: Source, records: Sequence[_Record]) -> Iterator[_Record]:
    """List the stretches that no record names, and start a new one at each heading."""
    named = {at for record in records for at in range(record["lines"][0], record["lines"][1] + 1)}
    for is_named, run in groupby(enumerate(source.lines, start=1), key=lambda pair: pair[0] in named):
        stretches: list[_Record] = []
        for at, line in () if is_named else run:
            if line.strip() and (not stretches or (line.startswith("#") and not source.lines[at - 2].strip())):
                stretches.append({"lines": [at, at], "starts": line.strip()[:80]})
            elif line.strip():
                stretches[-1]["lines"][1] = at
        # A heading alone only names the records below it.
        yield from (each for each in stretches if each["lines"][0] < each["lines"][1] or each["starts"][0] != "#")


class WrittenPlan:
    """Making one refuses a plan that does not fit its schema or its sources."""

    def __init__(self, repository: Repository, name: str, content: bytes) -> None:
        self._name = name
        self._records: dict[Source, list[_Record]] = {}
        self.found: list[Found] = []
        for listed in self._parsed(content)["sources"]:
            source = named_file(repository, os.path.relpath(os.path.join(repository.root, listed["path"])))
            self._check(source, listed)
            self.found.append(Found(source, listed["kind"]))
            self._records[source] = listed["records"]

    def _parsed(self, content: bytes) -> Any:
        try:
            data = json.loads(decode(self._name, content, MAX_SOURCE_BYTES))
        except (ValueError, RecursionError) as error:
            problem = f"this is not JSON: {getattr(error, 'msg', 'it is too deep or too long')}"
            raise UnreadableError(self._name, getattr(error, "lineno", 1), "json", problem, "Mend that line.") from None
        if faults := faults_against("import-plan", data):
            raise UsageError(f"{self._name} is no plan that can be applied", "\n".join(faults))
        return data

    def _check(self, source: Source, listed: _Record) -> None:
        if any(source.location == other.location for other in self._records):
            raise UsageError(f"{self._name} lists {source.shown} twice", "Put its records under one of the two.")
        if source.is_jsonl != (listed["kind"] in ("beads", "mulch")):
            raise UsageError(
                f"{source.shown} cannot be of the kind {listed['kind']}", "Keep the kind that --plan gave."
            )
        if listed["digest"] != _exact_digest(source):
            problem = f"nothing was imported, because {source.shown} has changed since {self._name} was made"
            raise RefusedError(problem, "Make a new plan with `git quaderno import --plan`, and correct that.")
        for record in listed["records"]:
            first, last = map(int, record["lines"])
            record["lines"] = [first, last]
            if not first <= last <= _last_line(source) or not "".join(source.lines[first - 1 : last]).strip():
                problem = f"nothing was imported, because {source.shown} has no text at lines {first} to {last}"
                raise RefusedError(problem, f"It has {_last_line(source)} lines. Correct that record in {self._name}.")

    def correct(self, source: Source, read: Material) -> Material:
        """Put the plan's records in the place of the reader's. Those on the same lines pass on what a plan omits."""
        material = replace(read, summary="", entries=[], lessons=[], manual="", summary_lines=range(0))
        entries = {(*_lines(source, one.line, one.end), key): one for one in read.entries for key in ("", one.section)}
        lessons = {tuple(_lines(source, lesson.line, lesson.end)): lesson for lesson in read.lessons}
        for record in self._records[source]:
            section, (first, last) = record["section"], record["lines"]
            if section == "summary":
                material.summary = "\n\n".join(filter(None, [material.summary, _safe(record["text"])]))
                material.summary_lines = range(first - 1, last)
            elif section == "manual":
                is_whole = read.manual and [first, last] == [1, _last_line(source)]
                text = read.manual if is_whole else _markdown(source, first, last)
                material.manual = "\n\n".join(filter(None, [material.manual, text]))
            elif section == "note":
                material.lessons.append(_lesson(source, record, lessons.pop((first, last), None)))
            else:
                original = entries.get((first, last, section)) or entries.get((first, last, ""))
                material.entries.append(_entry(record, original))
        if source.is_jsonl:
            left_out = [source.lines[first - 1] for first, _ in lessons]
            material.passages += (Passage("Record", fields_markdown(json.loads(line), ())) for line in left_out)
        return material


def _safe(text: str) -> str:
    return masked(storable(text))


def _markdown(source: Source, first: int, last: int) -> str:
    return "\n".join(closed_lines(source.lines[first - 1 : last]))


def _entry(record: _Record, original: Entry | None) -> Entry:
    section, (first, last) = record["section"], record["lines"]
    details = {key: one_line(_safe(record[key])) for key in _DETAILS if record.get(key, "").strip()}
    if section in _NEEDED:
        details.setdefault(_NEEDED[section], NOT_RECORDED)
    paths = tuple(one_line(_safe(path)) for path in record.get("paths", ()))
    entry = Entry(section, one_line(_safe(record["text"])), "", details, paths, line=first - 1, end=last)
    if original and original.id and section not in ("next_steps", "problems", "risks"):
        return entry._replace(id=original.id, replaces=original.replaces if section == original.section else ())
    return entry


def _lesson(source: Source, record: _Record, original: Lesson | None) -> Lesson:
    (first, last), rule = record["lines"], one_line(_safe(record["text"]))
    lesson = original or Lesson(rule, _markdown(source, first, last), line=first - 1, end=last)
    if rule != lesson.rule and lesson.rule not in lesson.body:
        lesson = replace(lesson, body=f"{lesson.rule}\n\n{lesson.body}".strip())
    given = {key: "true" if record[key] is True else record[key] for key in _OF_A_NOTE if record.get(key)}
    front = {key: value for key, value in lesson.front.items() if key not in _OF_A_NOTE}
    return replace(lesson, rule=rule, front=front | given)
