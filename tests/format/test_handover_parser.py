import pytest

from gitnotebook.errors import UnreadableError
from gitnotebook.format.handover_parser import parse_handover
from gitnotebook.text import utc

CLEAN = """\
---
started: 2026-01-05T10:51:11Z
author: Zoë
---
## Summary
Uploads retry.

## Pending
- Honour `Retry-After` [q:r7d2e6vb]
  - Context: see headers.py

## Decisions
- Cap retries
  - Why: the gateway gives up.

## Next steps
1. Unskip the test.
2. Push.
"""


def parse(text, name="2026-01-05-x"):
    return parse_handover(f".quaderno/handovers/{name}.md", text if isinstance(text, bytes) else text.encode())


def meaning(handover):
    return handover.front, handover.summary, [entry[:6] for entry in handover.entries], handover.findings


def replaced(*pairs):
    text = CLEAN
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


AS_PEOPLE_TYPE_IT = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "blank lines first": "\n\n" + CLEAN,
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "double spaced": CLEAN.replace("\n", "\n\n"),
    "stars": replaced(("- ", "* ")),
    "pluses": replaced(("- ", "+ ")),
    "round bullets": replaced(("  - ", "  ◦ "), ("- ", "• ")),
    "no-break spaces": replaced(("## ", "##\xa0"), ("  - ", "\xa0\xa0-\xa0"), ("2. ", "2.\xa0")),
    "tab indents": replaced(("  - ", "\t- ")),
    "flat details": replaced(("  - ", "- ")),
    "bulleted steps": replaced(("1. ", "- "), ("2. ", "- ")),
    "parenthesised steps": replaced(("1. ", "1) "), ("2. ", "2) ")),
    "checkboxes": replaced(("- Honour", "- [ ] Honour"), ("1. ", "1. [ ] ")),
    "title": replaced(("## Summary", "# Friday\n\n## Summary")),
    "title above the front matter": "# Friday\n\n" + CLEAN,
    "italian": replaced(
        *(("Summary", "Riepilogo"), ("Pending", "In sospeso"), ("Decisions", "Decisioni")),
        *(("Next steps", "Prossimi passi"), ("Why", "Perché"), ("Context", "Contesto")),
    ),
    "decorated headings": replaced(
        *(("## Summary", "# 1. SUMMARY:"), ("## Pending", "#### 📝 todo"), ("## Decisions", "## II) **Decision**")),
        ("## Next steps", "### :rocket: Next Steps ✅"),
    ),
    "bold headings": replaced(("## Pending", "**Pending:**"), ("\n## Next steps", "**Next steps**")),
    "no space after hashes": replaced(("## ", "##")),
    "underlined headings": replaced(("## Summary", "Summary\n======="), ("## Pending", "Pending\n---")),
    "dividers": replaced(("\n\n## ", "\n\n---\n\n## ")),
    "bold labels": replaced(("Why:", "**Why:**"), ("Context:", "**context**:")),
    "wrapped lines": replaced(("Cap retries", "Cap\n  retries"), ("gateway gives", "gateway\n    gives")),
    "id first": replaced(("Honour `Retry-After` [q:r7d2e6vb]", "[q:r7d2e6vb] Honour `Retry-After`")),
    "comments": replaced(("## Pending\n", "## Pending\n<!--\n## Blocked\n- x\n-->\n")),
    "nothing to report": CLEAN + "\n## Blocked\nNone.\n\n## Goals\n- n/a\n",
}


@pytest.mark.parametrize("name", AS_PEOPLE_TYPE_IT)
def test_a_file_as_people_type_it_reads_like_a_clean_one(name):
    assert meaning(parse(AS_PEOPLE_TYPE_IT[name])) == meaning(parse(CLEAN))


def test_the_clean_file():
    handover = parse(CLEAN)
    assert (handover.summary, handover.next_steps) == ("Uploads retry.", ["Unskip the test.", "Push."])
    assert handover.under("pending")[0].as_json() == {
        "id": "r7d2e6vb",
        "text": "Honour `Retry-After`",
        "context": "see headers.py",
    }


def test_escapes_are_undone_outside_code_spans_only():
    entry = parse("## Pending\n- \\# a \\<b> `\\*` *c*\n").entries[0]
    assert entry.text == "# a <b> `\\*` *c*"


def test_a_ticked_item_is_completed():
    assert [entry.section for entry in parse("## Pending\n- [x] a\n- [ ] b\n").entries] == ["completed", "pending"]


def test_a_heading_in_a_code_fence_is_not_a_section():
    handover = parse("## Summary\n```\n## Pending\n- a\n```\n")
    assert (handover.entries, handover.summary) == ((), "```\n## Pending\n- a\n```")


def test_html_does_not_swallow_the_next_heading():
    assert parse("## Summary\n<details> broke\n## Next\n- <div> too\n").next_steps == ["<div> too"]


def test_a_divider_under_text_does_not_make_it_a_heading():
    assert parse("## Summary\nIt works.\n---\n## Next\n- a\n").summary.startswith("It works.")


def test_items_under_a_subheading_belong_to_the_section():
    assert [entry.text for entry in parse("## Pending\n### Back end\n- a\n## Mine\n- b\n").entries] == ["a"]


def test_other_sections_and_front_matter_keys_are_kept():
    handover = parse("---\nticket: 007\nok: no\n---\n## Summary\nx\n## Test plan\nRun it twice.\n")
    assert handover.front == {"ticket": "007", "ok": "no"}
    assert handover.sections[-1][:3] == ("", "Test plan", "Run it twice.")


@pytest.mark.parametrize(("typed", "meant"), [("Pendng", "Pending"), ("Sumamry", "Summary"), ("Vincolli", "Vincoli")])
def test_a_near_miss_is_an_error_with_a_suggestion(typed, meant):
    (finding,) = parse(f"## Goals\n- a\n\n## {typed}\n- b\n").findings
    assert (finding.rule, finding.line, finding.is_error) == ("near-miss", 4, True)
    assert f'"{meant}"' in finding.problem


def test_short_aliases_and_imported_files_have_no_near_misses():
    assert not parse("## Goals\n- a\n## Goats\n- b\n").findings
    imported = parse("---\nimported: OLD.md\n---\n## Pendng\n- b\n")
    assert not imported.findings
    assert not imported.missing


@pytest.mark.parametrize(
    ("name", "front", "expected"),
    [
        ("2026-01-05-fix", "", "2026-01-05T23:59:59Z"),
        ("2026-01-05", "", "2026-01-05T23:59:59Z"),
        ("2026-01-05-1430-fix", "", "2026-01-05T14:30:00Z"),
        ("2026-01-05-143015-fix", "", "2026-01-05T14:30:15Z"),
        ("2026-01-05-9999-issue", "", "2026-01-05T23:59:59Z"),
        ("2026-01-05-fix", "2026-01-06 01:00+02:00", "2026-01-05T23:00:00Z"),
        ("anything", "2026-01-06 01:00 UTC", "2026-01-06T01:00:00Z"),
    ],
)
def test_when_it_started(name, front, expected):
    assert utc(parse(f"---\nstarted: {front}\n---\n## Summary\nx", name).started) == expected


@pytest.mark.parametrize(
    ("content", "rule", "line"),
    [
        ("## Summary\ncittà".encode("latin-1"), "encoding", 2),
        ("## Summary\nx".encode("utf-16"), "encoding", 1),
        (b"x" * (2**20 + 1), "too-large", 1),
        ("".join(f"{'  ' * depth}- x\n" for depth in range(21)), "too-deep", 21),
        ("> " * 5000 + "x", "too-deep", 1),
        ("---\na: " + "[" * 100 + "]" * 100 + "\n---\n", "too-deep", 2),
        ("---\na: &a [x]\nb: [*a, *a]\n---\n", "front-matter", 3),
        ("---\nauthor: a: b\n---\n", "front-matter", 2),
        ("---\nauthor: a\nauthor: b\n---\n", "front-matter", 3),
        ("---\nauthor: a\nstarted: 05/01/2026\n---\n", "bad-time", 3),
        ("## Summary\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "conflict", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_what_cannot_be_read_is_named(content, rule, line):
    with pytest.raises(UnreadableError) as raised:
        parse(content)
    assert (raised.value.finding.rule, raised.value.finding.line) == (rule, line)


def test_twenty_levels_of_nesting_are_allowed():
    nested = "".join(f"{'  ' * depth}- x{depth}\n" for depth in range(20))
    assert parse("## Pending\n" + nested).entries[0].details["context"].endswith("x19")


def test_an_unclosed_fence_is_reported_where_it_opens():
    assert [(found.rule, found.line) for found in parse("## Summary\nx\n```\n## Next\n- a\n").findings] == [
        ("unclosed", 3)
    ]


def test_the_derived_id_is_the_documented_one():
    assert parse("## Pending\n- Honour  Retry-After.\n", "2026-12-25-fix").entries[0].id == "w6vb8yh3"
