"""One line of what `doctor` reports."""

from typing import NamedTuple

INIT = "git quaderno init"


class Diagnosis(NamedTuple):
    """One line of the report.

    `level` is ok, warning or error. Only an inactive gate, an invalid notebook or too old a git is an error.
    """

    level: str
    subject: str
    text: str
    fix: str = ""
