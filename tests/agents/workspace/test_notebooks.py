import json

import pytest
from support.workspace import lay_out

from agents.core.errors import ToolError
from context_loom import Loom

RESULT = {"output_type": "stream", "name": "stdout", "text": ["unit = 1\n"]}
CODE = {"cell_type": "code", "execution_count": 1, "id": "a", "metadata": {}, "outputs": [RESULT]}
NOTEBOOK = {
    "cells": [
        CODE | {"source": ["import os\n", "unit = 1"]},
        {"cell_type": "markdown", "id": "b", "metadata": {}, "source": "# Größe"},
    ],
    "metadata": {"kernelspec": {"name": "python3"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
TEXT = "# %% cell 1 [code]\nimport os\nunit = 1\n# %% cell 2 [markdown]\n# Größe\n"


@pytest.fixture
def workspace(tmp_path):
    return lay_out(tmp_path, {"n.ipynb": json.dumps(NOTEBOOK, indent=1)})


def cells(workspace, path="n.ipynb"):
    return json.loads(workspace.staged[path].after)["cells"]


def test_a_notebook_is_read_and_packed_by_cell(workspace):
    assert workspace.read("n.ipynb") == TEXT
    loom = Loom(workspace.root)
    assert "3|unit = 1\n" in loom.pack("@n.ipynb", 1_000).text
    loom.close()


@pytest.mark.parametrize("indent", [None, 1, 2, "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_changes_only_its_cells_source(tmp_path, indent, ending):
    before = json.dumps(NOTEBOOK, indent=indent).replace("\n", ending)
    workspace = lay_out(tmp_path, {"n.ipynb": before})
    workspace.edit("n.ipynb", "unit = 1\n", 'unit = "kg"')
    expected = before.replace('"unit = 1"', r'"unit = \"kg\""')
    assert workspace.staged["n.ipynb"].after == expected.encode()


def test_cells_can_be_added_removed_and_turned_into_another_kind(workspace):
    workspace.edit("n.ipynb", "# %% cell 1", "# %% cell [code]\nx = 1\n# %% cell 1")
    new, *others = cells(workspace)
    assert (new["source"], new["outputs"], others) == (["x = 1"], [], NOTEBOOK["cells"])
    assert new["id"]
    workspace.write("n.ipynb", "# %% cell 2 [markdown]\nWords\n")
    assert cells(workspace) == [
        {"cell_type": "markdown", "id": "a", "metadata": {}, "source": ["Words"]}
    ]


def test_a_notebook_can_be_created_by_cell(workspace):
    workspace.write("new.ipynb", TEXT)
    assert workspace.read("new.ipynb") == TEXT
    assert len({cell["id"] for cell in cells(workspace, "new.ipynb")}) == 2


def test_the_json_around_the_cells_can_be_edited_but_not_broken(workspace):
    with pytest.raises(ToolError, match="must be JSON"):
        workspace.edit("n.ipynb", "python3", 'a"b')
    workspace.edit("n.ipynb", "python3", "julia")
    assert b'"julia"' in workspace.staged["n.ipynb"].after


@pytest.mark.parametrize("content", ["unit = 2\n", json.dumps(NOTEBOOK | {"cells": []})])
def test_a_whole_write_cannot_lose_the_outputs(workspace, content):
    with pytest.raises(ToolError, match="by cell"):
        workspace.write("n.ipynb", content)


def test_a_notebook_of_an_older_format_stays_json(tmp_path):
    workspace = lay_out(tmp_path, {"n.ipynb": '{"worksheets": [{"cells": [{"input": "a = 1"}]}]}'})
    with pytest.raises(ToolError, match="must be JSON"):
        workspace.edit("n.ipynb", "1", '"kg"')
    workspace.edit("n.ipynb", "1", "2")
    assert "a = 2" in workspace.read("n.ipynb")
