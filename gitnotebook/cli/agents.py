"""`projects` and `mcp`."""

from importlib.util import find_spec

import click

from gitnotebook.cli.base import Command, examples, json_option
from gitnotebook.cli.output import say, say_json
from gitnotebook.errors import MissingExtraError
from gitnotebook.store.projects import known_projects


@click.command(cls=Command, epilog=examples("projects", "projects --json"))
@json_option
def projects(as_json: bool) -> None:
    """List the projects that `boot` can find by name.

    They are this repository, those in the folders on QUADERNO_PROJECTS, and those where `init` has run.
    """
    found = list(known_projects())
    if as_json:
        listed = [
            {"name": name, "aliases": aliases, "path": root, "found_in": how} for name, aliases, root, how in found
        ]
        say_json({"projects": listed})
        return
    for name, aliases, root, _ in found:
        say((name, "bold"), f" ({', '.join(aliases)})" * bool(aliases), f"  {root}")
    if not found:
        say("No project is known. Run `git quaderno init` in one, or name their parent folder in QUADERNO_PROJECTS.")


@click.command(cls=Command, epilog=examples("mcp"))
def mcp() -> None:
    """Serve the notebook to an agent over MCP, on standard input and output.

    `init --agent` registers it with a host.
    """
    if find_spec("mcp") is None:
        raise MissingExtraError("the MCP server", "mcp")
    from gitnotebook.agents.mcp_server import server

    server.run()
