"""Define `Record`, the common form of anything that can be searched or recalled, and format it as a line or in full."""

import re
import shlex
from typing import NamedTuple

from gitnotebook.model.references import item_tag, note_label
from gitnotebook.places.remarks import origin_text, paths_suffix
from gitnotebook.text import clip, inert_line, sentence, size, utc

# These sizes are in bytes.
_LONGEST_LINE = 220
_SHORTEST_EXCERPT = 60
_LABELS = {"constraints": "Constraint", "decisions": "Decision"}


class Record(NamedTuple):
    """A note, item, problem, handover, passage of the manual, commit or episode of a past session.

    `reference` is what `show` takes. A record that carries no time has 0, and is dated by its `file`.
    """

    kind: str
    id: str
    reference: str
    title: str
    body: str
    time: int
    # This is a word such as retired, pending or replaced, or is empty.
    status: str = ""
    file: str = ""
    # These are the path patterns that it is about, and the ids of the handovers that mention it.
    paths: tuple[str, ...] = ()
    handovers: tuple[str, ...] = ()
    # A record from another branch, worktree or notebook has that place's name here.
    place: str = ""
    is_on_branch: bool = False
    # A note is also found by its cues, which say when it applies, and by the words of its triggers.
    cues: tuple[str, ...] = ()
    trigger_words: str = ""
    # A problem has here the id of the note that had warned of it.
    repeats: str = ""
    # An episode of a past session comes with its line already formatted.
    formatted_line: str = ""

    @property
    def text(self) -> str:
        """Return all the text by which the record can be found."""
        parts = [self.title, *self.cues, self.body, self.trigger_words]
        return "\n".join(part for part in parts if part)

    @property
    def is_out_of_date(self) -> bool:
        return self.status in ("retired", "replaced", "dropped")

    @property
    def _label(self) -> str:
        """Return the record's name and its place. They start its line, so that shortening never removes them."""
        if self.kind == "note":
            name = note_label(self.reference)
        elif self.kind == "problem":
            name = f"Dead end {self.reference}"
        else:
            name = f"{_LABELS.get(self.kind, 'Item')} {item_tag(self.reference)}"
        return f"{name} ({origin_text(self.place, self.is_on_branch)})" if self.place else name

    def line(self) -> str:
        """Return the record's line for a list: its label, its title and its paths."""
        if self.formatted_line:
            return self.formatted_line
        return inert_line(f"{self._label} {clip(self.title, _LONGEST_LINE)}{paths_suffix(self.paths)}")

    def in_full(self, room: int, remark: str = "") -> str:
        """Return the record on one line, with as much of its body as fits in `room` bytes."""
        label = f"Field note {self._label}" if self.kind == "note" else self._label
        if self.kind == "problem":
            label += f", met on {utc(self.time, '%Y-%m-%d')}"
        if remark:
            label += f" ({remark})"
        opening = f"{label}{paths_suffix(self.paths)}: {self.title}"
        # Other bodies have a field on each line, which needs a full stop before the lines are joined.
        body = self.body if self.kind == "note" else re.sub(r"(?<![.!?])\n", ".\n", self.body)
        return shortened(opening, body, self.reference, room)


def with_changes(text: str, changed: str) -> str:
    """Append to a rule's text the remark about commits that changed its files later, if there is one."""
    return f"{sentence(text)} {_one_line(changed)}" if changed else text


def _one_line(text: str) -> str:
    return inert_line(" ".join(text.split()))


def _belong_together(paragraph: str, following: str) -> bool:
    """Return True if a paragraph is a heading or ends in a colon, or if the following one is indented or empty."""
    introduces = paragraph.startswith("#") or paragraph.rstrip("*_ ").endswith(":")
    return introduces or not following or following[0].isspace()


def _excerpt(body: str, room: int) -> str:
    """Shorten a text to its start and its last paragraph, where people put the remedy.

    The last paragraph comes whole or not at all, and never without the line that introduces it.
    """
    *earlier, last = body.strip().split("\n\n")
    while earlier and _belong_together(earlier[-1], last):
        last = f"{earlier.pop()} {last}"
    ending = _one_line(last)
    room_for_start = room - size(ending) - 1
    if not earlier or room_for_start < _SHORTEST_EXCERPT:
        return clip(_one_line(body), room)
    return f"{clip(_one_line(' '.join(earlier)), room_for_start)} {ending}"


def shortened(opening: str, body: str, reference: str, room: int) -> str:
    """Join a record's opening and as much of its body as fits. If any is cut, the line says how to see it all."""
    opening = inert_line(sentence(opening))
    whole = f"{opening} {_one_line(body)}".rstrip()
    if size(whole) <= room:
        return whole
    more = f" (git quaderno show {shlex.quote(reference)})"
    room -= size(more)
    # The body is cut before the opening is, because the rule's last words may be an "unless".
    room_for_body = room - size(opening) - 1
    if room_for_body < _SHORTEST_EXCERPT:
        return clip(opening, room) + more
    return f"{opening} {_excerpt(body, room_for_body)}{more}"
