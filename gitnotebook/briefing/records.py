"""Put one record on one line, as the briefing and the agent hooks give it."""

import shlex

from gitnotebook.briefing.fitting import labelled
from gitnotebook.model.gist import gist
from gitnotebook.text import clip, sentence, size

_SHORTEST_GIST = 60


def record_line(opening: str, body: str, reference: str, room: int) -> str:
    """Join a record's opening and as much of its body as fits. If any is cut, the line says how to see it all."""
    opening, whole = labelled(sentence(opening)), labelled(" ".join(body.split()))
    if size(f"{opening} {whole}".rstrip()) <= room:
        return f"{opening} {whole}".rstrip()
    more = f" (git quaderno show {shlex.quote(reference)})"
    room -= size(more)
    # A long rule must leave room for its fix.
    opening = clip(opening, max(room // 2, room - size(whole) - 1))
    left = room - size(opening) - 1
    shortened = labelled(gist(body, left)) if body and left >= _SHORTEST_GIST else ""
    return clip(f"{opening} {shortened}".rstrip(), room) + more
