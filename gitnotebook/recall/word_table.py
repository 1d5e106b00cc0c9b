"""Define `WordTable`, a full-text index of records in SQLite FTS5.

Each kind of record has its own table, so that a note's length is judged among notes. Records are added and removed by
source: a name for one version of what they came from, such as a handover or a commit.
"""

import json
import math
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from gitnotebook.recall.record import Record
from gitnotebook.recall.terms import terms_of

# In `records`, `name` is the record's id, `summary` has the rest of its `Summary`, and `fields` the whole `Record`, all
# as JSON. A record has the same row number there and in `terms`.
_SCHEMA = """
CREATE TABLE stamp (value TEXT);
INSERT INTO stamp VALUES ('');
CREATE TABLE sources (name TEXT PRIMARY KEY);
CREATE TABLE records (id INTEGER PRIMARY KEY, source TEXT, time INTEGER, name TEXT, summary TEXT, fields TEXT);
CREATE INDEX by_source ON records (source);
CREATE VIRTUAL TABLE terms USING fts5 (words, tokenize = "ascii tokenchars '_+#'");
"""

_SHORTEST_ID_PREFIX = 7

# A function of this type is given some sources, and yields their records as (source, record) pairs.
ReadSources = Callable[[list[str]], Iterable[tuple[str, Record]]]


class Summary(NamedTuple):
    """The few fields of a record that a list needs, with its row number in the table."""

    row: int
    time: int
    id: str
    kind: str
    line: str
    has_cues: bool
    repeats: str


class WordTable:
    """A full-text index that is always in memory.

    Its cache file is read and written whole, so no reader waits for a lock or sees half a change.
    """

    def __init__(self, saved: bytes | None = None) -> None:
        # In a server, the garbage collector may close the table from any thread.
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._length: int | None = None
        if saved:
            self._database.deserialize(saved)
        else:
            self._database.executescript(_SCHEMA)

    @classmethod
    def from_records(cls, records: Iterable[Record]) -> "WordTable":
        """Return a new table of these records, for use without a cache file."""
        table = cls()
        table.refill(stamp="", sources=[""], read=lambda _: (("", record) for record in records))
        return table

    def __del__(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        if self._length is None:
            self._length = int(self._database.execute("SELECT count(*) FROM records").fetchone()[0])
        return self._length

    def serialize(self) -> bytes:
        return self._database.serialize()

    @property
    def stamp(self) -> str:
        """Return the version of the data that the table was filled from, or an empty string if it is incomplete."""
        return str(self._database.execute("SELECT value FROM stamp").fetchone()[0])

    def refill(self, stamp: str, sources: Collection[str], read: ReadSources, most_to_index: int | None = None) -> None:
        """Update the table to hold exactly these sources. Only new ones are read, as a name changes with its content.

        If more than `most_to_index` are new, only that many are read, and the stamp stays empty until the rest are.
        """
        self._length = None
        with self._database as database:
            present = {source for (source,) in database.execute("SELECT name FROM sources")}
            for source in present.difference(sources):
                database.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM records WHERE source = ?)", [source])
                database.execute("DELETE FROM records WHERE source = ?", [source])
                database.execute("DELETE FROM sources WHERE name = ?", [source])
            new = [source for source in sources if source not in present]
            to_read = new[:most_to_index]
            database.executemany("INSERT INTO sources VALUES (?)", ([source] for source in to_read))
            for source, record in read(to_read):
                summary = json.dumps([record.kind, record.line(), bool(record.cues), record.repeats])
                row = source, record.time, json.dumps(record.id), summary, json.dumps(record)
                row_number = database.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
                database.execute("INSERT INTO terms (rowid, words) VALUES (?, ?)", [row_number, terms_of(record.text)])
            database.execute("UPDATE stamp SET value = ?", [stamp if to_read == new else ""])

    def strengths(self, term: str) -> dict[int, float]:
        """Score each row that has the term, by BM25 without the term's rarity.

        One use in a record of usual length scores about 1.
        """
        query = "SELECT rowid, -bm25(terms) FROM terms WHERE terms MATCH ?"
        rows = self._database.execute(query, [f'"{term}"']).fetchall()
        # FTS5's rarity is divided out, because it is nil for a word in half the rows, as any is in a small notebook.
        rarity = math.log((len(self) - len(rows) + 0.5) / (len(rows) + 0.5)) if rows else 1
        # Where the rarity is not positive, FTS5 has used 1e-6 in its place.
        return {row: score / (rarity if rarity > 0 else 1e-6) for row, score in rows}

    def containing(self, text: str) -> list[int]:
        """Return the rows whose title or body contains the text, for a query with no word to look up."""
        # The title and the body are fields 3 and 4 of a `Record`. They are JSON, so the text is escaped likewise.
        query = "SELECT id FROM records WHERE instr(lower(json_extract(fields, '$[3]', '$[4]')), lower(?))"
        return [row for (row,) in self._database.execute(query, [json.dumps(text)[1:-1]])]

    def rows_with_id(self, text: str) -> list[int]:
        """Return the rows whose id is the text. A long id also matches by its start, and a handover's by its end."""
        query = "SELECT id FROM records WHERE name GLOB ?"
        patterns = [text, f"*-{text}"]
        if len(text) >= _SHORTEST_ID_PREFIX:
            patterns.append(f"{text}*")
        rows = []
        for pattern in patterns:
            rows += [row for (row,) in self._database.execute(query, [f'"{pattern}"'])]
        return rows

    def newest(self, limit: int) -> list[int]:
        query = "SELECT id FROM records ORDER BY time DESC, name LIMIT ?"
        return [row for (row,) in self._database.execute(query, [limit])]

    def times_and_ids(self, rows: Iterable[int]) -> Iterator[tuple[int, int, str]]:
        """Yield each row with its time and id, which callers use to break ties in a stable way."""
        query = "SELECT id, time, name FROM records WHERE id IN (SELECT value FROM json_each(?))"
        return self._database.execute(query, [json.dumps(list(rows))])

    def summaries(self) -> list[Summary]:
        """Return every record's summary. They are parsed as one JSON array, which is far quicker than row by row."""
        query = "SELECT group_concat(printf('[%d,%d,%s,%s]', id, time, name, summary)) FROM records"
        rows = json.loads(f"[{self._database.execute(query).fetchone()[0] or ''}]")
        return [Summary(row, time, record_id, *summary) for row, time, record_id, summary in rows]

    def record(self, row: int) -> Record:
        fields = self._database.execute("SELECT fields FROM records WHERE id = ?", [row]).fetchone()[0]
        return Record._make(tuple(field) if isinstance(field, list) else field for field in json.loads(fields))
