"""What the user saves meanwhile is kept, and a folder's conventions reach the writer."""

import pytest
from support.deck import Project
from support.pipeline import fenced
from support.server import ModelServer
from support.sessions import opened, said

FEES = "def fee(n):\n    return n * 2\n\n\ndef other():\n    return 1\n"
TRIPLE = fenced("def fee(n):\n    return n * 3")


@pytest.mark.parametrize("saved", [FEES + "MINE = 1\n", FEES.replace("* 2", "* 2  # MINE")])
async def test_a_save_made_while_the_model_writes_is_kept(bench, saved):
    def reply(asked):
        bench.write({"fees.py": saved})
        mine = "  # MINE" * ("# MINE" in asked.messages[-1].text)
        return TRIPLE.replace("* 3", f"* 3{mine}")

    bench.write({"fees.py": FEES})
    finished = await bench.run("fee should triple n", always=reply)
    assert (finished.status, bench["fees.py"]) == ("completed", saved.replace("* 2", "* 3"))


async def test_a_file_that_the_user_creates_meanwhile_is_kept(bench):
    def reply(asked):
        bench.write({"fees.py": "MINE = 1\n"})
        return TRIPLE

    await bench.run("Create fees.py with a function fee that triples n", always=reply)
    assert "MINE = 1" in bench["fees.py"]


async def test_the_conventions_of_each_folder_on_the_way_reach_the_writer(tmp_path):
    project = Project(tmp_path)
    project.write("shop/AGENTS.md", "Use cents.")
    project.write("shop/pay/AGENTS.md", "Never round.")
    project.write("shop/pay/fees.py", FEES)
    with ModelServer(TRIPLE) as server:
        async with opened(project, server, profile="small", approve="edits") as session:
            await session.tasks.run("fee in shop/pay/fees.py should triple n")
    assert "Use cents." in said(server) and "Never round." in said(server)
