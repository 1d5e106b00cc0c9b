"""The archive as read from one source: its packs, and the fold that was committed with them."""

import zlib
from collections.abc import Iterable
from functools import cached_property

from gitnotebook.errors import Finding, UpgradeNeededError
from gitnotebook.format.packs import FIRST_LINE, plain_lines, unpack
from gitnotebook.local.sealed import seal, unseal
from gitnotebook.model import layout
from gitnotebook.store.fold import Fold
from gitnotebook.store.sources import Source

# A release that folds or parses differently changes the number, and then only loses the shortcut.
_FOLD_FIRST_LINE = b"git quaderno folded state, version 2\n"
REPAIR = "If that is damage, get the file back from git. If it was meant, fold again: git quaderno archive"


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def fold_file(fold: Fold) -> bytes:
    return _FOLD_FIRST_LINE + seal(fold.text)


class Archive:
    def __init__(self, source: Source) -> None:
        self._source = source
        files = sorted(path for path in source.paths if path.startswith(layout.ARCHIVE))
        self.packs = list(filter(layout.is_pack, files))
        self.fold_paths = list(filter(layout.is_fold, files))
        self.unreadable: dict[str, Finding] = {}

    def _read(self, path: str) -> bytes:
        content = self._source.read([path])[path]
        if isinstance(content, bytes) and len(content) > layout.MAX_ARCHIVE_BYTES:
            content = Finding(path, 1, "too-large", "the file is larger than 64 MiB", "Get it back from git.")
        if isinstance(content, Finding):
            self.unreadable[path] = content
            return b""
        content = plain_lines(content)
        if layout.is_pack(path) and content.startswith(FIRST_LINE[:-2]) and not content.startswith(FIRST_LINE):
            raise UpgradeNeededError(f"this version cannot read {path}; upgrade git-quaderno")
        return content

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {path: checksum(self._read(path)) for path in self.packs}

    def contents(self, packs: Iterable[str]) -> dict[str, tuple[str, bytes]]:
        """Each handover's pack and content. Of two with one name, the later pack's counts."""
        return {path: (pack, text) for pack in sorted(packs) for path, text in unpack(self._read(pack)).items()}

    def _fold_in(self, path: str) -> Fold | Finding | None:
        """None for one that a later run emptied, or that another version wrote."""
        content = self._read(path)
        if not content or (content.startswith(_FOLD_FIRST_LINE[:-2]) and not content.startswith(_FOLD_FIRST_LINE)):
            return self.unreadable.get(path)
        try:
            if body := unseal(content.removeprefix(_FOLD_FIRST_LINE)):
                return Fold(body)
        except (ValueError, TypeError):
            pass
        return Finding(path, 1, "bad-fold", "this folded state was changed or damaged, so it is not used", REPAIR)

    @cached_property
    def folds(self) -> dict[str, Fold | Finding | None]:
        return {path: self._fold_in(path) for path in self.fold_paths}

    @cached_property
    def fold(self) -> Fold | None:
        """The one that stands for exactly these packs."""
        folds = (fold for fold in self.folds.values() if isinstance(fold, Fold))
        return next((fold for fold in folds if fold.sources == self.checksums), None)

    def findings(self) -> list[Finding]:
        """What can be seen without folding again."""
        found = {path: fold for path, fold in self.folds.items() if isinstance(fold, Finding)}
        for fold in (fold for fold in self.folds.values() if isinstance(fold, Fold)):
            for pack in (pack for pack, folded in dict(fold.sources).items() if self.checksums.get(pack) != folded):
                problem = f"this pack {'has changed' if pack in self.packs else 'has gone'} since it was archived"
                found[pack] = Finding(pack, 1, "changed-pack", problem, REPAIR)
        return list((found | self.unreadable).values())
