import re

from sandbox import PROJECT

from gitnotebook.notebook.vocabulary import DETAILS, SECTIONS


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_format_lists_every_alias():
    page = (PROJECT / "docs/format.md").read_text()
    for names in (*SECTIONS.values(), *DETAILS.values()):
        assert "| {} | {} |".format(*names.partition(", ")[::2]) in page


def test_the_readmes_first_steps_run_as_written(plain):
    steps = blocks("README.md", "sh")[1].replace("git quaderno commit", "echo x >> code.py; git quaderno commit")
    plain.shell("set -e\n" + steps)
    assert plain.json("boot")["next_steps"] == ["Honour Retry-After on 429"]


def test_the_api_example_runs_as_written(repo):
    assert repo.run("python", "-c", blocks("docs/python-api.md", "python")[0]).stdout.endswith(" Load test\n")
