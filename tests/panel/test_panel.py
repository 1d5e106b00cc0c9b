import json
import os
import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import psutil
import pytest
from sandbox import Repo, kill_as_a_restart_would, required

NASTY = '<script>alert(1)</script><img src="http://127.0.0.1:9/x"> `<i>` [a](http://127.0.0.1:9/) {{ 7*7 }}'


@contextmanager
def panel(repo):
    with subprocess.Popen(["git-quaderno", "panel"], cwd=repo.path, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1]), process.pid
        finally:
            process.kill()


def fetch(port, path="/", method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def in_browser(repo, url):
    """Return the page's DOM, once its script has had time to run."""
    quiet = ("background-networking", "component-update", "sync", "gpu", "quic")
    flags = [f"--disable-{name}" for name in quiet]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={repo.path.parent}/browser"]
    return repo.run(
        required("chromium"), "--headless", *flags, "--virtual-time-budget=3000", "--dump-dom", url, TMPDIR="/tmp"
    ).stdout


def test_it_listens_on_loopback_only_and_refuses_other_sites(repo):
    with panel(repo) as (port, pid):
        assert {tuple(socket.laddr) for socket in psutil.Process(pid).net_connections()} == {("127.0.0.1", port)}
        assert "MANUAL.md" in fetch(port)[1]
        assert fetch(port, Host=f"localhost:{port}")[0] == 200
        for headers in ({"Host": "evil.example"}, {"Origin": "http://evil.example"}, {"Origin": "null"}):
            status, body = fetch(port, **headers)
            assert status == 403
            assert "MANUAL" not in body
        assert fetch(port, method="POST")[0] == 405
        assert [fetch(port, path)[0] for path in ("/base.html", "/sessions-2.html", "/../config.toml")] == [404] * 3
        repo.quaderno("note", "add", f"Escape {NASTY}")
        page = fetch(port, "/search.html?" + urlencode({"q": f'">{NASTY}', "kind": "note"}))[1]
        assert "<mark>alert</mark>" in page
        assert "show 1" in page
        assert "<script>" not in page
        assert "<img" not in page
        assert "cannot listen" in repo.quaderno("panel", "--port", port, status=1).stderr


def test_the_browser_shows_orphans_and_live_heartbeats_and_text_stays_text(services):
    repo = services
    for name in ("alive", "lost"):
        repo.quaderno("service", "add", name, "--", "sleep 600")
    repo.quaderno("service", "start")
    repo.work("Work", "--next", NASTY)
    kill_as_a_restart_would(repo, "lost")
    os.environ["QUADERNO_BOOT_ID"] = "later"
    with panel(repo) as (port, _):
        page = in_browser(repo, f"http://127.0.0.1:{port}/")
    assert 'data-live="yes"' in page
    assert "The sandbox restarted" in page
    assert re.search(r"alive</strong>.*?>running<.*?heartbeat \d+ s ago.*?lost</strong>.*?>orphan<", page, re.DOTALL)
    assert "&lt;script&gt;" in page
    assert "<img" not in page
    assert "The sandbox restarted" in repo.boot()


def test_the_export_is_paged_self_contained_and_escaped(repo, tmp_path):
    more = "".join(f"## {name}\n- {name} {NASTY}\n  - Why: {NASTY}\n" for name in ("Decisions", "Blocked", "Problems"))
    for number in range(45):
        repo.write_handover(
            f"2026-01-01-0900-{number}", NASTY, NASTY, more, stage=False, session=number, author="'<i>'"
        )
    repo.quaderno("note", "add", NASTY, "--episode", NASTY, "--command", "<i>")
    repo.shell("git add -A && git commit -qnm Many")
    site = tmp_path / "site"
    repo.quaderno("panel", "--export", site)
    pages = {path.name: path.read_text() for path in site.glob("*.html")}
    assert "Page 3 of 3" in pages["sessions-3.html"]
    assert len(pages) == 9
    for text in pages.values():
        assert not re.search(r"<(script|img|i)\b", text)
        assert "49" not in re.findall(r"\) (\d+)", text)
        assert all((site / link).exists() for link in re.findall(r'<[^<>]* href="(?!#|data:)([^"]*)"', text))
    assert all(
        "&lt;script&gt;" in pages[f"{name}.html"] for name in ("index", "state", "sessions", "decisions", "notes")
    )
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.quaderno("panel", "--export", site)
    assert not (site / "sessions-2.html").exists()
    assert "No decision is recorded" in (site / "decisions.html").read_text()
    repo.quaderno("panel", "--export", ".", status=1)
    repo.quaderno("panel", "--export", "", status=2)


def test_an_export_onto_a_file_says_that_it_needs_a_folder(repo):
    before = repo.read("code.py")
    assert "code.py is a file" in repo.quaderno("panel", "--export", "code.py", status=1).stderr
    assert repo.read("code.py") == before


def test_an_export_holds_only_what_a_clone_would_have(repo, tmp_path):
    def hook(event, **more):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo.path), **more}
        repo.run("git", "quaderno", "hook", "--host", "claude-code", stdin=json.dumps(payload))

    repo.work("Committed")
    repo.git("switch", "-qc", "private-branch")
    repo.work("Private work")
    repo.git("switch", "-q", "main")
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="A private request")
    repo.write("private-file.txt", "x\n")
    hook("SessionEnd")
    repo.quaderno("note", "add", "A private note")
    repo.quaderno("handover", "--pending", "A private draft")
    assert "A private request" in repo.boot()
    repo.quaderno("panel", "--export", tmp_path / "site")
    pages = "".join(path.read_text() for path in (tmp_path / "site").glob("*.html"))
    assert "After Committed" in pages
    assert "private" not in pages.lower()
    assert str(tmp_path) not in pages


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a program as another user")
def test_another_user_of_the_machine_cannot_read_it(repo):
    with panel(repo) as (port, _):
        ask = (
            f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET / HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3; cat <&3"
        )
        assert " 403 " in Repo("/").run(required("setpriv"), "--reuid=65534", "bash", "-c", ask).stdout
        assert " 200 " in Repo("/").run("bash", "-c", ask).stdout
