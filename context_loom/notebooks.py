"""A Jupyter notebook as text: each cell's source under a line that gives its number and kind."""

import json
import re
from typing import Any

CELL_HEADING = re.compile(r"^# %% cell(?: (\d{1,9}))? \[(code|markdown|raw)\][ \t]*$\n?", re.M)

Cell = dict[str, Any]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def cells_of(text: str) -> list[Cell] | None:
    """The cells of a notebook's JSON; None if it is not a notebook of format 4."""
    try:
        cells: list[Cell] = json.loads(text)["cells"]
        kinds = {cell["cell_type"] for cell in cells}
        for cell in cells:
            source_of(cell)
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return cells if isinstance(cells, list) and kinds <= {"code", "markdown", "raw"} else None


def source_of(cell: Cell) -> str:
    return "".join(cell["source"]).replace("\r\n", "\n")


def cell_text(path: str, text: str) -> str | None:
    """The file by cell. None unless it is a notebook whose cells the headings can keep apart."""
    cells = cells_of(text) if is_notebook(path) else None
    if cells is None or any(CELL_HEADING.search(source_of(cell)) for cell in cells):
        return None
    parts = (
        f"# %% cell {number} [{cell['cell_type']}]\n{source_of(cell)}\n"
        for number, cell in enumerate(cells, 1)
    )
    # JSON can spell half a surrogate pair, which nothing can store or send.
    return "".join(parts).encode("utf-8", "replace").decode()
