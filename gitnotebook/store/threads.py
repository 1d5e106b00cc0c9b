"""Splitting the state into threads, so that an item can be known without reading every handover.

A mention can act only on items that share an id or a text with it. A thread is all the mentions that are linked in
that way, directly or through others, so its items come out the same whether or not any other thread is read.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitnotebook.model.handover import Entry, Handover, in_order
from gitnotebook.model.open_items import spelling
from gitnotebook.model.state import State
from gitnotebook.model.vocabulary import STATE_SECTIONS

# The items that two rivals replace are listed as if this were a section.
DISPUTED = "disputed"


class ListedItem(NamedTuple):
    """Where an item stands in a section. The last four are its `Turn`, without the handover's date."""

    id: str
    section: str
    handover: str
    is_open: bool
    line: int
    replaces: int


class Thread(NamedTuple):
    """Its `keys` are the ids and the digests of the texts. It holds no text, only the ids of the handovers to read."""

    keys: Sequence[str]
    handovers: Sequence[str]
    listed: Sequence[ListedItem]


def text_key(text: str) -> str:
    # Two texts with one digest only make two threads into one.
    return f"#{zlib.crc32(spelling(text).encode(errors='replace')):08x}"


def keys_of(handover: Handover, entry: Entry) -> list[str]:
    """List the ids and texts through which an entry can act on items. The first is its own id."""
    twins = (twin for item_id in entry.ids for twin in handover.twins_of(item_id))
    texts = (entry.text, *(old.text for old in entry.replaces if old.text))
    return [*entry.ids, *twins, *map(text_key, texts)]


def with_only(handover: Handover, entries: Iterable[Entry], derived_ids: frozenset[str]) -> Handover:
    """Cut a handover down to some of its entries. `derived_ids` are all of its own, as a set."""
    kept = tuple(sorted(entries, key=lambda entry: entry.line))
    still_derived = [item_id for entry in kept for item_id in entry.ids if item_id in derived_ids]
    return handover._replace(entries=kept, derived_ids=still_derived)


def _linked_keys(mentions: Iterable[list[str]]) -> dict[str, list[str]]:
    """Map each key to all the keys of its thread. The smaller of two lists always joins the larger."""
    linked: dict[str, list[str]] = {}
    for keys in mentions:
        for key in keys:
            smaller, larger = sorted((linked.setdefault(key, [key]), linked[keys[0]]), key=len)
            if smaller is not larger:
                larger += smaller
                linked.update(dict.fromkeys(smaller, larger))
    return linked


def threads_of(handovers: Sequence[Handover]) -> list[Thread]:
    mentions = [(file.id, keys_of(file, entry)) for file in in_order(handovers) for entry in file.item_entries]
    linked = _linked_keys(keys for _, keys in mentions)
    # A thread is known here by the first of its keys.
    mentioned_in: dict[str, dict[str, None]] = {}
    for handover_id, keys in mentions:
        mentioned_in.setdefault(linked[keys[0]][0], {})[handover_id] = None
    state = State(handovers)
    listed = [ListedItem(item.id, item.status, *item.listed_in[1:]) for item in state.items]
    listed += [ListedItem(old.id, DISPUTED, *old.first_turn[1:]) for old, _ in state.disagreements]
    listed_in: dict[str, list[ListedItem]] = {}
    for item in listed:
        if item.section in (*STATE_SECTIONS, DISPUTED):
            listed_in.setdefault(linked[item.id][0], []).append(item)
    return [Thread(sorted(linked[key]), list(ids), listed_in.get(key, [])) for key, ids in mentioned_in.items()]
