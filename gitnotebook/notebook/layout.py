"""Where things are in a notebook, and how large they may be. Paths are from the root of the repository."""

FORMAT = 1

FOLDER = ".quaderno"
CONFIG = f"{FOLDER}/config.toml"
MANUAL = f"{FOLDER}/MANUAL.md"
STATE_FILE = f"{FOLDER}/CURRENT_STATE.md"
HANDOVERS = f"{FOLDER}/handovers"
NOTES = f"{FOLDER}/notes"
ARCHIVE = f"{FOLDER}/archive"

MAX_BYTES = 1 << 20
MAX_NESTING = 20


def in_notebook(path: str) -> bool:
    return path == FOLDER or path.startswith(FOLDER + "/")


def _is_record(path: str, folder: str) -> bool:
    parent, _, name = path.rpartition("/")
    return parent == folder and name.lower().endswith(".md") and not name.startswith(".")


def is_handover(path: str) -> bool:
    return _is_record(path, HANDOVERS)


def is_note(path: str) -> bool:
    return _is_record(path, NOTES)


def is_stray(path: str) -> bool:
    """In a folder of records without being one, so that nothing would ever read it."""
    hidden = path.rpartition("/")[2].startswith(".") or path.endswith("~")
    return path.startswith((HANDOVERS + "/", NOTES + "/")) and not (is_handover(path) or is_note(path) or hidden)


def stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]
