"""Declaring a service in the config, and taking it out."""

import re

import tomlkit

from gitnotebook.errors import RefusedError, UsageError
from gitnotebook.format.config_parser import line_of
from gitnotebook.format.document import apply_edits
from gitnotebook.model.config import SERVICE_NAME
from gitnotebook.model.layout import CONFIG
from gitnotebook.recording.transaction import Transaction


def _rewrite(transaction: Transaction, name: str, settings: dict[str, str] | None) -> None:
    """Comments and layout survive. With no settings, the service is removed."""
    store = transaction.store
    if CONFIG in store.unreadable:
        raise RefusedError("cannot change the config", findings=[store.unreadable[CONFIG]])
    text = store.text(CONFIG)
    document = tomlkit.parse(text)
    tables = document.setdefault("service", tomlkit.aot())
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        fix = "Write each service under its own [[service]]."
        raise RefusedError(f"{CONFIG}: `service` is not a list of tables", fix)
    position = next((at for at, table in enumerate(tables) if table.get("name") == name), None)
    source, present = text.split("\n"), store.content(CONFIG)
    start = line_of(text, ("service", position)) - 1 if position is not None else 0
    if settings is None and position is not None and source[start].lstrip().startswith("[["):
        # tomlkit would also take the comments that stand above the next table.
        end = next((at for at in range(start + 1, len(source)) if source[at].startswith("[")), len(source))
        while source[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        start -= bool(start and not source[start - 1].strip() and not "".join(source[end : end + 1]).strip())
        transaction.write_shared(CONFIG, apply_edits(present, [(start, end, [])]))
        return
    if position is None:
        if settings:
            document["service"].append({"name": name, **settings})
    elif settings is None:
        del tables[position]
    else:
        for key in {"check", "restart", "resume"}.intersection(tables[position]) - set(settings):
            del tables[position][key]
        tables[position].update(settings)
    lines = tomlkit.dumps(document).rstrip("\n").split("\n")
    if position is None and settings:
        added = line_of("\n".join(lines), ("service", len(document["service"]) - 1)) - 1
        lines[added:added] = [""] * bool(lines[added].startswith("[[") and added and lines[added - 1].strip())
    transaction.write_shared(CONFIG, apply_edits(present, [(0, len(present.splitlines()), lines)]))


def declare_service(transaction: Transaction, name: str, settings: dict[str, str]) -> None:
    if not re.fullmatch(SERVICE_NAME, name):
        raise UsageError(f"{name} cannot name a service", "Use letters, digits, dots, dashes and underscores.")
    _rewrite(transaction, name, settings)


def remove_service(transaction: Transaction, name: str) -> None:
    _rewrite(transaction, name, None)
