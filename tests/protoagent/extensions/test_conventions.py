import pytest
from support.deck import Project

from agents.deck.extensions import Extensions
from agents.testing import ScriptedProvider, call
from context_loom import SecretsRule
from protoagent.extensions.conventions import read_conventions

RULE = "Return dataclasses."
EDIT = call("edit_file", path="api/v1/views.py", old="= 1", new="= 2")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("api/v1/views.py", "LIMIT = 1\n")
    return project


def texts(root, warn=pytest.fail):
    return [file.text for file in read_conventions(root, SecretsRule(), warn).everywhere]


async def run(project, model, request="Raise the limit", **options):
    conventions = read_conventions(project.root, SecretsRule(), pytest.fail)
    return await project.run(
        model, request, extensions=Extensions(conventions=conventions), **options
    )


def times_told(request):
    return sum(RULE in m.text for m in request.messages if m.role == "user")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": "\ufeffA\r\nB\r\n".encode(), "CLAUDE.md": b"C"}, ["A\nB"]),
        ({"AGENTS.md": "Größe".encode("utf-16")}, ["Größe"]),
        ({"AGENTS.md": b"\n", "Claude.md": b"C"}, ["C"]),
        ({"README.md": b"R"}, []),
    ],
)
def test_conventions_come_from_agents_md_or_else_claude_md(project, files, expected):
    for name, data in files.items():
        (project.root / name).write_bytes(data)
    assert texts(project.root) == expected


@pytest.mark.parametrize("target", ["../outside.md", ".env"])
@pytest.mark.parametrize("start", [".", "api"])
def test_conventions_are_no_way_around_the_boundary(project, target, start):
    (project.root / ".git").mkdir()
    project.write(target, "canary")
    (project.root / "AGENTS.md").symlink_to(target)
    warnings = []
    assert texts((project.root / start), warnings.append) == []
    assert "AGENTS.md" in warnings[0]


def test_the_folders_above_count_from_the_repositorys_top_down(project):
    (project.root / ".git").mkdir()
    for folder in ("..", ".", "api", "api/v1"):
        project.write(f"{folder}/AGENTS.md", f"In {folder}")
    assert texts(project.root / "api/v1") == ["In .", "In api", "In api/v1"]


async def test_a_folders_rules_reach_coder_once_and_before_its_edit(project):
    project.write("api/AGENTS.md", RULE)
    project.write("web/AGENTS.md", "Use hooks.")
    task = call("coder", task="Raise it", files=["api/v1/views.py"])
    model = ScriptedProvider(task, EDIT, "Raised.", "Done.")
    await run(project, model)
    assert [times_told(request) for request in model.requests] == [0, 1, 1, 0]
    assert not any("hooks" in m.text for request in model.requests for m in request.messages)


async def test_rules_met_on_the_way_leave_what_was_sent_unchanged(project):
    project.write("api/AGENTS.md", RULE)
    model = ScriptedProvider(call("read_file", path="api/v1/views.py"), "It is 1.")
    await run(project, model, "Hello?", lead="solo", expect="answer")
    first, second = model.requests
    assert times_told(second) == 1
    assert (second.system, second.messages[: len(first.messages)]) == (first.system, first.messages)


async def test_the_user_and_the_model_learn_where_long_conventions_were_cut(project):
    project.write("AGENTS.md", "\n".join(f"Rule {n}: keep it short and plain." for n in range(900)))
    model = ScriptedProvider("Hi.", window=16_000)
    await run(project, model, "Hello?", expect="answer")
    kept = model.requests[0].system.count("keep it short")
    assert 50 < kept < 900
    assert f"AGENTS.md, from line {kept + 1}." in model.requests[0].system
    assert f"first {kept} of its 900 lines" in project.seen("notice")[0].text
