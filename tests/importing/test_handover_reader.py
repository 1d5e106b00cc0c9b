import pytest


def under(material, section):
    return [entry.text for entry in material.entries if entry.section == section]


def kept(material):
    return "\n".join(passage.text for passage in material.passages)


@pytest.mark.parametrize(
    "heading",
    [
        "## 🎯 **NEXT LOGICAL TASKS**",
        "## 7. Recommended next actions (in order)",
        "## Start here tomorrow",
        "## Resume instructions",
        "## Priorities",
        "## Da dove ripartire — in ordine",
        "## Prossime attività",
        "## Nächste Schritte",
        "## 다음 단계",
        "## 次のステップ",
        "**What's next:**",
        "Next steps:",
        "NEXT STEPS",
        "### Next steps for the parser",
        "**Next steps for whoever picks this up:**",
        "Next steps\n----------",
    ],
)
def test_next_steps_are_found_under_a_heading_that_plainly_names_them(read, heading):
    material = read(f"# Handover\n\n## Done\n- Parse dates\n\n{heading}\n1. Wire the parser\n2. Ship it\n")
    assert under(material, "next_steps") == ["Wire the parser", "Ship it"]
    assert under(material, "completed") == ["Parse dates"]
    assert kept(material) == "- Parse dates"


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("## Next\n### Priority 1: Immediate\n- Push\n### Later thoughts\n- Tidy", ["Push"]),
        ("## Next\n### 1. Fix the login issues\n- in auth.py\n### 2. Tidy\nSoon.", ["Fix the login issues", "Tidy"]),
        ("## Next\n### 1. ~~Parse~~ — DONE\nIt works.\n### 2. Render\nNot begun.", ["Render"]),
        ("## Next\n- [x] Parse\n- [ ] Render\n- ✅ Lex", ["Render"]),
        ("## Next\n| # | Task | Status |\n|-|-|-|\n| 1 | Parse | Done |\n| 2 | Render | dev-ready |", ["Render"]),
        ("## Next\nRun the migration:\n```sh\n# twice\nmake migrate\n```", ["Run the migration:"]),
        ("## Start here\n1. Never deploy.\n## Immediate next work\n1. Start ticket 9.", ["Start ticket 9."]),
        ("## Next: ship 2.0", ["ship 2.0"]),
        ("# Status\n**Phase:** two\n**Next step:** Render the page", ["Render the page"]),
        ("## Start here\n- HEAD: abc\n- **Top next actions:**\n  1. Rebase\n  2. Merge", ["Rebase", "Merge"]),
        ("```markdown\n# Context\n## Priorities\n1. Render\n```", ["Render"]),
        ("# Next steps\n- Render", ["Render"]),
        ("## Session 1\n## Next steps\n- Parse\n## Session 2\n## Next steps\n- Render", ["Render"]),
        ("## Next\n**Add the hook.**\n\nDo not add:\n- a cache", ["**Add the hook.**"]),
        ("## Next\n- Render\n\n**Do not:**\n- add a cache", ["Render"]),
        ("## Next\nDon't forget to:\n- Render", ["Render"]),
        ("---\nnext_steps: [Parse, Render]\n---\nIt builds.", ["Parse", "Render"]),
        (
            "## Next steps\n1. Add the index\n\n### Why this order?\n- The index is cheap\n\n**Estimate:**\n- 2 hours",
            ["Add the index"],
        ),
    ],
)
def test_steps_in_each_form(read, text, steps):
    assert under(read(text), "next_steps") == steps


@pytest.mark.parametrize(
    "text",
    [
        "## Decisions needed\n- Should we drop Python 3.9?\n\n## Notes for future sessions\n- Always run the linter",
        "## Decisions\n- Should we drop Python 3.9?",
        "## Key decisions\n- TBD: Redis or memcached",
        "## What works (once implemented)\n- Login page",
        "## Decisions (proposed)\n- Drop Python 3.9",
        "## Known issues\n1. ~~Dots in names break detection.~~",
        "## Done\n```\nsrc/\n└── a.py\n```\n\nsrc/\n├── b.py",
        "## Status\nIt parses. The next step is to render.",
        "## Next steps\nSee ROADMAP.md.",
        "## Next steps (done)\n- Parse",
        "## Next.js server actions\n- They are cached",
        "## Start here\n- The branch is old",
        "## Notes\n```sh\n# Next steps\n- not one\n```",
        "## Parser\n### Next steps\n- Lex\n## Page\n### Next steps\n- Render",
        "## Phase 1 ✅\n### Goal\nParse it.",
        "# Handover 2026-03-02\nA small fix.\n\n# Handover 2026-03-01\n## Next steps\n- Render",
        "## Features\n| Feature | Status |\n|-|-|\n| Export | Not done |",
        "## Status\n- **Blockers:** none\n## Known issues\n- None known in 2.0\n## Blocked\nNo blockers.",
    ],
)
def test_what_is_not_plainly_marked_stays_text(read, text):
    material = read(text)
    assert material.entries == []
    assert text.split("\n")[-1] in kept(material) + material.summary


@pytest.mark.parametrize("opening", ["## Next steps (only after approval)", "## Next steps\nonly after approval:"])
def test_a_condition_stays_with_its_steps(read, opening):
    assert [entry.in_full for entry in read(f"{opening}\n1. Drop it").entries] == ["Drop it (only after approval)"]


def test_code_under_a_step_stays_code_and_is_no_part_of_the_step(read):
    material = read("## Next steps\n1. Migrate\n   ```sh\n   make a\n   make b\n   ```\n2. Push")
    assert [entry.in_full for entry in material.entries] == ["Migrate", "Push"]
    assert "   make a\n   make b" in kept(material)


def test_a_checkbox_is_an_item_under_any_heading(read):
    material = read("## File checklist for next session\n- [ ] api.py\n- [x] cli.py\n- Docs\n  - [ ] faq.md")
    assert (under(material, "pending"), under(material, "completed")) == (["api.py", "faq.md"], ["cli.py"])


@pytest.mark.parametrize("order", [1, -1])
def test_of_several_sessions_only_the_latest_gives_records_and_its_text_comes_first(read, order):
    sessions = [
        f"## 2026-03-0{day}\nDid {day}\n\n**Pending:**\n- Open {day}\n\n**Next steps:**\n- Step {day}\n"
        for day in (1, 2, 3)
    ]
    material = read("# Log\n" + "\n".join(sessions[::order]))
    assert (under(material, "next_steps"), under(material, "pending")) == (["Step 3"], ["Open 3"])
    assert kept(material).startswith("Did 3")
    assert "Step 1" in kept(material)


@pytest.mark.parametrize(
    "form",
    ["## Summary 2026-03-01{}\n{}\n", "# Session 2026-03-01{}\n## Summary\n{}\n", "## Summary (2026-03-01{})\n{}\n"],
)
@pytest.mark.parametrize(
    ("early", "late", "order"),
    [("", "", 1), (" morning", " evening", 1), (" morning", " evening", -1), (" 9:30", " 6:10 pm", -1)],
)
def test_of_two_on_one_day_the_later_leads(read, form, early, late, order):
    assert read("".join([form.format(early, "Begun."), form.format(late, "Over.")][::order])).summary == "Over."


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
    assert not material.passages


def test_a_list_that_explains_one_decision_is_not_more_decisions(read):
    material = read("## Current decision\nDo not fork. These were compared:\n- left-pad\n- right-pad")
    assert under(material, "decisions") == ["Do not fork. These were compared:"]
    assert kept(material) == "- left-pad\n- right-pad"


def test_bold_lines_divide_a_numbered_problem(read):
    material = read("## What's not working\n**Issue 1: The pool hangs**\n\n**Problem:**\n- slow\n\n**Fix:**\n- restart")
    assert [entry.text for entry in material.entries] == ["Issue 1: The pool hangs"]


def test_lessons_under_a_heading_that_says_so_become_notes(read):
    material = read("## Learnings and insights\n- The runtime needs requirements.txt beside main.py.")
    assert [lesson.rule for lesson in material.lessons] == ["The runtime needs requirements.txt beside main.py."]
