"""Render the panel's pages by file name. The server and the export use the same ones.

A page is `KIND.html` for a kind in TITLES, `KIND-2.html` for a later page of a list, or `KIND-ID.html` for a record.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from itertools import chain
from typing import Any

from gitnotebook.credentials import masked
from gitnotebook.format.markdown import parse_blocks, prose
from gitnotebook.git.repository import Repository
from gitnotebook.measures.stats import compute_stats
from gitnotebook.model.layout import MANUAL
from gitnotebook.model.state import PAST_DECISIONS
from gitnotebook.panel import questions, searching
from gitnotebook.panel.addresses import page_of_list
from gitnotebook.panel.charts import charts
from gitnotebook.panel.notebook import PanelNotebook
from gitnotebook.panel.overview import needs
from gitnotebook.panel.record_pages import RECORDS, Context, record_pages
from gitnotebook.panel.templating import environment_for
from gitnotebook.recall.reading import DEFAULT_KINDS
from gitnotebook.store.store import Store
from gitnotebook.upkeep.suggestions import REASONS, suggestions

TITLES = {
    "index": "Overview",
    "attention": "Needs you",
    "work": "At work",
    "happened": "What happened",
    "plans": "Plans",
    "state": "State",
    "sessions": "Sessions",
    "decisions": "Decisions",
    "notes": "Field notes",
    "use": "Notes in use",
    "manual": "Manual",
    "briefing": "Briefing",
    "tidy": "To tidy",
    "measures": "Measures",
    "search": "Search",
}
ASSETS = ("panel.css", "panel.js", "search.js")
# Only a server offers this script, and only an export has the search index.
_SERVED_SCRIPT = "looked.js"
_SEARCH_INDEX = "records.js"
# These kinds of page are paged lists, with so many entries on each page.
_PER_PAGE = {"state": 200, "sessions": 20, "decisions": 50, "notes": 50}
_STATE_ORDER = ("blocked", "goals", "pending", "constraints", "decisions", "dependencies", "completed")
_SESSIONS_ON_OVERVIEW = 4
_MANY_HANDOVERS = 500


def _manual_text(store: Store) -> str:
    """Return a notebook's manual as Markdown, with its secrets masked."""
    lines = masked(store.text(MANUAL)).split("\n")
    return prose(lines, parse_blocks(MANUAL, lines))


class Site:
    """The pages of one notebook at one moment. `is_served` is False for an export, and `asked` is the query string."""

    def __init__(self, repository: Repository, is_served: bool, asked: Mapping[str, str] | None = None) -> None:
        self._asked = asked or {}
        self._notebook = PanelNotebook(repository, is_served)
        self._templates = environment_for(self._notebook)

    def _listed(self, kind: str) -> Sequence[Any]:
        """Return all that a paged list has, in order: the ids of items, or sessions, or notes."""
        store, staleness = self._notebook.store, self._notebook.facts.staleness
        match kind:
            case "state":
                return list(chain.from_iterable(store.state.ids_in(name) for name in _STATE_ORDER))
            case "sessions":
                return store.handover_log.session_groups[::-1]
            case "decisions":
                return [*store.state.ids_in("decisions"), *store.state.ids_in(PAST_DECISIONS)]
        return sorted(store.notes, key=lambda note: (note.is_retired, staleness.is_stale(note.scope), -note.number))

    def _page_count(self, kind: str) -> int:
        return max(math.ceil(len(self._listed(kind)) / _PER_PAGE[kind]), 1) if kind in _PER_PAGE else 1

    def names(self) -> Iterator[str]:
        """List an export's files. The overview goes first, because it marks the folder as ours."""
        for kind in TITLES:
            for number in range(1, self._page_count(kind) + 1):
                yield page_of_list(kind, number)
        yield from (*ASSETS, _SEARCH_INDEX)
        yield from record_pages(self._notebook)

    def render(self, name: str) -> str | None:
        """Return the text of a page or an asset, or None if there is none of that name."""
        if name in ASSETS or (name == _SERVED_SCRIPT and self._notebook.is_served):
            return (files("gitnotebook.panel") / "static" / name).read_text(encoding="utf-8")
        if name == _SEARCH_INDEX and not self._notebook.is_served:
            return searching.search_index(self._notebook)
        # This is a fragment that the overview includes, and no whole page.
        match = re.fullmatch(r"([a-z]+)(?:-(.+))?\.html", name)
        if not match:
            return None
        kind, rest = match.groups(default="")
        if kind in RECORDS and (context := RECORDS[kind](self._notebook, rest)):
            return self._page(kind, context)
        is_page_number = re.fullmatch(r"|[1-9]\d{0,6}", rest)
        if kind in TITLES and is_page_number:
            number = int(rest or 1)
            if number <= self._page_count(kind):
                return self._page(kind, {"title": TITLES[kind], "under": kind, **self._context(kind, number)})
        return None

    @staticmethod
    def could_have_named(name: str) -> bool:
        """Return True if a file's name has the form of a record's page, or of a later page of a list."""
        return re.fullmatch(rf"(?:{'|'.join([*_PER_PAGE, *RECORDS])})-[a-z0-9._-]+\.html", name) is not None

    def not_found(self) -> str:
        return self._page("missing", {"title": "There is no such page", "under": ""})

    def _page(self, kind: str, context: Context) -> str:
        template = self._templates.get_template(f"{context.get('template', kind)}.html")
        return template.render({"titles": TITLES, "kind": kind, "paging": None, **context})

    def _list_context(self, kind: str, number: int) -> Context:
        """Return the template's values for one page of a paged list."""
        listed, start = self._listed(kind), (number - 1) * _PER_PAGE[kind]
        paging = {"number": number, "count": self._page_count(kind), "address": partial(page_of_list, kind)}
        shown = listed[start : start + _PER_PAGE[kind]]
        if kind in ("state", "decisions"):
            # Only the items on this page are read, since a large notebook has tens of thousands.
            shown = [item for item in self._notebook.store.state.with_ids(shown) if item]
        return {"shown": shown, "total": len(listed), "paging": paging}

    def _waits_for_a_click(self, part: str) -> bool:
        """Return True if a page leaves out a part that takes seconds in a large notebook, until it is asked for."""
        is_large = self._notebook.store.handover_log.total > _MANY_HANDOVERS
        return self._notebook.is_served and is_large and part not in self._asked

    def _context(self, kind: str, number: int) -> Context:
        """Return the template's values for a page in TITLES. Some need none, and read the notebook themselves."""
        if kind in _PER_PAGE:
            return self._list_context(kind, number)
        notebook = self._notebook
        facts, store = notebook.facts, notebook.store
        match kind:
            case "index" | "attention":
                lately = store.handover_log.last_session_groups(_SESSIONS_ON_OVERVIEW)[::-1]
                return {"needs": needs(notebook), "lately": lately}
            case "happened":
                return questions.what_happened(notebook, self._asked)
            case "use":
                return questions.notes_in_use(notebook, self._asked)
            case "manual":
                unshared = [
                    (place.name, _manual_text(store.with_source(place.source))) for place in facts.elsewhere.unshared
                ]
                return {"text": _manual_text(store), "unshared": unshared}
            case "briefing":
                return questions.what_an_agent_is_told(notebook, self._asked)
            case "tidy":
                is_put_off = self._waits_for_a_click("code")
                suggested = suggestions(store, notebook.position, facts.now, compares_code=not is_put_off)
                return {"suggestions": suggested, "reasons": REASONS, "is_put_off": is_put_off}
            case "measures":
                is_put_off = self._waits_for_a_click("weeks")
                stats = compute_stats(store, notebook.position, weekly_overhead=not is_put_off)
                return {"stats": stats, "charts": list(charts(stats, facts.now)), "is_put_off": is_put_off}
            case "search":
                results: Context = {"query": "", "only": ""}  # An export searches in the browser.
                if notebook.is_served:
                    results = searching.results_for(notebook, self._asked)
                return {"kinds": DEFAULT_KINDS, "per_page": searching.PER_PAGE, **results}
        return {}
