"""Proving a committed fold, by making it again from its packs."""

import json
from collections.abc import Iterator, Sequence

from gitnotebook.errors import Finding
from gitnotebook.model.handover import in_order
from gitnotebook.store.archive import REPAIR, Archive
from gitnotebook.store.cache import key_of
from gitnotebook.store.fold import Fold, for_folding
from gitnotebook.store.folding import unpacked
from gitnotebook.store.store import Store


def fold_of(store: Store, archive: Archive, packs: Sequence[str]) -> Fold:
    """From the packs alone."""
    handovers = in_order(map(for_folding, unpacked(store.records, archive.contents(packs))))
    return Fold().extended(handovers, {pack: archive.checksums[pack] for pack in packs})


def parsed_files(store: Store, paths: Sequence[str]) -> dict[str, object]:
    """What a fold keeps of the handovers that stay as files, to spare a fresh clone the parsing."""
    files = {path: content for path, content in store.source.read(paths).items() if isinstance(content, bytes)}
    loaded = in_order(store.records.load_many(files, lambda share: {path: files[path] for path in share}))
    return {key_of(file.path, files[file.path]): json.loads(json.dumps([None, file])) for file in loaded}


def archive_findings(store: Store) -> Iterator[Finding]:
    archive = store.ledger.archive
    plain = archive.findings()
    yield from plain
    if plain:
        return
    for path, fold in archive.folds.items():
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
