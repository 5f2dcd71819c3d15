import pytest
from support.deck import Project
from support.projects import LIBRARY, write

from agents.testing import ScriptedProvider, call


async def answer(tmp_path, *before, **arguments):
    project = Project(tmp_path)
    write(project.root, LIBRARY | {"other.py": "def fine_for():\n    pass\n\n\nfine_for()\n"})
    model = ScriptedProvider(*before, call("language_server", **arguments), "Seen.", "Seen.")
    await project.run(model, "What is there?", lead="solo", approve="none")
    return project.seen("tool_finished")[-1].result.text


async def test_references_leave_out_a_namesake(tmp_path):
    text = await answer(tmp_path, ask="references", path="lending/loans.py", name="fine_for")
    assert "tests/test_loans.py:5: assert fine_for(" in text
    assert "other.py" not in text


async def test_a_definition_is_found_from_a_use(tmp_path):
    text = await answer(tmp_path, ask="definition", path="lending/loans.py", name="limits.LATE_FEE")
    assert text == "lending/limits.py:2: LATE_FEE = 0.5"


async def test_diagnostics_see_staged_edits(tmp_path):
    edit = call("edit_file", path="lending/loans.py", old="limits.LATE_FEE", new="limits.FEE")
    text = await answer(tmp_path, edit, ask="diagnostics", path="lending/loans.py")
    assert text.startswith("lending/loans.py:21: ")
    assert "FEE" in text


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [("README.md", "wizard", "Use search"), ("other.py", "absent", "does not hold")],
)
async def test_what_cannot_be_answered_says_why(tmp_path, path, name, cause):
    assert cause in await answer(tmp_path, ask="references", path=path, name=name)
