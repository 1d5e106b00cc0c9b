"""Search for the panel: a page of results from the server, or an index that an export searches in the browser."""

import json
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from gitnotebook.panel import addresses
from gitnotebook.panel.notebook import PanelNotebook
from gitnotebook.recall.reading import DEFAULT_KINDS, commit_record, notebook_records
from gitnotebook.recall.record import Record
from gitnotebook.recall.settings import ModelSettings
from gitnotebook.search.query import SearchResult, search_page
from gitnotebook.text import printable, utc

PER_PAGE = 20
_MOST_RESULTS = 1000


def page_of(notebook: PanelNotebook, record: Record) -> str:
    """Return the page of a search result's record. Any kind that is not listed here is an item of the state."""
    match record.kind:
        case "note":
            return addresses.page_of_note(record.id)
        case "handover":
            return notebook.session_page(record.id)
        case "commit":
            return addresses.page_of_commit(record.id)
        case "manual":
            return "manual.html"
    return addresses.page_of_item(record.id)


def _address_of(notebook: PanelNotebook, result: SearchResult) -> str:
    """Return the address of a result's page, which scrolls to the longest piece of its excerpt that matched."""
    page = page_of(notebook, result.record)
    matches = []
    for (text, is_match), (following, _) in pairwise([*result.excerpt, ("", False)]):
        if is_match:
            matches.append((text, following))
    if not page or not matches:
        return page
    words, following = max(matches, key=lambda match: len(match[0]))
    return addresses.at_passage(page, words, following)


def results_for(notebook: PanelNotebook, asked: Mapping[str, str]) -> dict[str, Any]:
    """Return the values for the search page. `asked` has the query string: `q`, `kind` and `page`."""
    query, kind, number = asked.get("q", ""), asked.get("kind", ""), addresses.page_number(asked)
    if not query.strip():
        return {"query": "", "only": kind}
    notices: list[str] = []
    # Looking at a page never starts a download.
    settings = ModelSettings(may_download=False, warn=notices.append)
    shown = range((number - 1) * PER_PAGE, number * PER_PAGE)
    only = [kind] if kind in DEFAULT_KINDS else DEFAULT_KINDS
    # One more than the limit is asked for, to learn whether there are more.
    total, results = search_page(notebook.store, notebook.position, query, settings, only, shown, _MOST_RESULTS + 1)

    def address(other: int) -> str:
        return "search.html?" + urlencode({"q": query, "kind": kind, "page": other})

    return {
        "query": query,
        "only": kind,
        "results": [(result, _address_of(notebook, result)) for result in results],
        "total": min(total, _MOST_RESULTS),
        "is_cut": total > _MOST_RESULTS,
        "notices": notices,
        "paging": {"number": number, "count": math.ceil(min(total, _MOST_RESULTS) / PER_PAGE), "address": address},
    }


def search_index(notebook: PanelNotebook) -> str:
    """Return every record as a script, because a page that is opened as a file may not fetch one."""
    records = list(notebook_records(notebook.store))
    for commit in notebook.exported_commits.values():
        records.append(commit_record(commit.id, commit.time, commit.message))
    listed = [
        {
            "kind": record.kind,
            "ids": f"{record.id} {record.reference}",
            "title": printable(record.title),
            "body": printable("\n".join(filter(None, [record.body, *record.cues, record.trigger_words]))),
            "date": utc(record.time, "%Y-%m-%d") if record.time else "",
            "status": record.status,
            "page": page_of(notebook, record),
        }
        for record in records
    ]
    return f"const RECORDS = {json.dumps(listed, separators=(',', ':'))};\n"
