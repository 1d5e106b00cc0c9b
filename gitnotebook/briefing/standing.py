"""Write the parts of the briefing that tell what stands: the state, the manual, the field notes and the rules."""

import shlex
from collections.abc import Iterator
from itertools import islice

from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Line, Omission, Part, labelled, quoted
from gitnotebook.briefing.opening import STATE_ITEM, waited
from gitnotebook.gate.wiring import is_wired
from gitnotebook.git.index import staged_files
from gitnotebook.local.trust import Trust
from gitnotebook.model.item import Item
from gitnotebook.model.layout import CONFIG, MANUAL
from gitnotebook.model.vocabulary import label_of
from gitnotebook.store.staleness import STALE
from gitnotebook.text import clip, sentence, utc

ITEM_LABELS = {
    "goals": "Goal",
    "pending": "Pending",
    "blocked": "Blocked",
    "decisions": "Decided",
    "constraints": "Constraint",
    "dependencies": "Depends on",
}
_COMPLETED_LATELY = 5
_STALE_RANK = 2_000_000


def _item_text(facts: Facts, item: Item) -> str:
    details = [f"{label_of(key)}: {value}" for key, value in item.details.items()]
    if item.paths:
        details.append(f"Paths: {', '.join(item.paths)}")
    *leading, last = item.text, *details
    since = waited(facts, item.since) if item.kind == "pending" else ""
    return labelled(" ".join([f"{ITEM_LABELS[item.kind]} [q:{item.id}]", *map(sentence, leading), last]) + since)


def _newest_lines(facts: Facts, section: str) -> Iterator[tuple[Line, bool]]:
    """Yield a section's lines, each with whether it is stale, until they alone would fill the budget."""
    room = facts.budget or float("inf")
    # Ranks interleave the sections, newest first in each, so that a long one cannot crowd out the others.
    first_rank = 1 - 1_000_000 if section in ("goals", "constraints") else 1
    for rank, item in enumerate(facts.store.state.newest_first(section), first_rank):
        is_stale = facts.staleness.of_written(item.paths)
        text = _item_text(facts, item)
        if is_stale:
            yield Line(f"{text} ({STALE})", STATE_ITEM, rank + _STALE_RANK), True
            continue
        line = Line(text, STATE_ITEM, rank)
        yield line, False
        room -= min(len(text), line.limit, (facts.budget or 0) // 4)
        if room < 0:
            return


def state(facts: Facts) -> Part:
    current = facts.store.state
    lines = []
    for old, rivals in current.disagreements:
        names = " and ".join(f"[q:{rival.id}] {clip(rival.text, 100)}" for rival in rivals)
        text = f'Disagreement: {names} both replace "{clip(old.text, 100)}". Ask which stands, and --drop the other.'
        lines.append(Line(labelled(text), STATE_ITEM, rank=-3, limit=500))
    stale: list[Line] = []
    unlisted = 0
    for section in ("goals", "pending", "decisions", "constraints", "dependencies"):
        own = list(_newest_lines(facts, section))
        lines += (line for line, is_stale in reversed(own) if not is_stale)
        stale += (line for line, is_stale in reversed(own) if is_stale)
        unlisted += current.count(section) - len(own)
    lines += stale
    if completed := list(islice(current.newest_first("completed"), _COMPLETED_LATELY)):
        lately = "; ".join(clip(item.text, 80).removesuffix(".") for item in completed)
        lines.append(Line(labelled(f"Completed lately: {lately}."), STATE_ITEM, rank=6, limit=450))
    if quiet := [f"{each.name} ({each.status})" for each in facts.services if each.status in ("running", "stopped")]:
        lines.append(Line(f"Services: {', '.join(quiet)}", Omission("line", "git quaderno service status")))
    return Part("CURRENT STATE", lines, 2000, priority=11, unlisted=[(STATE_ITEM, unlisted)])


def manual(facts: Facts) -> Part:
    omission = Omission("manual passage", "git quaderno show manual")
    lines = [Line(quoted(piece), omission, limit=600) for piece in facts.store.manual]
    changes = (commit for commit in facts.position.recent if any(change.path == MANUAL for change in commit.changes))
    last = next(changes, None)
    heading = f"MANUAL (changed {utc(last.time, '%m-%d')}, {last.short})" if last else "MANUAL"
    return Part(heading, lines, 1000, priority=13)


def _how_chosen(facts: Facts) -> str:
    """Say for the heading what chose the notes, and how many of them if it was not all."""
    matched = [reasons for _, reasons in facts.notes if reasons]
    if not matched:
        return ""
    reasons = sorted({reason for own in matched for reason in own})
    why = " and ".join({"path": "your paths", "task": "the task"}[reason] for reason in reasons)
    if len(matched) < len(facts.notes):
        return f", {len(matched)} chosen by {why}"
    return f", chosen by {why}"


def field_notes(facts: Facts) -> Part:
    notes, chosen = facts.store.notes, facts.notes
    omission = Omission("note", "git quaderno note list")
    lines = []
    for note, _ in chosen:
        text = f"{notes.label(note)} {note.rule}"
        if facts.staleness.of(note.paths):
            text += f" ({STALE})"
        lines.append(Line(labelled(text), omission, limit=300))
    example = notes.label(chosen[0][0])[1:] if chosen else ""
    heading = f"FIELD NOTES ({{shown}} of {len(notes.active)}{_how_chosen(facts)}; git quaderno show {example})"
    return Part(heading, lines, 1500, priority=12, unlisted=[(omission, len(notes.active) - len(chosen))])


def _reasons_to_refuse(facts: Facts) -> Iterator[str]:
    config, notes = facts.store.config, facts.store.notes
    if config.policy == "commit":
        scope = []
        if config.paths:
            scope.append(f"under {', '.join(config.paths.written)}")
        if config.exempt:
            scope.append(f"except {', '.join(config.exempt.written)}")
        if config.applies_to == "agents":
            scope.append("agents only")
        yield f"it has no handover update ({clip('; '.join(scope), 160)})" if scope else "it has no handover update"
    yield "the notebook is invalid or holds a secret"
    if forbidding := [notes.label(note) for note in notes.active if note.trigger("forbid")]:
        yield f"it adds a line that a field note forbids ({clip(', '.join(forbidding), 80)})"


def _validator_lines(facts: Facts) -> Iterator[Line]:
    omission, trust = Omission("validator", "git quaderno doctor"), Trust(facts.repository)
    for validator in sorted(facts.store.config.validators, key=lambda validator: validator.when):
        blocks = validator.blocks or f"`{clip(validator.run, 80)}` fails"
        text = f"{validator.name}: {blocks}"
        if validator.paths:
            text += f" (for {', '.join(validator.paths.written)})"
        if validator.when == "verify":
            text = f"Never at commit, only when asked, {text}. Run: git quaderno verify {shlex.quote(validator.name)}"
        if facts.is_live and not trust.covers(validator.run):
            text = f"{sentence(text)} Not approved here, so it is skipped. Ask the user to run: git quaderno trust"
        yield Line(labelled(f"- {text}"), omission, limit=260)


def rules(facts: Facts) -> Part:
    if facts.is_live and CONFIG not in facts.position.committed_files and not staged_files(facts.repository, CONFIG):
        line = Line("The notebook is not in git, so no commit is checked and no clone has it.")
        return Part("VALIDATORS (off)", [line], 800, priority=6, is_essential=True)
    hooks = ""
    if facts.is_live:
        hooks = " (hooks active)" if is_wired(facts.repository, "commit-msg") else " (hooks not wired)"
    lines = [Line(labelled("; ".join(_reasons_to_refuse(facts)) + "."), limit=500), *_validator_lines(facts)]
    if facts.store.config.policy == "branch":
        lines.append(Line("A push is refused when a code commit has no handover at or after it.", rank=-1))
    return Part(f"VALIDATORS{hooks}. A commit is refused when:", lines, 800, priority=6, is_essential=True)


def how_to_record(facts: Facts) -> Part:
    commands = [
        "git quaderno commit -m MSG --next 'STEP' [--done ID] [--pending 'ITEM'] [--decide 'WHAT' --why 'WHY']",
        "git quaderno note add 'RULE' --episode 'WHAT HAPPENED'",
        "Before stopping: git quaderno commit -m MSG --close --summary '…' --next '…'",
    ]
    if facts.is_live and not facts.repository.is_writable:
        commands[0] = commands[0].replace("commit -m MSG", "handover --summary '…'")
        commands[2] = ".git is read-only here: the files are written, and go in with the next commit that adds them."
    lines = [*map(Line, commands), Line("To look anything up: git quaderno search 'WORDS'", rank=1)]
    return Part("TO RECORD", lines, 450, priority=2, is_essential=True)
