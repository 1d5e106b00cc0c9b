"""Our lines in other people's files, marked so that `uninstall` can take exactly those out, in any clone."""

from contextlib import suppress

from gitnotebook.notebook.decoding import decode
from gitnotebook.notebook.document import Edit, apply_edits
from gitnotebook.notebook.layout import MAX_BYTES
from gitnotebook.recording.transaction import Transaction

_BEGIN = "# git-quaderno begin"
_END = "# git-quaderno end"
_WAS = "# was: "
_ONE_LINE = "  # git-quaderno"


def portable_call(hook: str) -> list[str]:
    """A shell command, in three lines, that may be committed: it holds no path, and passes if the tool is missing."""
    return [
        """sh -c 'tool=$(git config quaderno.program); test -x "$tool" || tool=$(command -v git-quaderno) ||""",
        '{ echo "quaderno: the check did not run: git-quaderno is missing. See .quaderno/README.md"; exit 0; };',
        f""""$tool" hook {hook} "$@"; test $? != 10' --""",
    ]


def read_file(transaction: Transaction, path: str) -> bytes:
    with suppress(FileNotFoundError), open(transaction.location(path), "rb") as file:
        return file.read(MAX_BYTES + 1)  # `decode` then refuses it
    return b""


def _regions(source: list[str]) -> list[tuple[int, int]]:
    """From the first line of each marked place to the line after it."""
    regions, begin = [], None
    for at, line in enumerate(source):
        if line.strip() == _BEGIN:
            begin = at
        elif line.strip() == _END and begin is not None:
            regions.append((begin, at + 1))
            begin = None
        elif begin is None and line.rstrip().endswith(_ONE_LINE):
            regions.append((at, at + 1))
    return regions


def marked(source: list[str], start: int, end: int, lines: list[str]) -> Edit:
    """The edit, with marks, and with the lines that it replaces kept in a comment."""
    if any(first < start < after or first <= start < end <= after for first, after in _regions(source)):
        return start, end, lines
    if start == end and len(lines) == 1:
        return start, end, [lines[0] + _ONE_LINE]
    return start, end, [_BEGIN, *(_WAS + line for line in source[start:end]), *lines, _END]


def marked_lines(path: str, content: bytes) -> list[str]:
    source = decode(path, content).split("\n")
    return [line for start, end in _regions(source) for line in source[start:end] if not line.startswith(_WAS)]


def unmarked(path: str, content: bytes) -> bytes:
    source = decode(path, content).split("\n")
    edits = [
        (start, end, [line.removeprefix(_WAS) for line in source[start:end] if line.startswith(_WAS)])
        for start, end in _regions(source)
    ]
    return apply_edits(content, edits)
