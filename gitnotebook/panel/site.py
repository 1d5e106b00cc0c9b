"""The panel's pages, by file name. The server and the export render the same ones."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gitnotebook.briefing.compose import compose
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import DEFAULT_BUDGET
from gitnotebook.briefing.opening import newer_elsewhere, warning_texts, what_waits
from gitnotebook.credentials import masked
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import headline
from gitnotebook.history.session_records import SessionRecord, session_records
from gitnotebook.measures import stats
from gitnotebook.model.handover import Card, short_id
from gitnotebook.model.note import TRIGGERS
from gitnotebook.model.vocabulary import STATE_SECTIONS, heading_of, label_of
from gitnotebook.search.documents import FROM_NOTEBOOK
from gitnotebook.search.query import search
from gitnotebook.search.settings import Settings
from gitnotebook.text import ago, count, printable, short_age, size, utc

TITLES = {
    "index": "Overview",
    "state": "State",
    "sessions": "Sessions",
    "decisions": "Decisions",
    "notes": "Field notes",
    "briefing": "Briefing",
    "measures": "Measures",
}
_PER_PAGE = {"state": 200, "sessions": 20, "decisions": 50, "notes": 50}
_MOST_RESULTS = 30
ASSETS = ("panel.css", "panel.js")


def _with_code(text: str) -> Markup:
    """Escape a notebook's text. Its code spans are the only Markdown that is shown as such."""
    # The split leaves the code spans at the odd positions.
    pieces = re.split(r"`([^`\n]+)`", printable(text))
    return Markup().join(Markup("<code>%s</code>") % piece if at % 2 else piece for at, piece in enumerate(pieces))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("gitnotebook.panel"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "text": _with_code,
        "count": count,
        "short_id": short_id,
        "percent": stats.as_percent,
        "masked": masked,
        "heading": heading_of,
        "label": label_of,
        "short_age": short_age,
        "what_waits": what_waits,
        "bytes": size,
        "date": lambda moment: utc(moment, "%Y-%m-%d %H:%M UTC"),
        "ago": lambda moment: ago(time.time() - moment),
    }
    return environment


_TEMPLATES = _environment()


def page_name(kind: str, number: int) -> str:
    return f"{kind}.html" if number == 1 else f"{kind}-{number}.html"


def _on_page(listed: Sequence[Any], kind: str, number: int) -> Sequence[Any]:
    start = (number - 1) * _PER_PAGE[kind]
    return listed[start : start + _PER_PAGE[kind]]


class Site:
    """The notebook as it is now or, for an export, as it is committed. Make a new one to see a change."""

    def __init__(self, repository: Repository, is_served: bool, asked: Mapping[str, str] | None = None) -> None:
        self._asked = asked or {}
        # An export gets passed on, so it holds only what a clone would have.
        self._facts = Facts(repository, None if is_served else "HEAD")
        # The next agent is in a session of its own, even if this command was run from another's shell.
        self._facts.identity = self._facts.identity._replace(session="", agent="")
        self._is_served = is_served
        # A search needs the server, so an export has no page for it.
        self._titles = TITLES | {"search": "Search"} if is_served else TITLES

    @cached_property
    def _lists(self) -> dict[str, Sequence[Any]]:
        store = self._facts.store
        decisions = [item for item in reversed(store.state.items) if item.kind == "decisions"]
        in_order = (*(name for name in STATE_SECTIONS if name != "completed"), "completed")
        return {
            "state": [item for name in in_order for item in store.state.section(name)],
            "sessions": store.ledger.groups[::-1],
            "decisions": sorted(decisions, key=lambda item: bool(item.closed)),
            "notes": sorted(
                store.notes, key=lambda note: (note.is_retired, self._facts.staleness.of(note.paths), -note.number)
            ),
        }

    def _page_count(self, kind: str) -> int:
        if kind not in _PER_PAGE:
            return 1
        return max(math.ceil(len(self._lists[kind]) / _PER_PAGE[kind]), 1)

    def names(self) -> Iterator[str]:
        yield from ASSETS
        yield from (page_name(kind, number + 1) for kind in TITLES for number in range(self._page_count(kind)))

    def render(self, name: str) -> str | None:
        """Return the text of a page or an asset, or None if there is none of that name."""
        if name in ASSETS:
            return (files("gitnotebook.panel") / "static" / name).read_text(encoding="utf-8")
        found = re.fullmatch(r"([a-z]+)(?:-([1-9]\d{0,6}))?\.html", name)
        if not found:
            return None
        kind, number = found[1], int(found[2] or 1)
        if kind not in (*self._titles, "services") or number > self._page_count(kind):
            return None
        listed: Sequence[Any] = ()
        shown: Sequence[Any] = ()
        if kind in _PER_PAGE:
            listed = self._lists[kind]
            shown = _on_page(listed, kind, number)
        return _TEMPLATES.get_template(f"{kind}.html").render(
            facts=self._facts,
            titles=self._titles,
            kind=kind,
            is_served=self._is_served,
            shown=self._records(shown, number) if kind == "sessions" else shown,
            paging={"number": number, "count": self._page_count(kind), "total": len(listed), "name": page_name},
            **self._extras(kind),
        )

    @cached_property
    def _all_records(self) -> list[SessionRecord]:
        return session_records(
            self._facts.store, self._facts.position, self._facts.store.ledger.sessions(self._lists["sessions"])
        )

    def _records(self, sessions: Sequence[list[Card]], number: int) -> Sequence[SessionRecord]:
        """Join one page's sessions to their commits.

        A served page reads history only as far back as it must. An export needs all of it, and so reads it once.
        """
        if self._is_served:
            return session_records(self._facts.store, self._facts.position, self._facts.store.ledger.sessions(sessions))
        return _on_page(self._all_records, "sessions", number)

    def _extras(self, kind: str) -> dict[str, Any]:
        facts = self._facts
        match kind:
            case "index":
                told = headline(facts.lead_session, facts.lead_work.commits) if facts.lead_session else ""
                return {"warnings": list(warning_texts(facts)), "newer": newer_elsewhere(facts), "headline": told}
            case "notes":
                return {"triggers": TRIGGERS}
            case "briefing":
                return {"briefing": compose(facts, DEFAULT_BUDGET).text, "budget": DEFAULT_BUDGET}
            case "measures":
                return {"stats": stats.compute_stats(facts.store, facts.position), "counts": stats.COUNTS}
            case "search":
                return self._search()
        return {}

    def _search(self) -> dict[str, Any]:
        query, kind = self._asked.get("q", ""), self._asked.get("kind", "")
        store, position = self._facts.store, self._facts.position
        kinds = (*FROM_NOTEBOOK, "commit")
        only = [kind] if kind in kinds else []
        notices: list[str] = []
        # Looking at a page never starts a download.
        settings = Settings(may_download=False, tell=notices.append)
        results = search(store, position, query, settings, only, limit=_MOST_RESULTS) if query.strip() else []
        return {"query": query, "only": kind, "kinds": kinds, "results": results, "notices": notices}
