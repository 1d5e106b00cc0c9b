import json
import os
import re
import socket
from urllib.parse import urlencode

import psutil
import pytest
from sandbox import Repo, required
from served_panel import NASTY, fetch, panel

from gitnotebook.git.repository import Repository
from gitnotebook.panel import prose, site


def test_it_listens_on_loopback_only_and_refuses_other_sites(repo):
    with panel(repo) as (port, pid):
        assert {tuple(each.laddr) for each in psutil.Process(pid).net_connections()} == {("127.0.0.1", port)}
        assert "No next step is recorded" in fetch(port)[1]
        assert fetch(port, Host=f"localhost:{port}")[0] == 200
        for headers in ({"Host": "evil.example"}, {"Origin": "http://evil.example"}, {"Origin": "null"}):
            status, body = fetch(port, **headers)
            assert status == 403
            assert "MANUAL" not in body
        assert fetch(port, method="POST")[0] == 405
        assert [fetch(port, path)[0] for path in ("/base.html", "/sessions-2.html", "/../config.toml")] == [404] * 3


def test_a_note_added_meanwhile_is_found_and_neither_it_nor_the_query_becomes_markup(repo):
    with panel(repo) as (port, _):
        fetch(port)
        repo.quaderno("note", "add", f"Escape {NASTY}")
        page = fetch(port, "/search.html?" + urlencode({"q": f'">{NASTY}', "kind": "note"}))[1]
        assert "<mark>alert</mark>" in page
        assert "show 1" in page
        assert "<script>" not in page
        assert "<img" not in page


def test_a_port_that_is_taken_is_told(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in repo.quaderno("panel", "--port", taken.getsockname()[1], status=1).stderr


def export_many_nasty_records(repo):
    more = "".join(f"## {name}\n- {name} {NASTY}\n  - Why: {NASTY}\n" for name in ("Decisions", "Blocked", "Problems"))
    for number in range(45):
        repo.write_handover(
            f"2026-01-01-0900-{number}", NASTY, NASTY, more, stage=False, session=number, author="'<i>'"
        )
    repo.write_handover("2026-01-01-0900-Città #1?", session=0)
    repo.quaderno("note", "add", NASTY, "--episode", NASTY, "--command", "<i>", "--path", "<i>")
    repo.shell("git add -A && git commit -qnm Many")
    repo.quaderno("panel", "--export", "site")


@pytest.fixture
def exported(prepared):
    return prepared(export_many_nasty_records)


@pytest.fixture
def pages(exported):
    return {path.name: path.read_text() for path in exported.path.glob("site/*.html")}


def test_the_export_is_paged(pages):
    assert "Page 3 of 3" in pages["sessions-3.html"]
    assert sum(name.startswith("session-") for name in pages) == 46


def test_the_export_escapes_users_text(pages):
    for name, text in pages.items():
        assert not re.search(r"<(img|i)\b" if name == "search.html" else r"<(script|img|i)\b", text)
        assert "49" not in re.findall(r"\) (\d+)", text)
    for name in ("index", "state", "sessions", "decisions", "notes"):
        assert "&lt;script&gt;" in pages[f"{name}.html"]


def test_the_export_stands_by_itself_on_any_later_day(exported, pages):
    assert pages
    for name, text in pages.items():
        assert name == "briefing.html" or not re.search(r"\bago\b|just now", text)
        for link in re.findall(r'<[^<>]* href="(?!#|data:|http://127)([^"#]*)', text):
            assert (exported.path / "site" / link).exists()


def test_a_second_export_removes_the_pages_that_have_gone(exported):
    repo, site = exported, exported.path / "site"
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.quaderno("panel", "--export", site)
    assert not (site / "sessions-2.html").exists()
    assert len(list(site.glob("session-*"))) == 1
    assert "No decision is recorded" in (site / "decisions.html").read_text()


def test_the_export_needs_a_folder_of_its_own(repo):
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
    pages = "".join(path.read_text() for path in (tmp_path / "site").iterdir())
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


def test_an_export_overwrites_and_removes_only_its_own_files(repo, tmp_path):
    site = tmp_path / "site"
    theirs = [repo.write(site / name, "Theirs") for name in ("panel.css", "index.html")]
    assert "holds other files" in repo.quaderno("panel", "--export", site, status=1).stderr
    assert [path.read_text() for path in theirs] == ["Theirs"] * 2
    for path in theirs:
        path.unlink()
    repo.quaderno("panel", "--export", site)
    kept = [repo.write(site / name, "Theirs") for name in ("CNAME", "note-to-self.html")]
    repo.quaderno("panel", "--export", site)
    kept.append(repo.write(site / "manual.html", "Theirs"))
    assert "manual.html is not ours" in repo.quaderno("panel", "--export", site, status=1).stderr
    assert [path.read_text() for path in kept] == ["Theirs"] * 3


def test_the_pages_tell_all_that_boot_and_tidy_do(repo):
    repo.work("Decide", "--decide", "Use files", "--why", "Simple", "--pending", "Load test")
    repo.quaderno("note", "add", "Mind the gone file", "--path", "code.py")
    repo.git("commit", "-qm", "A note")
    repo.git("switch", "-qc", "waiting")
    repo.work("On a branch", "--next", "Finish the branch")
    repo.git("switch", "-q", "main")
    repo.work("Regretted", "--pending", "A lost task", file="other.py")
    repo.git("revert", "--no-edit", "HEAD")
    repo.shell("git rm -q code.py && git commit -qnm Uncovered")
    side, old = repo.worktree("side"), repo.id_of("decisions", "Use files")
    side.quaderno("claim", repo.id_of("pending", "Load test"))
    side.quaderno("handover", "--decide", "Use SQLite", "--why", "Joins", "--replaces", old, "--next", "Migrate")
    side.quaderno("note", "add", "A lesson next door")
    repo.quaderno("note", "add", "--personal", "A lesson of my own")
    repo.quaderno("handover", "--pending", "Only this")
    with panel(repo) as (port, _):
        overview = fetch(port)[1]
        assert all(text in overview for text in ("Finish the branch", "A lost task", "Migrate", "Has claimed"))
        assert "Uncovered" in fetch(port, "/attention.html")[1]
        assert "Use SQLite" in fetch(port, f"/item-{old}.html")[1]
        assert "git quaderno note retire" in fetch(port, "/tidy.html")[1]
        assert re.search(r"<dt>Opened</dt>\s*<dd><a [^>]*>Only this", fetch(port, "/sessions.html")[1])
        links, seen = ["index.html", "search.html?q=lesson"], set()
        for link in links:  # The list grows as it is read.
            status, text = fetch(port, f"/{link}")
            assert status == 200, link
            seen.add(link.partition("-")[0])
            links += set(re.findall(r'href="([\w.-]+\.html)', text)).difference(links)
        assert {"session", "item", "note", "commit", "path"} <= seen
        assert sum(link.startswith("note-") for link in links) == 3
        for address in ("/item-zzzzzzzz.html", "/commit-0000000.html", "/note-9.html", "/path-x.html", "/a/b"):
            status, text = fetch(port, address)
            assert status == 404
            assert 'href="sessions.html"' in text


def test_a_note_has_its_date_its_kind_and_its_successor(repo):
    repo.quaderno("note", "add", "Use tabs", "--kind", "pattern")
    repo.quaderno("note", "add", "Use spaces")
    repo.quaderno("note", "retire", "1", "--why", "They drift", "--replaced-by", "2")
    with panel(repo) as (port, _):
        page = fetch(port, "/notes.html")[1]
    assert re.search(r"pattern · written 20\d\d-\d\d-\d\d", page)
    assert re.search(r"Gave way to</dt><dd><a href=\"note-2-.*Use spaces", page)


def test_a_large_notebooks_slow_parts_wait_for_a_click_and_say_so(repo, monkeypatch):
    repo.work("Decide", "--decide", "Keep the cache", "--why", "Speed", "--path", "old.py", file="old.py")
    repo.git("rm", "-q", "old.py")
    repo.work("Remove it")
    monkeypatch.setattr(site, "_MANY_HANDOVERS", 0)

    def page(name, is_served=True, **asked):
        return site.Site(Repository(str(repo.path)), is_served, asked).render(name)

    assert 'href="tidy.html?code=all"' in page("tidy.html")
    assert "Keep the cache" not in page("tidy.html")
    assert "Nothing needs tidying" not in page("tidy.html")
    assert "Keep the cache" in page("tidy.html", code="all")
    assert "Keep the cache" in page("tidy.html", is_served=False)
    assert "Show it by week" in page("measures.html")
    assert "Show it by week" not in page("measures.html", weeks="all")


def test_records_that_are_only_alike_come_with_no_command(repo):
    for rule in ("Pin the postgres image in compose files", "Never pin the postgres image in compose files"):
        repo.write(f".quaderno/notes/{len(rule):04}-a1b2-x.md", f"# {rule}\n")
    with panel(repo) as (port, _):
        page = fetch(port, "/tidy.html")[1]
    assert "Alike in words" in page
    assert "Give it up" not in page


def test_the_measures_draw_an_overhead_above_the_whole_and_keep_idle_weeks(repo):
    with panel(repo) as (port, _):
        young = fetch(port, "/measures.html")[1]
        assert "No problem is recorded yet" in young
        assert re.search(r'height="90.0".*\s*<text [^>]*>\d,?\d{2,}%', young)
        repo.work()
        page = fetch(port, "/measures.html")[1]
    assert "1 of the 1 commits" in page
    assert "Higher is better" in page
    assert page.count(">–<") == 22


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** _b_ `c`", "<strong>a</strong> <em>b</em> <code>c</code>"),
        ("Edit __init__.py and src/*/a/* with \\. &amp;", "Edit __init__.py and src/*/a/* with \\. &amp;amp;"),
        *((text, text) for text in ("Lint src/**/*.py and tests/**/*.py", "Ignore *.log and build/*")),
        *((text, text) for text in ("2**10 and 2**16", "C:\\me\\_tmp_\\x")),
        ("**a**", "<summary>Source</summary><pre>**a**</pre>"),
        ("```sh\necho `date`\n```", "echo `date`"),
        ("| a |\n|:-:|\n| b |", "<td>b</td>"),
        ("# Title", "<h3>Title</h3>"),
        ("![a](https://example.com/a.png)", "<p>[image: a https://example.com/a.png]</p>"),
        ("[a](https://example.com)", '<a href="https://example.com" rel="noreferrer nofollow">a</a>'),
        ("[a](javascript:alert(1))", "[a](javascript:alert(1))"),
        ("[a](docs/a.md)", '<span class="target" data-target="docs/a.md">a</span>'),
        ("<b onclick=x>", "&lt;b onclick=x&gt;"),
    ],
)
def test_markdown_is_rendered_and_names_and_html_stay_text(text, html):
    assert html in prose.blocks(text)


def test_a_blocker_a_failed_check_and_a_rival_decision_next_door_need_you(repo):
    repo.work("Decide", "--decide", "Cap at five", "--why", "w")
    side = repo.worktree("side")
    side.work("Three", "--decide", "Cap at three", "--why", "w", "--replaces", "Cap at five")
    side.work("Wait", "--blocked", "Dashboards", "--on", "the user")
    side.quaderno("verify", "--", "false", status=1)
    repo.work("Seven", "--decide", "Cap at seven", "--why", "w", "--replaces", "Cap at five")
    with panel(repo) as (port, _):
        page = fetch(port, "/attention.html")[1]
    assert all(text in page for text in ("Dashboards", "<code>false</code> failed", "Cap at three", "Cap at seven"))
    assert re.search(r'Cap at three. It disagrees with our \[q:\w+\] "Cap at seven"', repo.boot())
    assert "`false` failed." in side.boot(QUADERNO_SESSION="another")
