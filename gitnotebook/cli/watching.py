"""`stats` and `panel`."""

from importlib.util import find_spec

import click

from gitnotebook.cli.base import Command, examples, json_option
from gitnotebook.cli.output import say, say_json
from gitnotebook.errors import MissingExtraError, UsageError
from gitnotebook.format.dates import parse_since
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.measures.stats import COUNTS, DEFINITIONS, as_percent, compute_stats
from gitnotebook.text import count


@click.command(cls=Command, epilog=examples("stats", "stats --since 2026-12-01 --json"))
@click.option("--since", default="", metavar="DATE", help="Count from then on: 2026-12-01, yesterday, '2 weeks ago'.")
@json_option
def stats(since: str, as_json: bool) -> None:
    """Show the measures, overall and by week.

    They are proxies computed from the notebook, and show no effect on any agent.
    """
    start = int(parse_since(since)) if since else 0
    found = compute_stats(*open_at(Repository(), in_bulk=True), start)
    if as_json:
        say_json(found)
        return
    for name, definition in DEFINITIONS.items():
        counts = ", ".join(f"{key.replace('_', ' ')} {found[name][key]}" for key in COUNTS[name])
        say((f"{name}: {as_percent(found[name]['value'])}", "bold"), f" ({counts})")
        say((f"  {definition}", "dim"))
    say((f"waivers: {found['waivers']}", "bold"))
    for note in found["most_repeated_notes"]:
        needs = f" It needs {note['needs']}." if note["needs"] else ""
        say(
            f"Repeated {count(note['repeats'], 'time')}: ",
            (note["label"], "cyan"),
            f" {note['text'].rstrip('.')}.{needs}",
        )
    if found["weeks"]:
        say(("\nweek of     repeats  overhead  consistency  coverage  waivers", "bold"))
    for week in found["weeks"]:
        cells = (
            f"{as_percent(week[name]['value']):>{width}}"
            for name, width in zip(DEFINITIONS, (9, 10, 13, 10), strict=True)
        )
        say(week["week"], *cells, f"{week['waivers']:>9}")


@click.command(cls=Command, epilog=examples("panel", "panel --port 8123", "panel --export site"))
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free port.")
@click.option("--export", "folder", metavar="DIR", help="Write the pages of what is committed as static files.")
def panel(port: int, folder: str | None) -> None:
    """Serve a read-only site on loopback: the next step, services, state, sessions and measures."""
    if find_spec("flask") is None:
        raise MissingExtraError("the panel", "panel")
    from gitnotebook.panel import serving

    repository = Repository()
    open_at(repository)
    if folder == "":
        raise UsageError("--export needs a folder", "Name a new or empty one.")
    if folder:
        say(f"Wrote {count(serving.export(repository, folder), 'file')}. Open {folder.rstrip('/')}/index.html")
        return
    with serving.make_panel(repository, port) as server:
        say("The panel is at ", (f"http://127.0.0.1:{server.server_port}/", "cyan"), " until you press Ctrl-C.")
        server.serve_forever()
