import json
import os
from pathlib import Path

from agent_hosts import EDIT, SHELL, Agent, context
from sandbox import new_repository, offered, start_notebook

RULE = "Show me the diff before you push"


def test_it_comes_with_every_project_that_has_a_notebook_labelled_and_with_its_triggers(repo, tmp_path):
    path = repo.json("note", "add", "--personal", RULE, "--command", "git push")["path"]
    assert Path(path).is_relative_to(os.environ["HOME"])
    manual = offered(repo.quaderno("init", "--personal", cwd="..").stdout, os.environ["HOME"])
    Path(manual).write_text("Answer me in Italian.\n")
    other = start_notebook(new_repository(tmp_path / "other"))
    told = other.boot().partition("\nPERSONAL (")[2]
    assert f"rules win)\nAnswer me in Italian.\nNote personal:1 {RULE}\n" in told
    assert "personal notebook" in json.dumps(Agent(other).tool(SHELL, "git push"))
    assert [each["ref"] for each in other.json("search", "Italian")["results"]] == ["personal:manual"]
    assert other.json("show", "personal:manual")["text"] == "Answer me in Italian."
    assert Agent(new_repository(tmp_path / "without")).tool(SHELL, "git push") is None
    other.work("Work", "--close")
    other.quaderno("panel", "--export", "../site")
    shared = [other.git("log", "-p"), other.quaderno("review", "HEAD^").stdout]
    shared += (page.read_text() for page in (tmp_path / "site").iterdir())
    assert not any(RULE in text or "Italian" in text for text in shared)
    other.quaderno("note", "retire", "personal:1", "--why", "I trust you now.")
    assert RULE not in repo.boot()


def test_nothing_is_made_there_unasked(repo, tmp_path):
    folder = tmp_path / "mine"
    repo.quaderno("note", "add", "A lesson", QUADERNO_PERSONAL=str(folder))
    repo.work(QUADERNO_PERSONAL=str(folder))
    assert "PERSONAL" not in repo.boot(QUADERNO_PERSONAL=str(folder))
    assert not folder.exists()


def test_it_may_be_kept_in_git_among_other_files_and_behind_links(repo, tmp_path):
    mine = new_repository(tmp_path / "dotfiles")
    (mine.path / "MANUAL.md").symlink_to(mine.write("elsewhere.md", "Be brief.\r\n"))
    os.environ["QUADERNO_PERSONAL"] = str(mine.path)
    repo.quaderno("note", "add", "--personal", "Prefer tabs in Go", "--path", "*.go")
    assert mine.git("status", "--porcelain").splitlines() == ["?? MANUAL.md", "?? elsewhere.md", "?? notes/"]
    assert "Be brief." in repo.boot()
    assert "Prefer tabs" not in repo.boot()
    assert "Prefer tabs" in context(Agent(repo).tool(EDIT, "main.go"))
    broken = mine.write("notes/0002-aaaa-x.md", "No heading.\n")
    assert f"! {broken}:1: the note has no title" in repo.boot()


def test_it_keeps_to_a_small_share_and_the_projects_own_come_first(repo, tmp_path):
    os.environ["QUADERNO_PERSONAL"] = str(tmp_path / "mine")
    repo.write("../mine/MANUAL.md", "".join(f"- Preference {number} of mine\n" for number in range(200)))
    for number in range(1, 50):
        repo.write(f"../mine/notes/{number:04}-bbbb-x.md", f"---\ncommands: deploy\n---\n# Habit {number} of mine\n")
    repo.quaderno("note", "add", "The project's own rule", "--command", "deploy")
    section = repo.boot().partition("\nPERSONAL (")[2].partition("\n\n")[0]
    assert 600 < len(section) < 1100
    assert "Preference 0 " in section
    assert "Habit 49 " in section
    reason = Agent(repo).tool(SHELL, "deploy")["hookSpecificOutput"]["permissionDecisionReason"]
    assert "The project's own rule" in reason.splitlines()[1]


def test_it_cannot_forbid_a_line_or_be_mixed_with_another_notebook(repo):
    assert "cannot forbid" in repo.quaderno("note", "add", "--personal", "No", "--forbid", "x", status=2).stderr
    mixed = repo.quaderno("note", "retire", "1", "--replaced-by", "personal:1", "--why", "w", status=2)
    assert "different notebooks" in mixed.stderr


def test_a_relative_folder_never_leads_into_the_project(repo):
    path = repo.json("note", "add", "--personal", RULE, QUADERNO_PERSONAL="mine")["path"]
    assert Path(path).is_relative_to(Path(os.environ["HOME"], "mine"))
