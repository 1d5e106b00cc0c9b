"""All that is public, a line each. Run this file to add what is new to surface.txt; nothing may ever leave it."""

import asyncio
import dataclasses
import inspect
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

import click  # noqa: E402
from made_transcripts import ClaudeCode, busy_session  # noqa: E402
from sandbox import new_repository, sealed_environment  # noqa: E402

import gitnotebook  # noqa: E402
from gitnotebook.agents.mcp_server import server  # noqa: E402
from gitnotebook.cli.reference import commands  # noqa: E402
from gitnotebook.git.repository import Repository  # noqa: E402
from gitnotebook.panel.site import Site  # noqa: E402

PROMISED = HERE / "surface.txt"
QUESTIONS = [
    *(
        "boot",
        "state --all",
        "log",
        "check",
        "check --range HEAD^..HEAD",
        "doctor",
        "stats",
        "projects",
        "review HEAD^",
    ),
    *(
        "show 1",
        "show HEAD",
        "show manual",
        "show 2025-03-01-by-hand",
        "show q:h4ndmade",
        "show nothing",
        "why upload.py",
    ),
    *("note list --all", "note match --command 'sed -i x.php'", "search retry", "service status"),
    *("transcript index", "transcript list", "transcript draft", "transcript lessons"),
    *(
        "note add Rule",
        "handover --summary s --next n --pending p --done h4ndmade",
        "import --dry-run LESSONS.md",
        "archive",
    ),
]


def open_release(folder, version):
    """A repository with that release's notebook."""
    repo = new_repository(folder)
    repo.write("upload.py", "RETRIES = 5\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "First")
    shutil.copytree(HERE / version / "notebook", repo.path / ".quaderno")
    repo.write("upload.py", "RETRIES = 6\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Bring the notebook")
    return repo


def _keys(value, path=""):
    """Each key with the type of its value, unless that is null."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else (("[]", inner) for inner in value):
            yield from _keys(inner, f"{path}.{key}")
    yield path or "."
    if value is not None:
        yield f"{path or '.'} is {'number' if type(value) in (int, float) else type(value).__name__}"


def _parameters(name, function):
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {at}"
        yield f"python {name}({parameter.name}{place}{'' if parameter.default is parameter.empty else ', optional'})"


def _python():
    for name in gitnotebook.__all__:
        offered = getattr(gitnotebook, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(offered):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(offered))
        elif inspect.isfunction(offered):
            yield from _parameters(name, offered)
        for member, method in inspect.getmembers(offered, inspect.isfunction):
            yield from () if member.startswith("_") else _parameters(f"{name}.{member}", method)


def surface(folder):
    lines = set(_python())
    for context in commands():
        name = context.command_path.removeprefix("git quaderno ")
        options = [param for param in context.command.params if isinstance(param, click.Option) and not param.hidden]
        lines |= {
            f"command {name}",
            *(f"flag {name} {flag}" for one in options for flag in one.opts + one.secondary_opts),
        }
    for tool in asyncio.run(server.list_tools()):
        required = tool.input_schema.get("required", [])
        lines |= {
            f"mcp {tool.name}({key}{', optional' * (key not in required)})" for key in tool.input_schema["properties"]
        }
    repo = open_release(folder, "0.1.0")
    site = Site(Repository(str(repo.path)), is_served=True)
    lines |= {f"route /{name}" for name in (*site.names(), "search.html", "services.html") if site.render(name)}
    repo.write("LESSONS.md", "# Lessons\n\n- Rebase first\n")
    busy_session(ClaudeCode, repo.path).save()
    for question in QUESTIONS:
        result = repo.quaderno(*shlex.split(question), "--json", status=None)
        lines |= {f"exit {question}: {result.returncode}"}
        lines |= {f"json {question}: {key}" for key in _keys(json.loads(result.stdout)) if ".weeks." not in key}
    return lines


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, sealed_environment(Path(scratch, "home")), clear=True),
    ):
        promised = set(PROMISED.read_text().splitlines()) | surface(Path(scratch, "project"))
    PROMISED.write_text("".join(line + "\n" for line in sorted(promised)))
