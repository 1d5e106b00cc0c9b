"""Proving a committed fold, by making it again from its packs."""

import json
from collections.abc import Iterator, Sequence

from gitnotebook.errors import Finding
from gitnotebook.notebook.archive import REPAIR, Archive
from gitnotebook.notebook.cache import key_of
from gitnotebook.notebook.fold import Fold
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.store import Store


def fold_of(store: Store, archive: Archive, packs: Sequence[str]) -> Fold:
    """From the packs alone."""
    packed = archive.contents(packs)
    loaded = store.records.load("all", {path: text for path, (_, text) in packed.items()}, Handover.revive)
    handovers = sorted((file._replace(pack=packed[file.path][0]) for file in loaded), key=lambda file: file.order)
    return Fold().extended(handovers, {pack: archive.checksums[pack] for pack in packs})


def parsed_files(store: Store, paths: Sequence[str]) -> dict[str, object]:
    """What a fold keeps of the handovers that stay as files, to spare a fresh clone the parsing."""
    files = store.source.read(paths)
    store.records.load("all", files, Handover.revive)
    keys = (key_of(path, content) for path, content in files.items() if isinstance(content, bytes))
    return {key: json.loads(json.dumps(store.cache("all").used[key])) for key in keys}


def archive_findings(store: Store) -> Iterator[Finding]:
    archive = store.ledger.archive
    plain = archive.findings()
    yield from plain
    for path in () if plain else archive.fold_paths:
        fold = archive.fold_in(path)
        if isinstance(fold, Fold) and not _is_true(store, fold):
            yield Finding(path, 1, "bad-fold", "this folded state is not what its packs add up to", REPAIR)


def _is_true(store: Store, fold: Fold) -> bool:
    try:
        claimed = fold.parsed
        again = fold_of(store, store.ledger.archive, list(fold.sources))
        parsed = parsed_files(store, store.ledger.files)
        is_same = again.extended([], again.sources, parsed=claimed).text == fold.text
        return is_same and all(parsed.get(key, value) == value for key, value in claimed.items())
    except (ValueError, LookupError, AttributeError):
        return False
