"""A loopback stand-in for the comments API of GitHub and the notes API of GitLab."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

ROUTES = {
    "github": ("/repos/o/r/issues/7/comments", "PATCH", r"/repos/o/r/issues/comments/(\d+)"),
    "gitlab": ("/projects/5/merge_requests/7/notes", "PUT", r"/projects/5/merge_requests/7/notes/(\d+)"),
}


class Forge(HTTPServer):
    """The token `write` may comment, and `read`, as a fork's, may only list."""

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.comments = kind, []
        # Each of the next writes meets one of these: "cut" loses half the reply, and "limit" is a rate limit.
        self.faults = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add(self, body, is_ours):
        github = {"user": {"id": 1 if is_ours else 2, "type": "Bot" if is_ours else "User"}}
        author = github if self.kind == "github" else {"author": {"id": 1 if is_ours else 2}}
        self.comments.append({"id": len(self.comments), "body": body, **author})
        return self.comments[-1]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        forge, url = self.server, urlsplit(self.path)
        listing, edit_method, one = ROUTES[forge.kind]
        token = self.headers["Authorization"].removeprefix("Bearer ")
        if (self.command, url.path) == ("GET", "/user"):
            return (403, {}) if forge.kind == "github" else (200, {"id": 1})
        if (self.command, url.path) == ("GET", listing):
            query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
            size = min(query.get("per_page", 30), 100)
            return 200, forge.comments[(query.get("page", 1) - 1) * size :][:size]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if token != "write":
            return 403, {"message": "Resource not accessible by integration"}
        if forge.faults[:1] == ["limit"]:
            return 403, {"message": "You have exceeded a secondary rate limit."}
        if (self.command, url.path) == ("POST", listing):
            return 201, forge.add(body, is_ours=True)
        if self.command == edit_method and (found := re.fullmatch(one, url.path)):
            forge.comments[int(found[1])]["body"] = body
            return 200, forge.comments[int(found[1])]
        return 404, {}

    def respond(self):
        status, value = self.answer()
        reply, faults = json.dumps(value).encode(), self.server.faults
        fault = faults.pop(0) if faults and self.command != "GET" else ""
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply[: len(reply) // 2] if fault == "cut" else reply)

    do_GET = do_POST = do_PATCH = do_PUT = respond
