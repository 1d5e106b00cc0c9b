"""What counts as a handover update."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from gitnotebook.git.objects import Change, Reader
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.layout import is_handover, is_pack
from gitnotebook.notebook.sources import BlobSource
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import TOOL_SECTIONS


def words_of(handover: Handover) -> Counter[tuple[str, str]]:
    """What the author said, and under which heading. Layout, ids and what the tool writes are left out."""
    texts = [("title", handover.title)]
    texts += [(section.key, section.text) for section in handover.sections if section.key not in TOOL_SECTIONS]
    for entry in handover.entries:
        said = (entry.text, *entry.details.values(), *entry.paths, *(old.text or old.id for old in entry.replaces))
        texts += [(entry.section, text) for text in said]
    return Counter((section, word) for section, text in texts for word in re.findall(r"\w+", text))


def updated_handovers(
    store: Store, reader: Reader, changes: Sequence[Change], may_be_reworded: Callable[[Handover], bool]
) -> list[Handover]:
    """The handovers that some changes add, or reword where that counts. One that only moved is not new."""
    touched = [change for change in changes if is_handover(change.path)]
    after = {change.path: change.new for change in touched if change.status != "D"}
    before = {change.path: change.old for change in touched if change.status != "A"}
    if not after:
        return []
    if any(is_pack(change.path) for change in changes):
        before = {path: blob for path, blob in before.items() if path in after}  # the others moved into the archive
    new_versions = store.of(BlobSource(reader, after)).read_handovers(after)
    old_versions = {file.path: file for file in store.of(BlobSource(reader, before)).read_handovers(before)}
    deleted = [words_of(file) for path, file in old_versions.items() if path not in after]

    def is_update(file: Handover) -> bool:
        if file.path not in before:
            return not deleted or words_of(file) not in deleted
        old = old_versions.get(file.path)
        return (old is None or bool(words_of(file) - words_of(old))) and may_be_reworded(old or file)

    return list(filter(is_update, new_versions))
