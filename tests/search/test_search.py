import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import handover_text

from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.recall.corpus import Corpus
from gitnotebook.recall.nearness import by_nearness
from gitnotebook.recall.ranking import rank
from gitnotebook.recall.reading import notebook_records
from gitnotebook.recall.record import Record
from gitnotebook.recall.settings import ModelSettings
from gitnotebook.recall.word_table import WordTable
from gitnotebook.search.query import search

RULES = [
    "Build the C++ parts with -Wshadow",
    "Format C# with the team's settings",
    "Le migrazioni lente bloccano la tabella degli ordini",
    "Perché il caffè non si trova",
    "データベースの接続を必ず閉じる",
    "Call parseRetryAfter before sleeping",
    "Never write a => b in the config",
    "Give each xdist worker its own mock-server port",
    "Uploads hang when the pool is empty",
]
DOCUMENTS = [Record("note", str(number), "", rule, "", 0) for number, rule in enumerate(RULES)]


def found(repo, query, **filters):
    """Return each result as its kind, text and status."""
    results = search(*open_at(Repository(str(repo.path))), query, ModelSettings(), **filters)
    return [(result.record.kind, result.record.title, result.record.status) for result in results]


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ("C++", 0),
        ("c#", 1),
        ("migrazione lenta", 2),
        ("CAFFE", 3),
        ("接続", 4),
        ("閉", 4),
        ("retry after", 5),
        ("=>", 6),
        ('"mock-server port" AND NOT (x* OR', 7),
        ("uploading freezes", 8),
        ('Traceback (most recent call last):\n  File "a.py", line 3\nPoolEmptyError: upload\0', 8),
    ],
)
def test_words_are_found_however_they_are_written(query, rule):
    assert rank([WordTable.from_records(DOCUMENTS)], query)[0].record.title == RULES[rule]


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=()), min_size=1).filter(str.strip))
def test_any_text_finds_a_record_that_is_that_text(text):
    own = Record("note", "own", "", text, "", 0)
    hits = rank([WordTable.from_records([own, *DOCUMENTS])], text)
    assert "own" in [hit.record.id for hit in hits]


def test_only_a_lesson_that_shares_rare_words_with_a_task_is_sure():
    def lessons(task, records=DOCUMENTS):
        ranked = by_nearness(task, [WordTable.from_records(records)], None, bool)
        assert len(ranked) == len(records)
        return [int(each.record.id) for each in ranked if each.record]

    assert lessons("fix the flaky mock server in the xdist run") == [7]
    for task in ("debug xdist", "xdist tests crash", "fix the flaky xdist tests"):
        assert by_nearness(task, [WordTable.from_records(DOCUMENTS)], None, bool)[0].summary.id == "7"
    assert lessons("update the app", [Record("note", "1", "", "Migrate first", "The app crashed.", 0)]) == []
    assert lessons("write the release notes") == lessons("build a settings page for the billing app") == []


def record_every_kind(repo):
    repo.write(".quaderno/MANUAL.md", "# Manual\n\n## Releases\n\n- Ask before touching the gateway.\n")
    repo.quaderno("note", "add", "Warm the gateway first", "--episode", "Filler. " * 60 + "It was cold.")
    repo.quaderno("note", "retire", "1", "--why", "It stays warm now.")
    repo.work("Call the gateway", "--decide", "Use gateway v1", "--why", "It exists", "--pending", "Load the gateway")
    repo.work("Move on", "--decide", "Use gateway v2", "--why", "Faster", "--replaces", "Use gateway v1", file="b/c.py")


@pytest.fixture
def filled(prepared):
    return prepared(record_every_kind)


def test_every_kind_is_found_and_marked(filled):
    results = filled.json("search", "gateway")["results"]
    assert {(result["kind"], result["status"]) for result in results} == {
        *(("note", "retired"), ("decision", "replaced"), ("decision", None), ("item", "pending")),
        *(("handover", None), ("manual", None), ("commit", None)),
    }
    for result in results:
        assert "gateway" in result["snippet"]
        assert result["date"] > "2020"


def test_a_standing_decision_comes_before_the_one_that_it_replaced(filled):
    texts = [result["text"] for result in filled.json("search", "gateway")["results"]]
    assert texts.index("Use gateway v2") < texts.index("Use gateway v1")


def test_a_results_reference_shows_it_and_finds_it(filled):
    results = filled.json("search", "gateway")["results"]
    assert results
    for result in results:
        assert result["text"] in filled.quaderno("show", result["ref"]).stdout
        if result["kind"] not in ("note", "manual"):
            assert filled.json("search", result["ref"], "--limit", 10**20)["results"][0]["id"] == result["id"]


def test_a_result_is_printed_with_its_status_and_the_words_around_the_match(filled):
    printed = filled.quaderno("search", "cold", "--kind", "notes").stdout
    for text in ("note 1 ", "(retired)", "…Filler", "It was cold."):
        assert text in printed


def test_results_are_filtered_by_path_date_and_number(filled):
    assert found(filled, "gateway", paths=["b"]) == [
        ("decision", "Use gateway v2", ""),
        ("decision", "Use gateway v1", "replaced"),
    ]
    assert len(found(filled, "gateway", since="2 days ago", limit=3)) == 3
    assert found(filled, "gateway", since="2999-01-01") == []


def test_the_index_follows_edits_and_branches_and_damage_changes_no_answer(repo):
    repo.git("switch", "-qc", "side")
    repo.work("Teach the walrus")
    expected = found(repo, "walrus")
    assert sorted(kind for kind, *_ in expected) == ["commit", "handover"]
    for damage in (lambda data: data[:100], lambda data: data.replace(b"walrus", b"xxxxxx"), lambda data: b""):
        for path in repo.path.glob(".git/quaderno/cache/search-*"):
            path.write_bytes(damage(path.read_bytes()))
        assert found(repo, "walrus") == expected
    repo.git("switch", "-q", "main")
    assert [(result["kind"], result["from"]) for result in repo.json("search", "walrus")["results"]] == [
        ("handover", "side")
    ]
    repo.git("branch", "-qD", "side")
    assert found(repo, "walrus") == []
    for animal in ("walrus", "badger"):
        repo.write(".quaderno/notes/0001-a1b2-x.md", f"# Mind the {animal}\n")
        assert found(repo, "walrus badger") == [("note", f"Mind the {animal}", "")]


def test_the_tables_that_are_updated_in_part_hold_what_a_whole_reading_gives(repo):
    def check():
        store, _ = open_at(Repository(str(repo.path)))
        held = []
        for table in Corpus(store).tables.searchable(["note", "decision", "item", "handover", "manual"]):
            held += [table.record(summary.row) for summary in table.summaries()]
        store, _ = open_at(Repository(str(repo.path)))
        assert sorted(map(json.dumps, held)) == sorted(map(json.dumps, notebook_records(store)))

    for session, flags in enumerate(
        [
            ("--decide", "Use files", "--why", "Simple", "--pending", "Load test", "--pending", "Write docs"),
            ("--decide", "Use SQLite", "--why", "Joins", "--replaces", "Use files", "--done", "Load test"),
            ("--drop", "Write docs", "--why", "Not needed", "--pending", "Load test"),
        ]
    ):
        repo.work("Work", *flags, QUADERNO_SESSION=str(session))
        check()
    twins = [repo.write_handover(f"2020-01-0{day}-x", more="## Pending\n- Same task\n", stage=False) for day in (1, 2)]
    check()
    repo.write(twins[0], handover_text("Edited", more="## Constraints\n- Same task\n"))
    check()
    (repo.path / twins[1]).unlink()
    check()


def test_a_table_can_be_closed_by_another_thread_than_the_one_that_opened_it(monkeypatch):
    failures = []
    monkeypatch.setattr("sys.unraisablehook", failures.append)
    with ThreadPoolExecutor(1) as pool:
        table = pool.submit(WordTable).result()
    del table
    assert failures == []


def test_a_query_may_look_like_a_flag_and_a_mistyped_flag_is_told(repo):
    repo.write(".quaderno/notes/0001-a1b2-x.md", f"# {RULES[0]}\n")
    assert repo.json("search", "-Wshadow")["results"][0]["number"] == 1
    assert repo.json("search", "-", stdin="cc1plus: [-Wshadow]")["results"][0]["number"] == 1
    assert repo.json("search", "")["results"] == []
    assert "--kind" in repo.quaderno("search", "x", "--knd", "note", status=2).stderr
    assert "The kinds are" in repo.quaderno("search", "x", "--kind", "lesson", status=2).stderr
    assert "outside the repository" in repo.quaderno("search", "x", "--path", "..", status=2).stderr
    assert "not a date" in repo.quaderno("search", "x", "--since", "lunch", status=2).stderr
