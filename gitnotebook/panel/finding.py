"""Search for the panel: a page of results from the server, or an index that an export searches in the browser."""

import json
import math
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from gitnotebook.panel import addresses
from gitnotebook.panel.notebook import Notebook
from gitnotebook.search.documents import FROM_NOTEBOOK, Document, commit_document
from gitnotebook.search.query import search_page
from gitnotebook.search.settings import Settings
from gitnotebook.text import printable, utc

KINDS = (*FROM_NOTEBOOK, "commit")
PER_PAGE = 20
_MOST_RESULTS = 1000


def page_of(notebook: Notebook, document: Document) -> str:
    match document.kind:
        case "note":
            return addresses.page_of_note(document.id)
        case "handover":
            return notebook.session_page(document.id)
        case "commit":
            return addresses.page_of_commit(document.id)
        case "manual":
            return "manual.html"
    return addresses.page_of_item(document.id)


def results_for(notebook: Notebook, asked: Mapping[str, str]) -> dict[str, Any]:
    query, kind, page = asked.get("q", ""), asked.get("kind", ""), asked.get("page", "")
    number = max(int(page), 1) if page.isdecimal() and len(page) < 5 else 1
    notices: list[str] = []
    # Looking at a page never starts a download.
    settings = Settings(may_download=False, tell=notices.append)
    shown = range((number - 1) * PER_PAGE, number * PER_PAGE)
    only = [kind] if kind in KINDS else []
    total, results = search_page(notebook.store, notebook.position, query, settings, only, shown, _MOST_RESULTS + 1)

    def address(other: int) -> str:
        return "search.html?" + urlencode({"q": query, "kind": kind, "page": other})

    return {
        "query": query,
        "only": kind,
        "results": [(result, page_of(notebook, result.document)) for result in results],
        "total": min(total, _MOST_RESULTS),
        "is_cut": total > _MOST_RESULTS,
        "notices": notices,
        "paging": {"number": number, "count": math.ceil(min(total, _MOST_RESULTS) / PER_PAGE), "address": address},
    }


def search_index(notebook: Notebook) -> str:
    """Return every document as a script, because a page that is opened as a file may not fetch one."""
    documents = [document for documents_of in FROM_NOTEBOOK.values() for document in documents_of(notebook.store)]
    documents += (commit_document(each.id, each.time, each.message) for each in notebook.exported_commits.values())
    records = [
        {
            "kind": document.kind,
            "title": printable(document.title),
            "body": printable(document.body),
            "date": utc(document.time, "%Y-%m-%d") if document.time else "",
            "status": document.status,
            "page": page_of(notebook, document),
        }
        for document in documents
    ]
    return f"const RECORDS = {json.dumps(records, separators=(',', ':'))};\n"
