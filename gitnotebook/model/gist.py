"""Shorten a note's episode so that its fix survives. People write the story first and the remedy last."""

import re

from gitnotebook.text import clip, size

_LABEL_OF_A_FIX = (
    r"(?i)\W*(?:the )?(?:rule|fix|solution|workaround|lesson|takeaway|prevention|remedy|resolution|correct\w*|right"
    r"|do|instead|regola|soluzione)\b[^:.\n]{0,25}(?::|$)"
)
_ADVICE = r"(?i)\b(?:use|instead|always|never|must|should|fix(?:ed)?|prefer|avoid|do not|don't|solved)\b"
_LONGEST_READ = 20_000
_GAP = " … "


def _sentences(episode: str) -> list[tuple[str, int]]:
    """List the sentences, each with how much it says of what to do."""
    found: list[tuple[str, int]] = []
    follows_bare_label = False
    for passage in re.split(r"\n\s*\n|\n(?=\s*(?:[-*] |\*\*))", episode[:_LONGEST_READ]):
        text = " ".join(re.sub(r"(?m)^\s*```\w*$|^#+ |^\s*[-*] ", "", passage).split())
        text = re.sub(r"(?<![\w*/])\*\*(\w[^*]*)\*\*(?![\w*/])", r"\1", text)
        label = re.match(_LABEL_OF_A_FIX, text)
        for sentence in filter(None, re.split(r"(?<=[.!?]) ", text)):
            if label or follows_bare_label:
                found.append((sentence, 2))
            else:
                found.append((sentence, 1 if re.search(_ADVICE, sentence) else 0))
        follows_bare_label = label is not None and text.endswith((":", label[0]))
    return found


def gist(episode: str, room: int) -> str:
    """Return an episode on one line of at most so many bytes."""
    whole = " ".join(episode.split())
    if size(whole) <= room:
        return whole
    sentences = _sentences(episode)
    best_first = sorted(range(len(sentences)), key=lambda at: -sentences[at][1])
    kept: dict[int, str] = {}
    for at in best_first:
        text = sentences[at][0] if kept else clip(sentences[at][0], room - size(_GAP))
        if size(text) + size(_GAP) > room:
            break
        kept[at] = text
        room -= size(text) + size(_GAP)
    pieces = ((" " if at - 1 in kept or at == 0 else _GAP) + kept[at] for at in sorted(kept))
    return "".join(pieces).strip()
