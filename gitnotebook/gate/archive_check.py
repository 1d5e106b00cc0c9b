"""Proving the archive's shortcut, by cataloguing the handovers without it."""

from gitnotebook.errors import Finding
from gitnotebook.store.archive import REPAIR, Shortcut
from gitnotebook.store.store import Store


def archive_findings(store: Store) -> list[Finding]:
    archive = store.ledger.archive
    findings, shortcut = archive.findings(), archive.shortcut
    if findings or shortcut is None or _is_true(store, shortcut):
        return findings
    path = next(path for path, found in archive.shortcuts.items() if found is shortcut)
    return [Finding(path, 1, "bad-shortcut", "this shortcut is not what the handovers add up to", REPAIR)]


def _is_true(store: Store, shortcut: Shortcut) -> bool:
    """A shortcut is true if a reader who starts from it comes to the same catalogue as one who does not.

    Later handovers are left out of the proof, so that it need not be made again after each commit.
    """
    present = store.ledger.handover_files
    unchanged = [path for path, version in present.versions.items() if shortcut.catalogue.versions.get(path) == version]
    covered = present.with_only(unchanged)

    def prove() -> bool:
        return covered.brought_up_to_date(shortcut.catalogue) == covered.catalogue_from_nothing()

    return bool(store.index.remember("true shortcuts", (present.archive.version, unchanged), prove))
