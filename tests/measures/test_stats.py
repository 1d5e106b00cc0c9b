def test_with_no_data_a_value_is_null(repo):
    found = repo.json("stats", "--since", "2099-01-01")
    assert [found[name]["value"] for name in ("error_repeat_rate", "decision_consistency", "gate_coverage")] == [
        None
    ] * 3
    assert found["weeks"] == []
    assert "no data" in repo.quaderno("stats").stdout


def test_each_measure_counts_what_its_definition_says(repo):
    def session(day, more):
        repo.write_handover(f"2026-01-{day:02}-0900-x", more=more, session=day)
        repo.change()
        repo.git("commit", "-qm", f"Day {day}", GIT_COMMITTER_DATE=f"2026-01-{day:02}T09:00:00Z")

    def decisions(*texts):
        return "## Decisions\n" + "".join(f"- {text}\n  - Why: a reason\n" for text in texts)

    repo.write(".quaderno/notes/0001-aaaa-x.md", "---\nerrors: 'in use'\n---\n# One port each\n")
    repo.git("add", "-A")
    session(5, decisions("soon replaced", "dropped late", "kept") + "## Problems\n- Port in use, the first time\n")
    session(6, decisions("contradicted") + "  - Replaces: soon replaced\n## Problems\n- Port in use\n- New trouble\n")
    session(12, decisions("its rival") + "  - Replaces: soon replaced\n## Problems\n- Hung\n  - Repeats: 1\n")
    session(13, "")
    session(14, "## Dropped\n- dropped late\n")
    repo.try_bare_commit(QUADERNO_SKIP="a typo")

    found = repo.json("stats")

    def counts(measures, name):
        return [value for key, value in measures[name].items() if key != "definition"]

    assert counts(found, "error_repeat_rate") == [0.5, 2, 4]
    assert counts(found, "decision_consistency") == [0.6, 3, 5]
    assert (counts(found, "gate_coverage")[1:], found["waivers"]) == ([5, 6], 1)
    assert found["reeducation_overhead"]["briefing_bytes"] == len(repo.boot().encode())
    assert [(note["number"], note["repeats"], note["needs"]) for note in found["most_repeated_notes"]] == [
        (1, 2, "a `commands` or `paths` trigger")
    ]
    first, second = found["weeks"][:2]
    assert (first["week"], counts(first, "error_repeat_rate")[1:], second["week"]) == (
        "2026-01-05",
        [1, 3],
        "2026-01-12",
    )
    assert first["reeducation_overhead"]["history_bytes"] < second["reeducation_overhead"]["history_bytes"]
    assert counts(repo.json("stats", "--since", "2026-01-12"), "error_repeat_rate") == [1.0, 1, 1]
    assert "error_repeat_rate: 50% (repeats 2, problems 4)" in repo.quaderno("stats").stdout
