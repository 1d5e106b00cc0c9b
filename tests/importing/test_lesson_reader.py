import pytest

from gitnotebook.importing.lesson_reader import read_lessons


@pytest.mark.parametrize(
    "form",
    [
        "## FIELD_NOTE #{}: {}\nIt hurt.\n",
        "FIELD_NOTE #{}: {}\nIt hurt.",
        "## Field\xa0note\xa0#{}:\xa0{}\nIt hurt.",
        "**FIELD_NOTE #{}: {}**\nIt hurt.\n",
        "**FIELD_NOTE #{}:** {}\nIt hurt.\n",
        "- FIELD_NOTE #{}: {}\n  - It hurt.",
        "- **FIELD_NOTE #{}**: {}\n\n  It hurt.",
        "### Lesson {} — {}\n#### Symptom\nIt hurt.\n#### Notes\nTwice.",
        "## L-00{}: {}\n- It hurt.",
        "## {}. {}\nIt hurt.",
        "## ⚠️ {}. {}\nIt hurt.",
        "## 00{} - {}\nIt hurt.",
        "## [L-00{}] {}\nIt hurt.",
        "FIELD_NOTE #00{} · {}\nIt hurt.",
        "{}. {}\n   - It hurt.",
    ],
)
def test_numbered_lessons(source, form):
    wanted = [(3, "Never edit PHP with sed"), (7, "Quote every shell variable")]
    material = read_lessons(source("# Field notes\n\n" + "\n".join(form.format(*one) for one in wanted)))
    assert [(lesson.number, lesson.rule) for lesson in material.lessons] == wanted
    assert all("It hurt." in lesson.body for lesson in material.lessons)
    assert not material.passages


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("- Use UTC in logs. Local time misled us.\n- Pin the compiler", ["Use UTC in logs.", "Pin the compiler"]),
        (
            "## Git\n- Never force-push\n- Rebase first\n## CI\n- Cache it",
            ["Never force-push", "Rebase first", "Cache it"],
        ),
        ("## Git\n- **Never force-push**: it lost a day\n", ["Never force-push"]),
        ("## Never trust a green cache\n- It hid a failure\n- Twice", ["Never trust a green cache"]),
        (
            "## 1. Build\n### 1.1 Visibility\nWe leaked it.\n\n**Rule:** Keep it private.",
            ["Visibility: Keep it private."],
        ),
        ("## 2026-03-01 — Do not skip the hooks\n- **Mistake:** skipped\n- **Seen:** CI", ["Do not skip the hooks"]),
        ("## 2026-03-01\n**Mistake:**\n> skipped\n\n**Rule added:**\n> Run the hooks", ["Run the hooks"]),
        ("## Hung pool\n### Problem\nIt hung.\n### Fix\nOne port each.", ["Hung pool: One port each."]),
        (
            "- Date: 2026-03-01\n- Mistake: a\n- Rule: Test\n- Date: 2026-03-02\n- Mistake: b\n- Rule: Lint",
            ["Test", "Lint"],
        ),
        (
            "FIELD_NOTE #1: Never edit a file\nin place. It broke.\nFIELD_NOTE #2 Pin it",
            ["Never edit a file in place.", "Pin it"],
        ),
        ("## Never merge on a red build\nSee\n#42. It broke.\n- B-84: again", ["Never merge on a red build"]),
        ("| Symptom | Lesson |\n|-|-|\n| It hung | Use one port each |", ["Use one port each"]),
        ("- **Do not** `rm` the lock. It is shared.", ["**Do not** `rm` the lock."]),
        (
            "Pin the tools. Like so:\n```\npin\n```\n\n---\n\nSign it.\n\nTwice we forgot.",
            ["Pin the tools.", "Sign it."],
        ),
        (
            "## CI\n**Pin the compiler**\nIt broke.\n\nTwice.\n\n**Sign the tag**\nOnce.",
            ["Pin the compiler", "Sign the tag"],
        ),
        ("## Mistakes we made last year\n- Rebase first\n- Sign it\n## Git\n(none yet)", ["Rebase first", "Sign it"]),
        ("Ours.\n\n| Area | Prevention rule |\n|-|-|\n| CI | Pin it |\n## Entry schema\n- Date:", ["Pin it"]),
        ("## Contents\n- [Git](#git)\n## Template\n- Rule: …\n## Git\n- Rebase first", ["Rebase first"]),
    ],
)
def test_each_layout(source, text, rules):
    assert [lesson.rule for lesson in read_lessons(source(f"# Lessons\n\n{text}")).lessons] == rules


def test_a_lesson_keeps_its_place_and_the_introduction_is_kept(source):
    material = read_lessons(
        source("# Gotchas\nRead me first.\n## 4. Async\n### 4.2 Joins swallow their errors\nCount.")
    )
    assert material.lessons[0].body == "Filed under: 4. Async › 4.2 Joins swallow their errors\n\nCount."
    assert material.lessons[0].number is None
    assert material.passages == [("From FILE.md", "Read me first.")]


def test_numbers_that_start_again_in_each_group_are_not_kept(source):
    lessons = read_lessons(source("# Lessons\n## Git\n1. Rebase\n2. Sign\n## CI\n1. Cache")).lessons
    assert [lesson.number for lesson in lessons] == [None] * 3


def test_a_tables_rows_keep_their_numbers_and_its_introduction_is_no_lesson(source):
    lessons = read_lessons(
        source("# Gotchas\nSkim these.\n\n| ID | Trap |\n|-|-|\n| G4 | Pin the compiler. It moves. |")
    ).lessons
    assert [(one.number, one.rule) for one in lessons] == [(4, "Pin the compiler.")]
    assert "It moves." in lessons[0].body
    assert lessons[0].front == {"source_column": "Trap"}


def test_a_struck_lesson_is_retired(source):
    lessons = read_lessons(source("# Lessons\n- ~~Avoid the cache~~ RESOLVED\n- Pin it")).lessons
    assert ["retired" in lesson.front for lesson in lessons] == [True, False]
