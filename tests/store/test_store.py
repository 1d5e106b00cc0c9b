import shutil

import pytest


@pytest.mark.parametrize("damage", [b"", b"garbage", b"0" * 40 + b'\n{"a": 1}'])
def test_a_damaged_cache_changes_no_answer(repo, damage):
    repo.work("Work", "--pending", "città")
    before = repo.json("state")
    caches = list((repo.path / ".git/quaderno/cache").iterdir())
    assert caches
    for cache in caches:
        cache.write_bytes(damage)
    assert repo.json("state") == before
    assert repo.refuses_bare_commit()


def test_local_records_go_to_the_state_folder_when_one_is_named(repo, tmp_path):
    shutil.rmtree(repo.path / ".git/quaderno")
    repo.work(QUADERNO_STATE_DIR=str(tmp_path / "state"))
    assert list((tmp_path / "state").glob("*/cache/*"))
    assert not (repo.path / ".git/quaderno").exists()
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(("path", "content"), [("config.toml", "format = 3\n"), ("archive/2025.txt", "packed")])
def test_a_later_format_stops_commands_and_lets_commits_pass(repo, path, content):
    repo.write(f".quaderno/{path}", content)
    repo.git("add", "-A")
    for command in (["boot"], ["state"], ["check"], ["init"], ["handover", "--summary", "s"], ["note", "add", "r"]):
        assert "upgrade" in repo.quaderno(*command, status=2).stderr
    result = repo.try_bare_commit()
    assert result.returncode == 0
    assert "upgrade" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("link", ["MANUAL.md", "notes/0001-aaaa-x.md", "CURRENT_STATE.md"])
def test_a_linked_file_is_neither_read_nor_written(repo, tmp_path, link):
    outside = tmp_path / "outside.md"
    outside.write_text("# PRIVATE words\n\nPRIVATE\n")
    repo.write(f".quaderno/{link}", "").unlink()
    (repo.path / ".quaderno" / link).symlink_to(outside)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Link", "--no-verify")
    clone = repo.clone("clone")
    for briefing in (clone.boot(), clone.boot("--at", "HEAD")):
        assert "PRIVATE" not in briefing
        assert link == "CURRENT_STATE.md" or f"! {link}:1: this is a symbolic link" in briefing
    for command in (["init"], ["show", "manual"], ["state", "--write"], ["note", "retire", "1", "--why", "w"]):
        assert "PRIVATE" not in clone.quaderno(*command, status=None).output
    assert outside.read_text() == "# PRIVATE words\n\nPRIVATE\n"


@pytest.mark.parametrize("link", [".quaderno", ".quaderno/handovers"])
def test_a_linked_folder_is_not_written_through(repo, tmp_path, link):
    outside = shutil.move(repo.path / link, tmp_path / "outside")
    (repo.path / link).symlink_to(outside)
    before = sorted(outside.rglob("*"))
    for command in (["handover", "--summary", "s", "--next", "n"], ["init"]):
        repo.quaderno(*command, status=None)
    assert "symbolic link" in repo.quaderno("handover", "--summary", "s", status=None).stderr
    assert sorted(outside.rglob("*")) == before
