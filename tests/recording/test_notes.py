import pytest


def matched(repo, *flags, **options):
    return [result["number"] for result in repo.json("note", "match", *flags, **options)["results"]]


def test_notes_are_numbered_read_back_and_not_added_twice(repo):
    rule, episode = "# Never use <details> in C #", "It broke.\n\n# Twice\n```\n\\*\n```"
    repo.quaderno("note", "add", rule, "--episode", episode, "--kind", "bug", "--command", r"sed -i.*\.php")
    repo.quaderno("note", "add", rule, "--episode", episode, "--error", "it's: [x]")
    repo.quaderno("note", "add", "Second")
    first, second = repo.json("note", "list")["notes"]
    assert (first["text"], first["episode"], second["number"]) == (rule, episode, 2)
    assert (first["commands"], first["errors"]) == ([r"sed -i.*\.php"], ["it's: [x]"])
    assert repo.git("status", "--porcelain").count("A  .quaderno/notes/000") == 2


def test_two_branches_that_mint_one_number_keep_both(repo):
    for branch in ("a", "b"):
        repo.git("switch", "-qc", branch, "main")
        repo.quaderno("note", "add", f"Rule {branch}")
        repo.git("commit", "-qm", "Note")
    repo.git("merge", "-q", "--no-edit", "a")
    one, other = repo.json("note", "list")["notes"]
    assert one["label"] == f"#{one['id']}" != other["label"]
    assert other["id"] in repo.quaderno("show", "1", status=2).stderr
    repo.quaderno("handover", "--problem", "p", "--repeats", one["id"])
    assert f"Repeats: #{one['id']}" in repo.drafts()[0].read_text()


def test_a_retired_note_keeps_its_number_and_is_no_longer_offered(repo):
    repo.write(".quaderno/notes/7-by-hand.md", "# Old rule\r\n\r\nWords.\r\n")
    repo.quaderno("note", "add", "New rule", "--replaces", "7", "--why", "It changed")
    assert "Old rule" not in repo.boot() + repo.quaderno("note", "list").stdout
    old = repo.json("show", "#7")
    assert (old["why"], old["replaced_by"][:3], old["episode"]) == ("It changed", "#8-", "Words.")
    repo.quaderno("note", "retire", "8", "--why", "Gone too")
    assert repo.json("note", "add", "Another")["number"] == 9


@pytest.mark.parametrize("flags", [("--command", "sed ("), ("--path", "src\\")])
def test_a_bad_trigger_is_refused(repo, flags):
    assert flags[1] in repo.quaderno("note", "add", "r", *flags, status=1).stderr
    assert repo.git("status", "--porcelain") == ""


def test_matching(repo):
    repo.write(".quaderno/notes/0001-aaaa-x.md", "---\ncommands: 'sed -i.*\\.php'\n---\n# Never edit PHP in place")
    repo.write(".quaderno/notes/0002-aaaa-x.md", "---\npaths: ['src/*.py', '!src/gen.py']\n---\n# Patch our own sleep")
    repo.write(".quaderno/notes/0003-aaaa-x.md", "---\nerrors: [^Address already]\n---\n# Give each worker a port")
    repo.change("src/a.py")
    assert matched(repo, "--command", "cd x && sed -i s/a/b/ index.php") == [1]
    assert matched(repo, "--path", "a.py", cwd="src") == matched(repo, "--path", "src") == [2]
    assert matched(repo, "--error", "Oops\nAddress already in use") == matched(repo, "--task", "start workers") == [3]
    assert matched(repo, "--path", "src/gen.py", "--task", "translate the README into Italian") == []


def test_a_posix_class_is_refused_since_it_would_never_match(repo):
    assert "POSIX class" in repo.quaderno("note", "add", "A rule", "--command", "rm[[:space:]]-rf", status=1).stderr
