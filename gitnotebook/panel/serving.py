"""The panel over HTTP, on loopback only, or as files."""

import logging
import os
import re
import socket

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, make_server

from gitnotebook.errors import QuadernoError, RefusedError
from gitnotebook.git.objects import Reader
from gitnotebook.git.repository import Repository
from gitnotebook.local.disk import write_atomically
from gitnotebook.model.layout import CONFIG
from gitnotebook.panel.callers import is_another_users
from gitnotebook.panel.site import TITLES, Site
from gitnotebook.store.store import refuse_if_private

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _application(root: str, port: int) -> Flask:
    application = Flask(__name__, static_folder=None)

    @application.get("/", defaults={"name": "index.html"})
    @application.get("/<name>")
    def page(name: str) -> Response:
        # Another site can point its own name at 127.0.0.1. Any port is fine, since a tunnel may change it.
        host = request.headers.get("Host", "")
        is_loopback = re.fullmatch(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", host)
        if not is_loopback or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403)
        if is_another_users(request.environ["REMOTE_PORT"], port):
            abort(403, "This panel belongs to another user of this machine.")
        try:
            text = Site(Repository(root), is_served=True, asked=request.args).render(name)
        except QuadernoError as error:
            return Response(f"{error.problem}\n{error.fix}\n", 503, _HEADERS, mimetype="text/plain")
        if text is None:
            abort(404)
        return Response(text, 200, _HEADERS, mimetype=_TYPES[os.path.splitext(name)[1]])

    application.url_map.redirect_defaults = False
    return application


def make_panel(repository: Repository, port: int) -> BaseWSGIServer:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # We bind the port ourselves, because on a failure werkzeug would print its own advice and exit.
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        fix = "Leave --port out for any free one, or write the pages as files with --export DIR."
        raise RefusedError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}", fix) from None
    with listener:
        port = listener.getsockname()[1]
        server = make_server(
            "127.0.0.1", port, _application(repository.root, port), threaded=True, fd=listener.fileno()
        )
    server.server_port = port
    return server


def export(repository: Repository, folder: str) -> int:
    """Write the pages as files, and return how many. Pages of an earlier export that no longer exist are removed."""
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise RefusedError(f"{folder} is a file, and the export is a folder of pages", "Name a new or empty folder.")
    present = os.listdir(folder) if os.path.isdir(folder) else []
    if present and "panel.css" not in present:
        raise RefusedError(f"{folder} holds other files, which could be overwritten", "Name a new or empty folder.")
    refuse_if_private(repository, "a private notebook is never exported", "Look at it with `git quaderno panel`.")
    if not repository.head or not Reader(repository).tree(repository.head, CONFIG):
        raise RefusedError("an export holds only what is committed, and the notebook is not", "Commit it first.")
    site = Site(repository, is_served=False)
    names = list(site.names())
    for name in names:
        write_atomically(os.path.join(folder, name), (site.render(name) or "").encode(), durable=False)
    for name in set(present) - set(names):
        if re.fullmatch(rf"(?:{'|'.join(TITLES)})-\d+\.html", name):
            os.unlink(os.path.join(folder, name))
    return len(names)
