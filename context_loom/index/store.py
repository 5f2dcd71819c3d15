"""Write documents into the index, and read them back."""

import json
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from context_loom.index.document import Document
from context_loom.parsing import Import, Symbol
from context_loom.results import Definition

_SYMBOL = "s.name, s.qualified, s.kind, s.start, s.end, s.signature"


class File(NamedTuple):
    """`stamp` changes when the file does. `length` is in words, and 0 for a skipped file."""

    id: int
    path: str
    stamp: str
    length: int
    functions: int


@dataclass(frozen=True)
class Passage:
    """A stored chunk, with its words joined by spaces."""

    path: str
    start: int
    end: int
    words: str
    symbol: Symbol | None


class Store:
    """The tables of one index. Callers hold a transaction around each use."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._files: dict[str, File] = {}
        self._loaded: tuple[int, int] | None = None

    def files(self) -> dict[str, File]:
        """Every stored file by its path, read again only after some process has written."""
        state = self.db.execute("PRAGMA data_version").fetchone()[0], self.db.total_changes
        if state != self._loaded:
            rows = self.db.execute("SELECT * FROM files ORDER BY path")
            self._files, self._loaded = {row[1]: File(*row) for row in rows}, state
        return self._files

    def postings(self, term: str) -> list[tuple[int, int, bytes]]:
        """The file, count and chunks of each posting of a term."""
        query = "SELECT file, count, chunks FROM postings WHERE term = ?"
        return self.db.execute(query, (term,)).fetchall()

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

    def symbols(self, file: File) -> list[Symbol]:
        """A file's symbols, in source order."""
        query = f"SELECT {_SYMBOL} FROM symbols s WHERE file = ? ORDER BY place"
        return [Symbol(*row) for row in self.db.execute(query, (file.id,))]

    def definitions(self, name: str | None = None) -> list[Definition]:
        """The symbols of one name, or all of them, by path and line."""
        condition, values = ("", ()) if name is None else ("WHERE s.name = ?", (name,))
        rows = self.db.execute(
            f"""SELECT f.path, {_SYMBOL} FROM symbols s JOIN files f ON f.id = s.file
            {condition} ORDER BY f.path, s.place""",
            values,
        )
        return [Definition(path, Symbol(*symbol)) for path, *symbol in rows]

    def remove(self, file: File) -> None:
        """Forget a file."""
        self.db.execute(
            """DELETE FROM postings WHERE file = ?1 AND term IN (
                SELECT value FROM details, json_each(terms) WHERE details.file = ?1
            )""",
            (file.id,),
        )
        for table in ("details", "symbols", "chunks"):
            self.db.execute(f"DELETE FROM {table} WHERE file = ?", (file.id,))
        self.db.execute("DELETE FROM files WHERE id = ?", (file.id,))

    def add(self, documents: Iterable[tuple[str, str, Document]]) -> None:
        """Store each new path with its stamp and document."""
        # Postings arrive by file and are kept by term: sorting first writes each page once.
        self.db.execute("CREATE TEMP TABLE arrivals (term, count, chunks, file)")
        for path, stamp, document in documents:
            self._add(path, stamp, document)
        self.db.execute(
            "INSERT INTO postings SELECT term, file, count, chunks FROM arrivals ORDER BY 1, 2"
        )
        self.db.execute("DROP TABLE arrivals")

    def _add(self, path: str, stamp: str, document: Document) -> None:
        symbols = document.outline.symbols
        lengths = array("I", map(len, document.chunk_words))
        functions = sum(symbol.kind in ("function", "method") for symbol in symbols)
        file = self.db.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", (path, stamp, sum(lengths), functions)
        ).lastrowid
        imports = [(found.module, found.start, found.end) for found in document.outline.imports]
        terms = [posting[0] for posting in document.postings]
        self.db.execute(
            "INSERT INTO details VALUES (?, ?, ?, ?)",
            (file, lengths.tobytes(), json.dumps(imports), json.dumps(terms, ensure_ascii=False)),
        )
        self.db.executemany(
            "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (file, place, s.name, s.qualified, s.kind, s.start, s.end, s.signature)
                for place, s in enumerate(symbols)
            ),
        )
        chunks = zip(document.chunks, document.chunk_words, strict=True)
        self.db.executemany(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)",
            ((file, n, *chunk, " ".join(words)) for n, (chunk, words) in enumerate(chunks)),
        )
        self.db.executemany(f"INSERT INTO arrivals VALUES (?, ?, ?, {file})", document.postings)
