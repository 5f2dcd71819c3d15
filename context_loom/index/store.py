"""Write documents into the index, and read them back."""

import json
import sqlite3
import zlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from context_loom.index.document import Document, module_path
from context_loom.listing import Folder
from context_loom.parsing import Import, Symbol
from context_loom.results import Definition
from context_loom.roles import role_of

_SYMBOL = "s.name, s.qualified, s.kind, s.start, s.end, s.signature"
_fields = attrgetter("name", "qualified", "kind", "start", "end", "signature")
_NO_MARK = "\U00010000"


class File(NamedTuple):
    """`stamp` changes when the file does. `length` is in words, and 0 for a skipped file."""

    id: int
    path: str
    stamp: int
    length: int
    role: str
    """The value of a `FileRole`."""
    module: str


class Passage:
    """A stored chunk. A query reads each one only once, so they are compared by identity."""

    def __init__(self, path: str, start: int, end: int, words: str, symbol: Symbol | None) -> None:
        self.path = path
        self.start, self.end = start, end
        self.words = words.split()
        self.symbol = symbol


class Store:
    """The tables of one index. Callers hold a transaction around each use."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._files: dict[str, File] = {}
        self._loaded = -1, -1
        self._written: set[str] = set()

    def files(self) -> dict[str, File]:
        """Every stored file by its path, read again only after some process has written."""
        state = self.db.execute("PRAGMA data_version").fetchone()[0], self.db.total_changes
        if state != self._loaded:
            edited = self._edited_files() if state[0] == self._loaded[0] else None
            self._files = self._read_files() if edited is None else self._files | edited
            self._loaded, self._written = state, set()
        return self._files

    def _edited_files(self) -> dict[str, File] | None:
        """The rows that this process has written; None if it has also added or dropped a path."""
        if not self._files.keys() >= self._written:
            return None
        among = "WHERE path IN (SELECT value FROM json_each(?))"
        edited = self._read_files(among, json.dumps(list(self._written), ensure_ascii=False))
        return edited if len(edited) == len(self._written) else None

    def _read_files(self, condition: str = "", *values: str) -> dict[str, File]:
        rows = self.db.execute(f"SELECT * FROM files {condition} ORDER BY path", values)
        return {file.path: file for file in map(File._make, rows)}

    def folders(self) -> dict[str, Folder]:
        """What an earlier listing found in each folder."""
        row = self.db.execute("SELECT folders FROM listing").fetchone()
        folders = json.loads(zlib.decompress(row[0])) if row else {}
        return {prefix: Folder._make(fields) for prefix, fields in folders.items()}

    def keep_folders(self, folders: Mapping[str, Folder]) -> None:
        """Store a listing for the next process. zlib's checksum will show any damage to it."""
        packed = zlib.compress(json.dumps(folders).encode(), 1)
        self.db.execute("REPLACE INTO listing VALUES (1, ?)", (packed,))

    def postings(self, term: str) -> dict[int, str]:
        """The files that have a term, each with a mark for every occurrence."""
        # One row, since fetching a row costs more than all else that is done with a posting.
        query = "SELECT json_group_array(file), group_concat(marks, ?) FROM postings WHERE term = ?"
        files, marks = self.db.execute(query, (_NO_MARK, term)).fetchone()
        return dict(zip(json.loads(files), marks.split(_NO_MARK), strict=True)) if marks else {}

    def files_with(self, term: str) -> int:
        """The number of files that have a term."""
        query = "SELECT count(*) FROM postings WHERE term = ?"
        return int(self.db.execute(query, (term,)).fetchone()[0])

    def occurrences(self, terms: Sequence[str], files: Iterable[int]) -> dict[int, int]:
        """How often any of the terms is in each of the files that have one."""
        query = """SELECT file, sum(length(marks)) FROM postings
            WHERE term IN (SELECT value FROM json_each(?))
            AND file IN (SELECT value FROM json_each(?)) GROUP BY file"""
        return dict(self.db.execute(query, (json.dumps(terms), json.dumps(list(files)))))

    def chunk_lengths(self, file: File) -> Sequence[int]:
        """The number of words in each of a file's chunks."""
        query = "SELECT lengths FROM details WHERE file = ?"
        return array("I", self.db.execute(query, (file.id,)).fetchone()[0])

    def imports(self, file: File) -> list[Import]:
        """A file's imports, in source order."""
        row = self.db.execute("SELECT imports FROM details WHERE file = ?", (file.id,)).fetchone()
        return [Import(*fields) for fields in json.loads(row[0])]

    def passage(self, file: File, number: int) -> Passage:
        """One chunk of a file."""
        start, end, words, *symbol = self.db.execute(
            f"""SELECT c.start, c.end, c.words, {_SYMBOL} FROM chunks c
            LEFT JOIN symbols s ON s.file = c.file AND s.place = c.owner
            WHERE c.file = ? AND c.number = ?""",
            (file.id, number),
        ).fetchone()
        return Passage(file.path, start, end, words, Symbol(*symbol) if symbol[2] else None)

    def symbols(self, file: File, limit: int) -> list[Symbol]:
        """A file's first symbols, in source order."""
        query = f"SELECT {_SYMBOL} FROM symbols s WHERE file = ? ORDER BY place LIMIT ?"
        return [Symbol(*row) for row in self.db.execute(query, (file.id, limit))]

    def definitions(self, name: str | None = None) -> list[Definition]:
        """The symbols of one name, or all of them, by path and line."""
        condition, values = ("", ()) if name is None else ("WHERE s.name = ?", (name,))
        rows = self.db.execute(
            f"""SELECT f.path, {_SYMBOL} FROM symbols s JOIN files f ON f.id = s.file
            {condition} ORDER BY f.path, s.place""",
            values,
        )
        # There can be hundreds of thousands of rows, whose strings are often in memory already.
        return [
            Definition(
                intern(path),
                Symbol(intern(name), intern(full), intern(kind), start, end, intern(line)),
            )
            for path, name, full, kind, start, end, line in rows
        ]

    def remove(self, file: File) -> None:
        """Forget a file."""
        self._written.add(file.path)
        self.db.execute(
            """DELETE FROM postings WHERE file = :id AND term IN (
                SELECT value FROM details, json_each(terms) WHERE details.file = :id
            )""",
            {"id": file.id},
        )
        for table in ("details", "symbols", "chunks"):
            self.db.execute(f"DELETE FROM {table} WHERE file = ?", (file.id,))
        self.db.execute("DELETE FROM files WHERE id = ?", (file.id,))

    def add(self, documents: Iterable[tuple[str, int, Document]]) -> None:
        """Store each new path with its stamp and document."""
        # Postings arrive by file and are kept by term: sorting first writes each page once.
        self.db.execute("CREATE TEMP TABLE arrivals (term, file, marks)")
        for path, stamp, document in documents:
            self._add(path, stamp, document)
        self.db.execute(
            """INSERT INTO postings SELECT * FROM arrivals WHERE true ORDER BY 1, 2
            ON CONFLICT (term, file) DO UPDATE SET marks = marks || excluded.marks"""
        )
        self.db.execute("DROP TABLE arrivals")

    def _add(self, path: str, stamp: int, document: Document) -> None:
        self._written.add(path)
        row = path, stamp, document.length, role_of(path).value, module_path(path)
        file = self.db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        self.db.execute(
            "INSERT INTO details VALUES (?, ?, ?, ?)",
            (file, document.chunk_lengths, document.imports, document.terms),
        )
        self.db.executemany(
            "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((file, place, *_fields(symbol)) for place, symbol in enumerate(document.symbols)),
        )
        self.db.executemany(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)",
            ((file, number, *chunk) for number, chunk in enumerate(document.chunks, 1)),
        )
        self.db.executemany(
            "INSERT INTO arrivals SELECT key, ?, value FROM json_each(?)",
            ((file, part) for part in document.postings),
        )
