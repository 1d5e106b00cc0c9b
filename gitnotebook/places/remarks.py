"""Word the remarks that go beside a record: where it comes from, which files it is for, and what it replaces.

A place is another worktree or branch, or the private or personal notebook. "Our" items are this checkout's.
"""

from collections.abc import Sequence

from gitnotebook.local.notebooks import PERSONAL
from gitnotebook.model.references import item_tag
from gitnotebook.places.outside_records import OutsideItem
from gitnotebook.text import clip


def origin_text(place: str, is_on_branch: bool) -> str:
    """Say where a record comes from, such as "on fix-retries" or "private"."""
    if is_on_branch:
        return f"on {clip(place, 80)}"
    return "the user's personal notebook; the project's rules win" if place == PERSONAL else place


def paths_suffix(paths: Sequence[str]) -> str:
    """Say to which files a record is limited. Without that, a rule for one folder reads as a rule for all."""
    return f" (for {clip(', '.join(paths), 80)})" if paths else ""


def retired_remark(place: str) -> str:
    return f"retired on {clip(place, 80)}, so it may no longer hold"


def replacement_text(item: OutsideItem) -> str:
    """Say which of this branch's items an item would end or contradicts, or return an empty string."""
    if item.rivals:
        return f"It disagrees with our {_quoted_items(item.rivals)}, which replaces the same. Ask which stands."
    if item.replaces:
        return f"There it replaces our {_quoted_items(item.replaces)}."
    return ""


def _quoted_items(ids_and_texts: Sequence[Sequence[str]]) -> str:
    return " and ".join(f'{item_tag(item_id)} "{clip(text, 100)}"' for item_id, text in ids_and_texts)
