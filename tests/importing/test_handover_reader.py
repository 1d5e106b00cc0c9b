import pytest

from gitnotebook.importing.handover_reader import read_handover


@pytest.fixture
def read(source):
    return lambda text, is_state=False: read_handover(source(text), is_state)


def under(material, section):
    return [entry.text for entry in material.entries if entry.section == section]


@pytest.mark.parametrize(
    "heading",
    [
        "## 🎯 **NEXT LOGICAL TASKS**",
        "## 7. Recommended next actions (in order)",
        "## Start here tomorrow",
        "## Resume instructions",
        "## Priorities",
        "## 5. OPEN — the next session picks up here",
        "## Notes for the next agent",
        "## Da dove ripartire — in ordine",
        "## Prossime attività",
        "## Nächste Schritte",
        "## 다음 단계",
        "## 次のステップ",
        "**What's next:**",
        "Next steps:",
        "NEXT STEPS",
        "Next steps",
        "<details><summary>Next steps</summary>\n",
        "## Suggested order of work",
        "## Loose ends that are worth picking up next, by size",
        "### Next steps for the parser",
        "**Next steps for whoever picks this up:**",
        "## Volgende stappen",
        "## Remaining work",
        "##Next steps",
        "Next steps\n----------",
    ],
)
def test_next_steps_are_found_under_peoples_own_headings(read, heading):
    material = read(f"# Handover\n\n## Done\n- Parse dates\n\n{heading}\n1. Wire the parser\n2. Ship it\n")
    assert under(material, "next_steps") == ["Wire the parser", "Ship it"]
    assert under(material, "completed") == ["Parse dates"]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("## Next\n### Priority 1: Immediate\n- Push\n### Priority 2: Later\n- Tidy", ["Push", "Tidy"]),
        ("## Next\n### 1. Fix the login issues\n- in auth.py\n### 2. Tidy\nSoon.", ["Fix the login issues", "Tidy"]),
        ("## Next\n### 1. ~~Parse~~ — DONE\nIt works.\n### 2. Render\nNot begun.", ["Render"]),
        ("## Next\n- [x] Parse\n- [ ] Render\n- ✅ Lex", ["Render"]),
        ("## Next\n| # | Task | Status |\n|-|-|-|\n| 1 | Parse | Done |\n| 2 | Render | dev-ready |", ["Render"]),
        ("## Next\nRun the migration:\n```sh\n# twice\nmake migrate\n```", ["Run the migration:"]),
        ("## Next: ship 2.0", ["ship 2.0"]),
        ("# Status\n**Phase:** two\n**Next step:** Render the page", ["Render the page"]),
        ("## Start here\n- HEAD: abc\n- **Top next actions:**\n  1. Rebase\n  2. Merge", ["Rebase", "Merge"]),
        ("## Checklist for next session\n- Read this\n## Next steps\n- Render", ["Render"]),
        ("```markdown\n# Context\n## Priorities\n1. Render\n```", ["Render"]),
        ("# Next steps\n- Render", ["Render"]),
        ("# Next steps\n## 1. Render\nSoon.\n## Known issues\n- Slow", ["Render"]),
        ("## Next steps\n### Remaining tasks\n- Render\n### Future / Backlog\n- Port", ["Render"]),
        ("## What the next session should do before it does anything else\n- Render", ["Render"]),
        ("## Session 1\n## Next steps\n- Parse\n## Session 2\n## Next steps\n- Render", ["Render"]),
        ("## Next\n**Add the hook.**\n\nMind:\n- the log\n\nDo not add:\n- a cache", ["**Add the hook.**", "the log"]),
        ("## Next\n- Render\n\n**Do not:**\n- add a cache", ["Render"]),
        ("## Next\nDon't forget to:\n- Render", ["Render"]),
        ("## Next\n```\n1. Parse\n2. Render\n```", ["Parse", "Render"]),
        ("## Next\n### The page needs these\nAs agreed:\n- [x] Parse\n- [ ] Render", ["Render"]),
        ("# Next steps for the shop\nIt builds.\n## Render it\nSoon.\n## Notes\nSlow.", ["Render it"]),
        ("## Status\nIt parses. The next step is to render. It is slow.", ["The next step is to render."]),
        ("## Status\n- The page\n  - **Next step:** render it", ["render it"]),
        ("## Session 1\n### Next\n- Parse\n## Session 2\n### TODO\n- Render", ["Render"]),
        ("## Pending\n- Render\n## Design\nWhen one fails, the next step is skipped.", []),
        ("## Next steps\nSee ROADMAP.md.", []),
        ("## Next\n> 1. Parse\n> 2. Render", ["Parse", "Render"]),
        ("---\nnext_steps: [Parse, Render]\n---\nIt builds.", ["Parse", "Render"]),
        ("## Done\n### Fixed the next steps page\nIt hung.", []),
        ("## Next.js server actions\n- They are cached", []),
        ("## Context for next session\n- The branch is old\n## Next steps\nNone.", []),
        ("## Notes\n```sh\n# Next steps\n- not one\n```", []),
    ],
)
def test_steps_in_each_form(read, text, steps):
    assert under(read(text), "next_steps") == steps


def test_a_files_name_can_say_that_it_holds_steps(source):
    material = read_handover(source("# Shop\n- [x] Parse\n- [ ] Render", "NEXT_STEPS.md"), False)
    assert (under(material, "completed"), under(material, "next_steps")) == (["Parse"], ["Render"])


def test_a_to_do_list_stays_pending_and_leads_only_from_a_handover(read):
    text = "## TODO\n- One\n- Two\n- Three\n- Four"
    assert (len(under(read(text), "pending")), under(read(text), "next_steps")) == (4, ["One", "Two", "Three"])
    assert under(read(text, is_state=True), "next_steps") == []


@pytest.mark.parametrize("order", [1, -1])
def test_of_several_sessions_only_the_latest_has_plans(read, order):
    sessions = [
        f"## 2026-03-0{day}\n**Done:**\n- Did {day}\n\n**Pending:**\n- Open {day}\n\n**Next steps:**\n- Step {day}\n"
        for day in (1, 2, 3)
    ]
    material = read("# Log\n" + "\n".join(sessions[::order]))
    assert (under(material, "next_steps"), under(material, "pending")) == (["Step 3"], ["Open 3"])
    assert under(material, "completed") == ["Did 1", "Did 2", "Did 3"]
    assert "Step 1" in "".join(passage.text for passage in material.passages)


def test_steps_from_an_earlier_session_say_so(read):
    material = read("# Handover 2026-03-02\nA small fix.\n\n# Handover 2026-03-01\n## Next steps\n- Render")
    assert [entry.in_full for entry in material.entries] == ["Render (Handover 2026-03-01)"]


def test_reasons_are_the_authors_or_marked_as_missing(read):
    material = read(
        "## Decisioni prese\n- Use SQLite because it needs no server\n- Cap retries\n  - **Rationale:** timeouts\n"
        "- Drop Windows\n\n| Date | Decision | Why |\n|-|-|-|\n| 03-01 | Use UTC | one zone |\n"
        "## Blockers\n- Load test, waiting on staging access\n- Release\n"
    )
    assert [entry.details.get("why") or entry.details["on"] for entry in material.entries] == [
        *("it needs no server", "timeouts", "not recorded", "one zone"),
        *("staging access", "not recorded"),
    ]


def test_a_list_that_explains_one_decision_is_not_more_decisions(read):
    material = read("## Current decision\nDo not fork. These were compared:\n- left-pad\n- right-pad")
    assert under(material, "decisions") == ["Do not fork. These were compared:"]
    assert material.passages == [("Current decision", "- left-pad\n- right-pad")]


def test_a_decision_still_to_take_is_pending(read):
    material = read("## Active decisions\n### Pending decisions\n- Which host\n### Recent ones\n- Use UTC")
    assert (under(material, "pending"), under(material, "decisions")) == (["Which host"], ["Use UTC"])


def test_nothing_to_report_is_no_item(read):
    material = read("## Status\n- **Blockers:** none\n## Known issues\n- None known in 2.0\n## Blocked\nNo blockers.")
    assert material.entries == []


def test_status_tables_and_checklists_are_items_only_in_a_status_file(read):
    text = "## Features\n| Feature | Status |\n|-|-|\n| Login | ✅ |\n| Export | Not done |\n## Launch\n- [ ] Announce"
    assert read(text).entries == []
    state = read(text, is_state=True)
    assert (under(state, "completed"), under(state, "pending")) == (["Login"], ["Export", "Announce"])


def test_bold_lines_divide_a_numbered_problem(read):
    material = read("## What's not working\n**Issue 1: The pool hangs**\n\n**Impact:**\n- slow\n\n**Fix:**\n- restart")
    assert [(entry.text, entry.details) for entry in material.entries] == [
        ("Issue 1: The pool hangs", {"context": "Impact: slow", "fix": "restart"})
    ]
