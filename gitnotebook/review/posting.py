"""Keeping one comment on a pull or merge request up to date, from inside the forge's CI."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from gitnotebook.errors import RefusedError
from gitnotebook.review.rendering import MARKER

_PAGE = 100
_MOST_PAGES = 30


class _Thread(NamedTuple):
    """The comments of one request. `list_path` is the address of them all, and `comment_path` lacks only an id."""

    api: str
    list_path: str
    comment_path: str
    edit_method: str
    token: str

    def call(self, method: str, path: str, body: str | None = None) -> Any:
        data = None if body is None else json.dumps({"body": body}).encode()
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "git-quaderno"}
        request = Request(self.api.rstrip("/") + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=30) as response:
            return json.loads(response.read() or "null")

    def comments(self) -> Iterator[dict[str, Any]]:
        for page in range(1, _MOST_PAGES + 1):
            listed = self.call("GET", f"{self.list_path}?per_page={_PAGE}&page={page}")
            yield from listed
            if len(listed) < _PAGE:
                return

    def is_ours(self, comment: dict[str, Any]) -> bool:
        """Say whether we wrote a comment. The marker alone does not tell, because anyone can paste it."""
        if not (comment.get("body") or "").startswith(MARKER):
            return False
        author = comment.get("user") or comment.get("author") or {}
        try:
            return author.get("type") == "Bot" or author.get("id") == self.call("GET", "/user").get("id")
        except HTTPError:
            return False  # A workflow's own token is a bot's, and may not ask who it is.


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise RefusedError(f"{name} is not set")
    return os.environ[name]


def _github() -> _Thread:
    with open(_variable("GITHUB_EVENT_PATH"), encoding="utf-8") as file:
        number = json.load(file).get("pull_request", {}).get("number")
    if not number:
        raise RefusedError("this run is not for a pull request")
    issues = f"/repos/{_variable('GITHUB_REPOSITORY')}/issues"
    token = _variable("GITHUB_TOKEN")
    return _Thread(_variable("GITHUB_API_URL"), f"{issues}/{number}/comments", f"{issues}/comments", "PATCH", token)


def _gitlab() -> _Thread:
    request = f"/projects/{_variable('CI_MERGE_REQUEST_PROJECT_ID')}/merge_requests/{_variable('CI_MERGE_REQUEST_IID')}"
    token = _variable("QUADERNO_GITLAB_TOKEN")
    return _Thread(_variable("CI_API_V4_URL"), f"{request}/notes", f"{request}/notes", "PUT", token)


def post_review(forge: str, text: str) -> str:
    """Post or update the review's comment, and return a line that says which. Any failure raises `RefusedError`."""
    try:
        thread = _github() if forge == "github" else _gitlab()
        existing = next(filter(thread.is_ours, thread.comments()), None)
        if existing is None:
            thread.call("POST", thread.list_path, text)
            return "Posted the review as a comment."
        if existing["body"].strip() != text.strip():
            thread.call(thread.edit_method, f"{thread.comment_path}/{existing['id']}", text)
        return "The review's comment is up to date."
    except HTTPError as error:
        cause = " (a fork's token is read-only)" if error.code in (401, 403, 404) else ""
        raise RefusedError(f"the forge answered {error.code}{cause}") from None
    except (OSError, ValueError) as error:
        raise RefusedError(f"cannot reach the forge: {error}") from None
