"""The arguments of the tools that stage changes."""

from typing import Literal

from agents.core.arguments import FamiliarArguments, Unlisted
from agents.tools.spellings import FILE


class EditFile(FamiliarArguments):
    """Replace old, which must occur once, with new. Empty old appends."""

    path: str
    old: str
    new: str
    replace_all: Unlisted[bool] = False

    other_spellings = {
        "path": f"{FILE} notebook_path",
        "old": "old_string old_str old_text search find",
        "new": "new_string new_str new_text replace replacement",
        "replace_all": "all global allow_multiple",
    }
    implied_values = {"expected_replacements": 1, "regex": False, "use_regex": False}


class WriteFile(FamiliarArguments):
    """Create a file, or replace all its text."""

    path: str
    content: str
    append: Unlisted[bool] = False
    mode: Unlisted[Literal["w", "write", "overwrite", "rewrite", "a", "append"]] = "w"

    other_spellings = {"path": FILE, "content": "contents text file_text file_content"}
    implied_values = {"overwrite": True, "encoding": "utf-8", "create_dirs": True}

    @property
    def appends(self) -> bool:
        return self.append or self.mode in ("a", "append")


class MoveFile(FamiliarArguments):
    """Move or rename a file."""

    path: str
    to: str

    other_spellings = {
        "path": f"{FILE} from source src source_path old_path",
        "to": "destination dest dst destination_path new_path",
    }
    implied_values = {"overwrite": False}


class DeleteFile(FamiliarArguments):
    """Delete a file."""

    path: str

    other_spellings = {"path": FILE}
    implied_values = {"recursive": False}


class RewriteSymbol(FamiliarArguments):
    """Replace a whole definition (name or Class.name), decorators included."""

    path: str
    symbol: str
    code: str

    other_spellings = {"path": FILE, "symbol": "name symbol_name", "code": "new_code content"}


class RenameSymbol(FamiliarArguments):
    """Rename a definition and its uses in all files."""

    path: str
    symbol: str
    to: str

    other_spellings = {"path": FILE, "symbol": "name symbol_name old_name", "to": "new_name"}


class DeleteSymbol(FamiliarArguments):
    """Delete an unused definition and its imports."""

    path: str
    symbol: str

    other_spellings = {"path": FILE, "symbol": "name symbol_name"}
