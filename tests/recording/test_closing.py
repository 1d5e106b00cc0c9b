import time

STATE_FILE = ".quaderno/CURRENT_STATE.md"


def test_closing_adds_the_sessions_commits_and_files_and_refreshes_the_state(repo):
    repo.work("Add a", "--pending", "Open item", file="a|b.py", QUADERNO_SESSION="s")
    assert "Open item" not in repo.read(STATE_FILE)
    repo.change("loose.py", stage=False)
    warnings = repo.work("Wrap up", "--close", QUADERNO_SESSION="s").stderr
    text = repo.handovers()[-1].read_text()
    assert "closed: true" in text
    assert f"- {repo.git('rev-parse', '--short=7', 'HEAD^')} Add a" in text
    files = "- `a|b.py`: added, never run\n- `code.py`: modified, never run"
    assert files in text
    assert files in repo.read(STATE_FILE)
    assert "- Open item [q:" in repo.read(STATE_FILE)
    assert STATE_FILE in repo.files_in()
    assert warnings == "Uncommitted: loose.py\n"


def test_on_a_branch_closing_leaves_the_state_file_alone_and_warns_of_unpushed_work(repo):
    clone = repo.clone("clone")
    clone.git("switch", "-qc", "side")
    clone.work("Work", "--pending", "a")
    assert "Not pushed: 1 commit" in clone.quaderno("handover", "--close").stderr
    assert clone.git("diff", "HEAD", "--name-only", "--", STATE_FILE) == ""
    assert clone.json("boot")["next_steps"] == ["After Work"]


def test_the_state_file_has_the_seven_sections_and_no_unstaged_draft(repo):
    repo.quaderno("handover", "--pending", "only a draft", QUADERNO_SESSION="other")
    repo.quaderno("handover", "--summary", "s", "--next", "n", "--pending", "staged")
    repo.quaderno("state", "--write")
    text = repo.read(STATE_FILE)
    headings = [line[3:] for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["Goals", "Completed", "Pending", "Blocked", "Decisions", "Constraints", "Dependencies", "Files"]
    assert "- staged" in text
    assert "only a draft" not in text


def test_two_clones_that_both_close_on_main_merge_cleanly(repo):
    clone = repo.clone("clone")
    repo.work("Here", "--pending", "here", "--close")
    clone.work("There", "--pending", "there", "--close", file="other.py")
    clone.git("pull", "-q", "--no-rebase", "--no-edit")
    clone.quaderno("state", "--write")
    assert clone.read(STATE_FILE).count("## Pending") == 1
    assert sorted(clone.texts("pending")) == ["here", "there"]


def test_the_closing_steps_stand_although_the_sessions_last_handover_is_dated_ahead(repo):
    ahead = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 600))
    repo.write_handover("2026-01-01-earlier", step="An old step", started=ahead, author="dev", branch="main")
    repo.git("commit", "-qm", "Earlier")
    repo.quaderno("commit", "-qm", "Wrap up", "--close", "--summary", "Done.", "--next", "The new step")
    assert repo.json("boot")["next_steps"] == ["The new step"]
