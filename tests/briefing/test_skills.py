def skill(repo, folder, description, text="The steps."):
    repo.write(f"{folder}/SKILL.md", f"---\nname: x\ndescription: {description}\n---\n{text}\n")


def test_skills_are_listed_best_match_first_and_always_ones_come_with_their_text(repo, tmp_path):
    skill(repo, ".agents/skills/deploy", "Use when: releasing to production")
    skill(repo, ".claude/skills/migrate", "Change the database schema")
    skill(repo, ".quaderno/skills/style", "House style", "Short names.\n\n" + "Filler words.\n\n" * 2000)
    skill(repo, "../outside", "PRIVATE")
    (repo.path / ".claude/skills/deploy").symlink_to("../../.agents/skills/deploy")
    (repo.path / ".claude/skills/leak").symlink_to(tmp_path / "outside")
    repo.git("add", "-A")
    repo.work()
    for flags in ((), ("--at", "HEAD")):
        listed = repo.boot("--task", "add a database column", *flags).partition("SKILLS")[2].split("\n\n")[0]
        assert listed.splitlines()[1] == "- migrate (.claude/skills/migrate/SKILL.md): Change the database schema"
        assert listed.count("\n- ") == 3
        assert "Use when: releasing" in listed
        assert "Short names" not in listed
    repo.configure('[skills]\nalways = ["style"]')
    briefing = repo.boot()
    assert "House style\nShort names.\n" in briefing
    assert "- migrate" in briefing
    assert len(briefing.encode()) <= 9000
    assert "skill passages (git quaderno show skill:style)" in briefing
    assert repo.quaderno("show", "skill:migrate").stdout == "The steps.\n"
    assert "deploy" in repo.quaderno("show", "skill:leak", status=2).stderr


def test_an_unknown_name_under_always_is_reported(repo):
    repo.write(".agents/skills/deploy/SKILL.md", "---\ndescription: Deploying\n---\nCarefully.\n")
    repo.configure("[skills]\nalways = ['deploy', 'deplyo']")
    assert "config.toml:3: `skills.always` names deplyo" in repo.boot()
    assert [(found["rule"], found["fix"]) for found in repo.json("check")["findings"]] == [
        ("unknown-skill", "The skills are: deploy.")
    ]
