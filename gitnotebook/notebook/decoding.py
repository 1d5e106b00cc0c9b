"""Bytes into text, in the one way that the format allows."""

from gitnotebook.errors import UnreadableError
from gitnotebook.notebook.layout import MAX_BYTES


def decode(path: str, content: bytes, limit: int = MAX_BYTES) -> str:
    """UTF-8, with or without a byte-order mark. Every kind of line end becomes LF."""
    if len(content) > limit:
        fix = "Shorten it; keep logs and data in a file of their own."
        raise UnreadableError(path, 1, "too-large", f"the file is larger than {limit >> 20} MiB", fix)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableError(path, line, "encoding", "the file is not UTF-8", "Save it as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UnreadableError(path, line, "encoding", "the file holds a NUL byte", "Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
