"""A notebook as read from one source. Parsers are imported only for a file that no cache holds."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from gitnotebook.errors import Finding, NotebookNotFoundError, UnreadableError, UpgradeNeededError
from gitnotebook.git.repository import Repository
from gitnotebook.notebook import layout
from gitnotebook.notebook.cache import Cache
from gitnotebook.notebook.config import Config
from gitnotebook.notebook.decoding import decode
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.local import LocalStore
from gitnotebook.notebook.note import Note, Notes
from gitnotebook.notebook.sessions import Session, group_sessions
from gitnotebook.notebook.sources import Source, WorkTreeSource, not_a_file, refuse_if_not_checked_out
from gitnotebook.notebook.state import State

_Record = TypeVar("_Record")


def _parse(path: str, content: bytes) -> tuple[Finding | None, object]:
    from gitnotebook.credentials import masked_bytes

    # A secret that got in is then in no cache and no output. A validator's command must stay exactly as approved.
    content = masked_bytes(content) if path != layout.CONFIG and len(content) <= layout.MAX_BYTES else content
    try:
        if path == layout.CONFIG:
            from gitnotebook.notebook.config_parser import parse_config

            return None, parse_config(path, content)
        if path == layout.MANUAL:
            from gitnotebook.notebook.manual import parse_manual

            return None, parse_manual(path, content)
        if layout.is_note(path):
            from gitnotebook.notebook.note_parser import parse_note

            return None, parse_note(path, content)
        from gitnotebook.notebook.handover_parser import parse_handover

        return None, parse_handover(path, content)
    except UnreadableError as error:
        return error.finding, None


class Store:
    """A broken file costs only itself: it is left out, and noted in `unreadable`."""

    def __init__(self, repository: Repository, source: Source) -> None:
        self.repository = repository
        self.source = source
        self.local = LocalStore(repository)
        self.unreadable: dict[str, Finding] = {}
        self._caches: dict[str, Cache] = {}

    def of(self, source: Source) -> "Store":
        """The notebook in another source, sharing this one's caches."""
        other = Store(self.repository, source)
        other._caches = self._caches
        return other

    def cache(self, name: str) -> Cache:
        return self._caches.setdefault(name, Cache(self.local, name))

    def _load(self, cache_name: str, paths: Iterable[str], revive: Callable[[Any], _Record]) -> list[_Record]:
        cache = self.cache(cache_name)
        records = []
        for path, content in self.source.read(list(paths)).items():
            if isinstance(content, Finding):
                self.unreadable[path] = content
                continue
            finding, record = cache.get(path, content, lambda: _parse(path, content))  # noqa: B023 - called at once
            if finding:
                self.unreadable[path] = Finding(*finding)
            else:
                records.append(revive(record))
        cache.save()
        return records

    @property
    def exists(self) -> bool:
        return layout.CONFIG in self.source.paths

    def require_known_format(self) -> None:
        if self.config.format > layout.FORMAT:
            cause = f"has format {self.config.format}, and this version reads format {layout.FORMAT}"
        elif any(path.startswith(layout.ARCHIVE + "/") and "/." not in path for path in self.source.paths):
            cause = "has an archive that this version cannot read"
        else:
            return
        source = f" from {self.config.install}" if self.config.install else ""
        raise UpgradeNeededError(f"the notebook {cause}; upgrade git-quaderno{source}")

    def require(self, where: str = "this repository") -> "Store":
        if layout.FOLDER in self.source.paths:
            raise NotebookNotFoundError(f"{where} has no usable notebook", findings=[not_a_file(layout.FOLDER)])
        if not self.exists:
            refuse_if_not_checked_out(self.repository, self.source)
            raise NotebookNotFoundError(f"{where} has no notebook ({layout.CONFIG})", "Start one: git quaderno init")
        self.require_known_format()
        return self

    @cached_property
    def config(self) -> Config:
        loaded = self._load("config", [layout.CONFIG] if self.exists else [], Config.revive)
        return loaded[0] if loaded else Config()

    @property
    def project_name(self) -> str:
        parts = self.repository.common_dir.removesuffix("/.git").removesuffix(".git")
        return self.config.name or parts.rpartition("/")[2]

    def read_handovers(self, paths: Iterable[str], cache: str = "few") -> list[Handover]:
        """Oldest first. A few are cached apart from the whole set, so that reading one does not load them all."""
        return sorted(self._load(cache, paths, Handover.revive), key=lambda handover: handover.order)

    @cached_property
    def handovers(self) -> list[Handover]:
        """Oldest first."""
        return self.read_handovers(filter(layout.is_handover, self.source.paths), cache="handovers")

    @cached_property
    def sessions(self) -> list[Session]:
        return group_sessions(self.handovers)

    @cached_property
    def state(self) -> State:
        return State(self.handovers)

    @cached_property
    def notes(self) -> Notes:
        return Notes(self._load("notes", filter(layout.is_note, self.source.paths), Note.revive))

    @cached_property
    def manual(self) -> Sequence[str]:
        """The manual's paragraphs and bullets, each with the headings that stand right above it."""
        loaded = self._load("manual", [layout.MANUAL] if layout.MANUAL in self.source.paths else [], list)
        return loaded[0] if loaded else []

    def content(self, path: str) -> bytes:
        """A file's bytes; empty if there is none."""
        content = self.source.read([path])[path] if path in self.source.paths else b""
        if isinstance(content, Finding):
            raise UnreadableError(*content[:5])
        return content

    def text(self, path: str) -> str:
        return decode(path, self.content(path))

    def findings(self) -> list[Finding]:
        """Whatever made reading the notebook lose something. Schemas are not applied here."""
        found = [*self.config.findings, *(finding for file in self.handovers for finding in file.findings)]
        _ = self.notes, self.manual
        return [*self.unreadable.values(), *filter(None, map(misplaced, self.source.paths)), *found]


def misplaced(path: str) -> Finding | None:
    if path in (layout.HANDOVERS, layout.NOTES):
        return not_a_file(path)
    if not layout.is_stray(path):
        return None
    fix = "Keep handovers and notes as .md files, directly in their folder."
    return Finding(path, 1, "stray-file", "this file is not read as part of the notebook", fix, "warning")


def work_tree_store(repository: Repository) -> Store:
    repository.require_work_tree()
    return Store(repository, WorkTreeSource(repository))
