from sandbox import Repo, new_repository, start_notebook


def test_a_project_is_found_by_name_from_any_folder_nearest_first(tmp_path):
    outside = Repo(tmp_path / "home")
    assert "No project" in outside.quaderno("projects").stdout
    one, other = (start_notebook(new_repository(tmp_path / parent / "app")) for parent in ("a", "b"))
    one.work("One", "--pending", "only in one")
    other.configure('[project]\naliases = ["app.example.com"]')
    one.git("worktree", "add", "-q", tmp_path / "linked")
    Repo(tmp_path / "linked").quaderno("init")
    assert {project["path"] for project in outside.json("projects")["projects"]} == {str(one.path), str(other.path)}
    for name in ("app", "nowhere"):
        error = outside.quaderno("boot", name, status=2).stderr
        assert str(one.path) in error and str(other.path) in error
    assert "only in one" not in outside.boot("APP.example.com") + other.boot("app")
    for briefing in (
        one.boot("app"),
        outside.boot("app", QUADERNO_PROJECTS=f"/none:{tmp_path}/a"),
        outside.boot(one.path),
    ):
        assert "only in one" in briefing
    other.quaderno("uninstall")
    assert "only in one" in outside.boot("app")
