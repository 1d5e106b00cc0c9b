"""Proving the archive's shortcut, by cataloguing the handovers without it."""

from gitnotebook.errors import Finding
from gitnotebook.store.archive import REPAIR
from gitnotebook.store.store import Store


def archive_findings(store: Store) -> list[Finding]:
    archive = store.ledger.archive
    if not archive.shortcut_paths or archive.findings():
        return archive.findings()
    problem = "this shortcut is not what the handovers add up to"
    untrue = store.ledger.remember("untrue shortcuts", (), lambda: _untrue_shortcuts(store))
    return [Finding(path, 1, "bad-shortcut", problem, REPAIR) for path in untrue]


def _untrue_shortcuts(store: Store) -> list[str]:
    """A shortcut is true if a reader who starts from it comes to the same catalogue as one who does not."""
    handovers, archive = store.ledger.handover_files, store.ledger.archive
    shortcut = archive.shortcut
    if shortcut is None or handovers.brought_up_to_date(shortcut.catalogue) == handovers.catalogue_from_nothing():
        return []
    return [path for path, found in archive.shortcuts.items() if found is shortcut]
