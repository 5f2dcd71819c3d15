import pytest
from support.deck import CALC, DELEGATE, python

from agents.core.messages import AssistantMessage
from agents.testing import (
    MemoryBlobs,
    MemoryCheckpoints,
    MemoryConversation,
    ScriptedProvider,
    call,
)

PLAN = "".join(f"step {n}\n" for n in range(40))
READ = call("read_file", path="plan.txt")
REWRITE = call("write_file", path="plan.txt", content="New\n")


@pytest.fixture(autouse=True)
def plan(project):
    project.write("plan.txt", PLAN)


@pytest.mark.parametrize(
    "looks",
    [
        [],
        [call("read_file", path="plan.txt", end=30)],
        [call("read_file", path="copy.txt")],
        [call("search", pattern="step 1", path="plan.txt")],
        [call("edit_file", path="plan.txt", old="step 39", new="last")],
    ],
)
async def test_text_that_was_not_seen_is_not_overwritten(project, solo, looks):
    project.write("copy.txt", PLAN)
    *_, result = await solo(*looks, REWRITE)
    assert "have not seen" in result.text
    assert "step 35" in project.read("plan.txt")


async def test_a_read_in_the_same_reply_has_not_been_seen_yet(project, solo):
    await solo(AssistantMessage(content=(*READ.content, *REWRITE.content)))
    assert project.read("plan.txt") == PLAN


@pytest.mark.parametrize(
    "looks",
    [
        [READ],
        [call("read_file", path="./plan.txt", end=9), call("read_file", file="plan.txt", offset=9)],
        [READ, call("edit_file", path="plan.txt", old="p 39", new="p\nmore")],
        [READ, call("write_file", path="plan.txt", content="one\n")],
        [READ, call("write_file", path="plan.txt", content="one\n", append=True)],
        [call("search", pattern="step", path="plan.txt")],
        [call("shell", command=python("print(open('plan.txt').read())"))],
    ],
)
async def test_text_that_was_seen_can_be_overwritten(project, solo, looks):
    results = await solo(*looks, REWRITE, approve="all")
    assert not any(result.is_error for result in results)
    assert project.read("plan.txt") == "New\n"


async def test_a_tagged_file_has_been_seen(project, solo):
    await solo(REWRITE, request="Rewrite @plan.txt")
    assert project.read("plan.txt") == "New\n"


@pytest.mark.parametrize(
    ("change", "path"),
    [
        (call("rename_symbol", path="calc.py", symbol="add", to="plus"), "calc.py"),
        (call("rewrite_symbol", path="calc.py", symbol="add", code="def add():\n  ..."), "calc.py"),
        (call("delete_symbol", path="calc.py", symbol="add"), "calc.py"),
        (call("move_file", path="calc.py", to="sums.py"), "sums.py"),
    ],
)
async def test_a_worker_knows_its_brief_and_its_own_changes(project, change, path):
    rewrite = call("write_file", path=path, content=CALC.replace("a + 2", "a * 2"))
    await project.run(ScriptedProvider(DELEGATE, change, rewrite, *["Done."] * 6))
    assert not any(event.result.is_error for event in project.seen("tool_finished"))
    assert "a * 2" in project.read(path)


@pytest.mark.parametrize(
    "saved",
    [
        PLAN + "mine\n",
        PLAN + "step 3\n",
        PLAN.replace("step 7\n", ""),
        PLAN.replace("step 39\n", ""),
        PLAN.replace("step 7", "mine"),
        PLAN.replace("step 7\nstep 8", "step 8\nstep 7"),
    ],
    ids=["added", "repeated", "removed", "removed at the end", "changed", "swapped"],
)
async def test_a_save_made_while_the_model_thinks_is_kept(project, solo, saved):
    def think(request):
        project.write("plan.txt", saved)
        return call("write_file", path="plan.txt", content=f"Title\n{PLAN}")

    again = call("write_file", path="plan.txt", content=f"Title\n{saved}")
    _, refused, *_ = await solo(READ, think, READ, again)
    assert refused.is_error
    assert project.read("plan.txt") == f"Title\n{saved}"


async def test_a_definition_that_changed_since_the_brief_is_not_rewritten(project):
    def think(request):
        project.write("calc.py", CALC.replace("a - b", "a - b  # mine"))
        return call("rewrite_symbol", path="calc.py", symbol="add", code="def add(): ...")

    await project.run(ScriptedProvider(DELEGATE, think, *["Done."] * 8))
    assert "# mine" in project.read()


@pytest.mark.parametrize("row", ["x\n", "{}\n"])
@pytest.mark.parametrize("notice", ["", "[Read on with start=2001.]\n"])
async def test_the_unread_tail_of_a_file_is_kept(project, solo, row, notice):
    rows = "".join(map(row.format, range(2_100)))
    project.write("plan.txt", rows)
    shown = "".join(rows.splitlines(keepends=True)[:2_000])
    await solo(READ, call("write_file", path="plan.txt", content=shown + notice))
    assert project.read("plan.txt") == rows


async def test_the_middle_that_a_long_result_left_out_has_not_been_seen(project, solo):
    project.write("plan.txt", "".join(f"{n} {'word ' * 20}\n" for n in range(900)))
    _, result = await solo(READ, REWRITE, blobs=MemoryBlobs())
    assert "have not seen" in result.text


async def test_what_was_seen_in_an_earlier_turn_counts(project, solo):
    conversation = MemoryConversation()
    edit = call("edit_file", path="plan.txt", old="p 39", new="p")
    await solo(READ, edit, conversation=conversation)
    await solo(REWRITE, conversation=conversation)
    assert project.read("plan.txt") == "New\n"


async def test_what_was_seen_survives_a_resume(project, solo):
    saved = MemoryCheckpoints()
    await solo(READ, checkpoints=saved)
    state = next(s for s in saved.states if s.tool_calls == 1)
    await solo(REWRITE, state=state)
    assert project.read("plan.txt") == "New\n"


@pytest.mark.parametrize("blank", ["", " \n"])
async def test_a_blank_write_wipes_nothing_but_may_create_a_file(project, solo, blank):
    writes = (call("write_file", path=path, content=blank) for path in ("plan.txt", "new.txt"))
    _, refused, _ = await solo(READ, *writes)
    assert "delete_file" in refused.text
    assert (project.read("plan.txt"), project.read("new.txt")) == (PLAN, blank)
