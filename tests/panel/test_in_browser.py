"""The panel in Chromium, by clicking."""

import re
import time

import psutil
import pytest
from agent_hosts import SHELL, Agent
from playwright.sync_api import expect, sync_playwright
from sandbox import handover_text, kill_as_a_restart_would, required, sealed_environment, service_status
from served_panel import NASTY, let_time_pass, panel

PHONE = {"width": 375, "height": 667}
LAPTOP = {"width": 1280, "height": 720}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    # The path of the browser's socket must be short.
    environment = sealed_environment(tmp_path_factory.mktemp("browser") / "home") | {"TMPDIR": "/tmp"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=required("chromium"), args=flags, env=environment)


@pytest.fixture
def page(browser):
    """No page may have an error in its script, or ask for anything from elsewhere."""
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda sent: re.match(r"file:|http://127\.0\.0\.1:\d\d", sent.url) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(params=["served", "exported"])
def visit(request, page, repo, tmp_path):
    """Open the overview of the repository as it is by then."""
    with panel(repo) as (port, _):

        def visit():
            if request.param == "exported":
                repo.quaderno("panel", "--export", tmp_path / "site")
            page.goto(
                f"http://127.0.0.1:{port}/" if request.param == "served" else f"file://{tmp_path}/site/index.html"
            )

        yield visit


def click(page, name):
    page.get_by_role("link", name=name).first.click()


def fits_the_width(page):
    # A page's text can be there before its style sheet is.
    page.wait_for_load_state()
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_one_can_walk_from_a_decision_to_its_session_its_commit_and_what_it_replaced(repo, page, visit, size):
    repo.work("Start with files", "--decide", "Use files", "--why", "Simple", QUADERNO_SESSION="a")
    replacing = ("--replaces", repo.id_of("decisions", "Use files"), "--path", "code.py")
    summary = f"We **moved**.\n\n```\necho `date` {'long ' * 60}\n```\n\n{NASTY}"
    repo.work(
        "Move on", "--decide", "Use SQLite", "--why", "Joins", *replacing, "--summary", summary, QUADERNO_SESSION="b"
    )
    page.set_viewport_size(size)
    visit()
    heading = page.get_by_role("heading", level=1)
    walk = (
        "Decisions",
        "Use SQLite",
        "code.py",
        "Move on",
        "We **moved**.",
        "Use SQLite",
        "Use files",
        "Start with files",
    )
    for name in walk:
        click(page, name)
        expect(heading).to_contain_text(name)
        assert fits_the_width(page)
        if name == "We **moved**.":
            expect(page.locator("pre").first).to_contain_text("echo `date`")
            expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")


def test_search_has_a_count_and_pages_its_results_open_and_back_keeps_the_place(repo, page, visit):
    for number in range(1, 46):
        repo.write(f".quaderno/notes/{number:04}-aaaa-x.md", f"# Mind widget {number}\n\nIt bit. {NASTY}\n")
    repo.shell("git add -A && git commit -qm Notes")
    visit()
    click(page, "Search")
    page.get_by_role("searchbox").fill("widget")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("status")).to_have_text("45 results")
    click(page, "Next")
    expect(page.get_by_text("Page 2 of 3")).to_be_visible()
    last = page.locator("article h2 a").last
    rule = last.inner_text()
    last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(rule)
    page.go_back()
    expect(page.get_by_role("link", name=rule)).to_be_in_viewport()


def test_with_no_handover_every_page_says_so(repo, page, visit):
    repo.shell("git rm -qr .quaderno/handovers && git commit -qnm None")
    page.set_viewport_size(PHONE)
    visit()
    for name in page.get_by_role("navigation").get_by_role("link").all_inner_texts():
        click(page, name)
        expect(page.locator("h1")).to_have_text(name)
        assert fits_the_width(page)
    click(page, "Sessions")
    expect(page.get_by_text("No session has left a handover yet.")).to_be_visible()


def test_the_overview_follows_as_a_whole_spares_a_selection_and_says_when_it_is_cut_off(services, page):
    repo = services
    for name in ("lost", "killed"):
        repo.quaderno("service", "add", name, "--", "exec sleep 600")
    repo.quaderno("service", "start")
    repo.work("Work", "--next", "The first step", "--blocked", "Release", "--on", "a key")
    kill_as_a_restart_would(repo, "lost")
    psutil.Process(service_status(repo, "killed")["pid"]).kill()
    with panel(repo) as (port, _):
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("#needs")).to_contain_text("lost is an orphan")
        expect(page.locator("#services")).to_contain_text("git quaderno service start killed")
        page.get_by_text("The first step").select_text()
        repo.quaderno("service", "resume")
        repo.work("More work", "--next", "The second step")
        expect(page.locator("#lately")).to_contain_text("More work")
        expect(page.locator("main")).not_to_contain_text("orphan")
        assert page.evaluate("getSelection().toString()") == "Next: The first step"
        page.evaluate("getSelection().removeAllRanges()")
        expect(page.locator("#workers")).to_contain_text("The second step")
        expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_role("alert")).to_contain_text("stopped answering")


def test_with_ten_thousand_handovers_blockers_come_first_and_the_oldest_session_opens(repo, page):
    for number in range(10_000):
        more = f"## Pending\n- Task {number}\n" * (number % 40 == 0)
        more += f"## Blocked\n- Release {number}\n  - On: a key\n" * (number % 400 == 0)
        name = time.strftime("%Y-%m-%d-%H%M", time.gmtime(1_700_000_000 + 3600 * number))
        repo.write(f".quaderno/handovers/{name}.md", handover_text(f"Did {number}.", more=more, session=number))
    repo.shell("git add -A && git commit -qnm Many")
    page.set_default_timeout(120_000)
    with panel(repo) as (port, _):
        page.goto(f"http://127.0.0.1:{port}/")
        for part in ("#needs li", "#workers li", "#lately li"):
            expect(page.locator(part).first).to_be_in_viewport()
        page.set_viewport_size(PHONE)
        expect(page.get_by_role("link", name="Release 9600")).to_be_in_viewport()
        click(page, "and 23 more like that")
        expect(page.locator("#blocked li")).to_have_count(25)
        expect(page.get_by_role("link", name="Task 9960")).to_be_visible()
        for name in ("Sessions", "Last", "Did 0."):
            click(page, name)
        expect(page.get_by_role("link", name="Task 0")).to_be_visible()


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_mornings_questions_are_answered_by_clicking(repo, page, size):
    repo.quaderno("note", "add", "Give each worker its own port", "--when", "Run the tests in parallel")
    repo.quaderno("note", "add", "Warn the night shift", "--command", "make deploy")
    repo.work("Plan", "--plan", "Parse dates", "--plan", "Load test", "--constraint", "Retry five times")
    api, killed = repo.worktree("api"), repo.worktree("killed")
    api.work("Parse", "--done", "1", "--constraint", "Retry three times", "--replaces", "Retry five times")
    repo.shell("echo x >> code.py && git commit -qnam 'Raise the timeout' -m 'The gateway is slow.'")
    Agent(killed, session="dead").tool(SHELL, "make deploy")
    killed.write("half.py", "")
    let_time_pass(repo, 600)
    Agent(api).start()
    page.set_viewport_size(size)
    with panel(repo) as (port, _):
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("#needs")).to_contain_text("On killed: A session left work unrecorded: half.py")
        page.evaluate("localStorage.setItem(localStorage.key(0), JSON.stringify({latest: Date.now() - 3600e3}))")
        shown = {
            "What happened": "The gateway is slow.",
            "I last looked": "Rule changed on api",
            "Plans": "The plan: 1 of 2 done",
            "Notes in use": "Named just now · never opened",
            "Held a command back (1)": "held a command back just now",
            "No cues (1)": "Warn the night shift",
            "type a task": "NEXT (the plan",
        }
        for link, text in shown.items():
            click(page, link)
            expect(page.locator("main")).to_contain_text(text)
            assert fits_the_width(page)
        page.get_by_label("A task").fill("Run the tests in parallel")
        page.get_by_role("button").click()
        assert page.locator("#with-task").text_content() == Agent(repo, session="new").prompt(
            "Run the tests in parallel"
        )


def test_a_search_finds_an_id_and_opens_a_long_text_at_the_passage(repo, page, visit):
    repo.work(
        "Work", "--summary", "A title.\n\n" + "Nothing much.\n\n" * 200 + "The zebra escaped.", "--pending", "Feed it"
    )
    visit()
    for query, result in (
        (repo.id_of("pending", "Feed it"), "Feed it"),
        (repo.git("rev-parse", "--short", "HEAD"), "Work"),
        ("zebra", "A title"),
    ):
        click(page, "Search")
        page.get_by_role("searchbox").fill(query)
        page.get_by_role("button").click()
        page.locator("article").get_by_role("link", name=result).first.click()
    expect(page.get_by_text("The zebra escaped.", exact=True)).to_be_in_viewport()


def test_a_checkout_with_no_notebook_gives_the_servers_reason(repo, page):
    with panel(repo) as (port, _):
        page.goto(f"http://127.0.0.1:{port}/")
        repo.git("checkout", "-q", "HEAD^")
        expect(page.get_by_role("alert")).to_contain_text("no notebook")
