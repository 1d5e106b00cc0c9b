"""`doctor` checks the set-up of this checkout."""

import click

from gitnotebook.cli.shared.options import examples, json_option
from gitnotebook.cli.shared.output import say, say_json
from gitnotebook.cli.shared.parsing import Command
from gitnotebook.git.repository import Repository
from gitnotebook.install.doctor import diagnose

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command(cls=Command, epilog=examples("doctor", "doctor --json"))
@json_option
def doctor(as_json: bool) -> int:
    """Check the whole set-up in this checkout, and give a fix for each finding.

    Exits 1 only if the gate is not really active, or the notebook is invalid.
    """
    diagnoses = diagnose(Repository())
    is_well = all(diagnosis.level != "error" for diagnosis in diagnoses)
    if as_json:
        say_json({"ok": is_well, "checks": [diagnosis._asdict() for diagnosis in diagnoses]})
    else:
        for level, subject, text, fix in diagnoses:
            say((f"{level:<8}", _COLOURS[level]), (f"{subject}: ", "bold"), text)
            if fix:
                say("        Fix: ", fix)
    return 0 if is_well else 1
