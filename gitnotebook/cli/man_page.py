"""The man page, generated from the commands. `make man` rewrites it, and a test fails when it has drifted."""

from collections.abc import Iterator
from inspect import cleandoc

import click

from gitnotebook import __version__
from gitnotebook.cli.app import app

_ENVIRONMENT = {
    "QUADERNO_SESSION": "Names this session, in place of the agent host's session id.",
    "QUADERNO_SKIP": "A reason to waive the gate for one commit. It becomes a Quaderno-Skip trailer.",
    "QUADERNO_TRUST": "Set to 1, approves every command in the config. For CI and throwaway sandboxes.",
    "QUADERNO_FILES": "Set for a validator: a file that lists the matching paths, one to a line.",
    "QUADERNO_PROJECTS": "Folders, separated by colons, in which to look for a project by name.",
    "QUADERNO_BOOT_ID": "Stands in for the kernel's boot id, on a host that knows better when it restarted.",
    "QUADERNO_STATE_DIR": "Where caches and other local records go, in place of the git directory.",
    "QUADERNO_DEBUG": "Print a traceback for an internal error.",
    "NO_COLOR": "Print no colour, even to a terminal.",
}
_EXIT_STATUS = {
    "0": "Fine.",
    "1": "Refused, or there are findings.",
    "2": "Bad usage, no repository or notebook, or a notebook from a later version.",
    "3": "A bug in git-quaderno.",
}


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    return "\n".join(r"\&" + line if line.startswith(".") else line for line in escaped.split("\n"))


def _definitions(pairs: dict[str, str]) -> Iterator[str]:
    for term, meaning in pairs.items():
        yield from (".TP", rf"\fB{_roff(term)}\fP", _roff(meaning.strip()))


def _command(command: click.Command, context: click.Context) -> Iterator[str]:
    for paragraph in cleandoc(command.help or "").split("\n\n"):
        yield from (".PP", _roff(paragraph))
    options = (param for param in command.params if isinstance(param, click.Option))
    yield from _definitions(dict(filter(None, (option.get_help_record(context) for option in options))))
    if command.epilog:
        yield from (".PP", ".RS", ".nf", _roff(command.epilog), ".fi", ".RE")


def _subcommands(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command is None or command.hidden:
            continue
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from _subcommands(command, context)
        else:
            yield f'.SS "{_roff(" ".join([context.command_path, *command.collect_usage_pieces(context)]))}"'
            yield from _command(command, context)


def man_page() -> str:
    context = click.Context(app, info_name="git quaderno")
    lines = [
        f'.TH GIT\\-QUADERNO 1 "" "git\\-quaderno {__version__}" "Git Manual"',
        *(".SH NAME", r"git\-quaderno \- a notebook for coding agents, kept in the repository"),
        *(".SH SYNOPSIS", r"\fBgit quaderno\fP COMMAND [OPTIONS]"),
        *(".SH DESCRIPTION", *list(_command(app, context))[1:]),
        *(".SH COMMANDS", *_subcommands(app, context)),
        *(".SH ENVIRONMENT", *_definitions(_ENVIRONMENT)),
        *('.SH "EXIT STATUS"', *_definitions(_EXIT_STATUS)),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(man_page(), end="")
