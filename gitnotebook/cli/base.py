"""What the click commands share: examples in their help, and a suggestion for a wrong call."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn, TypeVar

import click

from gitnotebook.errors import UsageError
from gitnotebook.model.layout import MAX_BYTES

Function = TypeVar("Function", bound=Callable[..., Any])

# What people type for a command or a flag, where no spelling rule would find the right one.
_OTHER_WORDS = {
    "status": "state",
    "notes": "note list",
    "start": "boot",
    "resume": "boot",
    "brief": "boot",
    "setup": "init",
    "install": "init",
    "history": "log",
    "validate": "check",
    "lint": "check",
    "record": "handover",
    "handoff": "handover",
    "done": "handover --done ID",
    "next": "handover --next 'STEP'",
    "add": "note add",
    "new": "add",
    "ls": "list",
    "rm": "retire",
    "remove": "retire",
    "delete": "retire",
    "search": "match",
    "find": "search",
    "grep": "search",
    "--todo": "--pending",
    "--completed": "--done",
    "--decision": "--decide",
    "--reason": "--why",
    "--dependency": "--depends",
    "--next-steps": "--next",
    "--next-step": "--next",
    "--message": "--summary",
    "-m": "--summary",
    "--body": "--episode",
}


def suggestion(typed: str, known: Sequence[str]) -> str:
    other = _OTHER_WORDS.get(typed, "")
    return other if other.partition(" ")[0] in known else "".join(get_close_matches(typed, known, n=1, cutoff=0.7))


def no_such_option(context: click.Context, typed: str, meant: str) -> NoReturn:
    context.fail(f"{typed} is not an option here." + f" Did you mean {meant}?" * bool(meant))


class Command(click.Command):
    """The epilog is a list of examples, one to a line."""

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence, wrapped, where click would cut it."""
        return super().get_short_help_str(200)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                formatter.write("".join(f"  {line}\n" for line in self.epilog.split("\n")))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            self._refuse_repeats(ctx, args)
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            known = [name for param in self.params for name in param.opts]
            no_such_option(ctx, error.option_name, suggestion(error.option_name, known))

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Click keeps only the last value of an option that takes one, and the others would be lost in silence."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                ctx.fail(f"{option.opts[-1]} is given more than once, and takes one value.")


class Group(Command, click.Group):
    """`lazy` maps a command's name to `module:attribute`, so that one command does not pay for another's imports."""

    command_class = Command

    def __init__(self, *arguments: Any, lazy: dict[str, str] | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._lazy = lazy or {}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._lazy, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return self.commands.get(cmd_name)
        module, _, attribute = self._lazy[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"gitnotebook.cli.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not args[0].startswith("-") and not ctx.resilient_parsing:
            meant = suggestion(args[0], self.list_commands(ctx))
            ctx.fail(f"'{args[0]}' is not a command." + f" Did you mean: {ctx.command_path} {meant}" * bool(meant))
        return super().resolve_command(ctx, args)


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def read_input(name: str) -> tuple[str, bytes]:
    """What to call a file that a flag names, and its bytes up to just past the size limit. `-` is standard input."""
    if name == "-":
        return "<stdin>", sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        with open(name, "rb") as file:
            return name, file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}", "Give a file, or - for standard input.") from None


def require_editor(context: click.Context) -> None:
    if not has_terminal() and "GIT_EDITOR" not in os.environ:
        context.fail("--edit needs a terminal. Without one, pipe the text to --from -")


def examples(*lines: str) -> str:
    return "\n".join(f"git quaderno {line}" for line in lines)


def json_option(function: Function) -> Function:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(function)


def stage_option(function: Function) -> Function:
    return click.option("--no-stage", is_flag=True, help="Write the file, and leave it unstaged.")(function)


def semantic_options(function: Function) -> Function:
    switch = "Rank by meaning too, with a local model that is downloaded once. Default: `[search] semantic`."
    model = "The model, by hub name or folder. Default: git config quaderno.model, else by the notebook's language."
    function = click.option("--model", default="", metavar="NAME", help=model)(function)
    return click.option("--semantic/--no-semantic", default=None, help=switch)(function)
