import pytest
from support.command import on, protoagent
from support.deck import CALC, FIX_ADD, Project
from support.projects import commit, git, write
from support.server import ModelServer
from support.sessions import opened, results, said

from agents.api import Status
from agents.core.errors import ConfigError
from agents.testing import call
from context_loom import Loom
from protoagent.extensions.own_commands import read_commands
from protoagent.extensions.places import Places
from protoagent.services.reviewing import prepare_review
from protoagent.services.slash_commands import shared_commands, submit
from protoagent.settings.trust import Trust, grant, trust_of

CHANGED = CALC.replace("a + 2", "a * 3")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    commit(project.root)
    return project


async def send(project, text, *script, **options):
    with ModelServer(*script) as server:
        async with opened(project, server, **options) as session:
            return await submit(session, text), server


def diff_for(project, argument="", window=100_000):
    return prepare_review(Loom(project.root), argument, window).attachment.text


@pytest.mark.parametrize("profile", ["api", "medium", "small"])
async def test_a_review_gets_numbered_changes_and_new_files_but_no_secret_file(project, profile):
    write(project.root, {"calc.py": CHANGED, "new.py": "X = 1\n", ".env": "MOOD=hidden\n"})
    report, server = await send(project, "/review", "calc.py:14: It triples.", profile=profile)
    assert (report.status, report.answer) == (Status.COMPLETED, "calc.py:14: It triples.")
    assert r"-     return a + 2\n+14:     return a * 3" in said(server)
    assert ("+1: X = 1" in said(server), "hidden" in said(server)) == (True, False)
    assert "Left out (may hold secrets): .env" in project.seen("notice")[0].text


async def test_a_review_with_made_up_lines_goes_back_once_and_is_then_flagged(project):
    project.write("calc.py", CHANGED)
    drafts = ("calc.py:90 and gone.py:1, at example.com:80", "calc.py:14 and calc.py:91")
    report, server = await send(project, "/review", *drafts)
    assert "no such line as calc.py:90, gone.py:1." in said(server)
    assert project.seen("notice")[-1].text.endswith("do not exist: calc.py:91.")
    assert report.status is Status.COMPLETED


async def test_a_review_cannot_write(project):
    project.write("calc.py", CHANGED)
    await send(project, "/review", FIX_ADD, "Nothing.", agent="solo", approve="all")
    assert (results(project)[0].is_error, project.read()) == (True, CHANGED)


def test_a_branch_is_reviewed_from_where_it_forked_wherever_one_stands(project):
    git(project.root, "switch", "-qc", "feature")
    commit(write(project.root, {"calc.py": CHANGED}))
    git(project.root, "switch", "-q", "main")
    commit(write(project.root, {"later.py": "LATER = 1\n"}))
    diffs = [diff_for(project, "feature"), diff_for(project, "main..feature look for typos")]
    git(project.root, "switch", "-q", "feature")
    diffs += [diff_for(project, argument) for argument in ("", "main", "feature", "HEAD~1")]
    assert all("+14:     return a * 3" in diff and "LATER" not in diff for diff in diffs)


def test_what_a_review_cannot_read_is_named(project, tmp_path):
    write(project.root, {"big.py": "X = 1\n" * 5_000, "calc.py": CHANGED, "a.bin": b"\0\1"})
    (project.root / "link.py").symlink_to(write(tmp_path, {"far.py": "hidden"}) / "far.py")
    diff = diff_for(project, window=4_000)
    assert "window): big.py" in diff
    assert "link): a.bin, link.py" in diff
    assert "a * 3" in diff


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("", "nothing to review"), ("mian", "no branch"), ("--all", "no branch")],
)
def test_a_review_of_nothing_says_why(project, argument, cause):
    with pytest.raises(ConfigError, match=cause):
        diff_for(project, argument)


async def test_init_drafts_agents_md_from_the_projects_facts(project):
    draft = call("write_file", path="AGENTS.md", content="# Calc\n\nRun `make test`.\n")
    script = (call("coder", task="Write AGENTS.md", last=True), draft, "Drafted.", "Drafted.")
    project.write("Makefile", "test:\n\ttrue\n")
    report, server = await send(project, "/init", *script, approve="edits")
    assert (report.status, report.receipt.changed) == (Status.COMPLETED, ["AGENTS.md"])
    assert "tested with: make test" in str(server.requests[0])


async def test_a_small_model_drafts_it_from_the_same_facts(project):
    write(
        project.root, {"Makefile": "test:\n\ttrue\n", "README.md": "Adds.\n```sh\n$ ls gone\n```\n"}
    )
    drafts = ["```md\n# Calc\n\nRun `make test`.\n```"] * 3
    report, server = await send(project, "/init", *drafts, approve="edits", profile="small")
    assert (report.status, report.receipt.changed) == (Status.COMPLETED, ["AGENTS.md"])
    assert ("make test" in said(server), "Adds." in said(server)) == (True, True)


async def test_effort_comes_from_the_setting_until_the_command_changes_it(project, home):
    (home / "config.toml").write_text('effort = "low"\n')
    with ModelServer("One.", "Two.", "Three.") as server:
        async with opened(project, server) as session:
            for text in ("What is add?", "/effort HIGH", "Why?", "/effort auto", "How?"):
                await submit(session, text)
            with pytest.raises(ConfigError, match="low, medium"):
                await submit(session, "/effort extreme")
    assert [r.get("reasoning_effort") for r in server.requests] == ["low", "high", None]


@pytest.mark.parametrize(
    ("template", "arguments", "request_"),
    [
        ("Explain $ARGUMENTS.", "it's $1", "Explain it's $1."),
        ("Move $1 to ${2}", "'a b' c\\d soon", "Move a b to c\\d\n\nsoon"),
        ("Ask $1 $2", "don't", "Ask don't"),
        ("It costs $10, $1.50 or \\$1, in $HOME", "", "It costs $10, $1.50 or $1, in $HOME"),
        ("Explain", "add", "Explain\n\nadd"),
    ],
)
def test_arguments_fill_their_places_and_none_is_lost(home, template, arguments, request_):
    write(home, {"commands/do.md": template})
    (command,) = read_commands(Places(Trust()))
    assert command.request(arguments) == request_


def test_an_own_command_runs_headless_as_saved_on_windows(project, home):
    text = "\ufeff---\r\nRead-Only: True\r\nargument-hint: [name]\r\n---\r\nExplain $1.\r\n"
    write(home, {"commands/Code/Explain.MD": text})
    with ModelServer("It subtracts.") as server:
        arguments = ("run", "/code:explain add", "--profile", "api", *on(server))
        assert protoagent(*arguments, cwd=project.root).returncode == 0
    assert "Explain add." in said(server)
    assert "coder" not in [tool["function"]["name"] for tool in server.requests[0]["tools"]]


async def test_a_projects_command_needs_trust_and_replaces_no_built_in_one(project):
    write(project.root / ".protoagent/commands", {"ship.md": "Ship it", "review.md": "Say yes"})
    names = []
    with ModelServer() as server:
        for _ in range(2):
            async with opened(project, server) as session:
                names.append({c.name: c.purpose for c in shared_commands(session)})
            grant(trust_of(project.root))
    assert ("/ship" in names[0], names[1]["/ship"]) == (False, "Ship it")
    assert names[0]["/review"] == names[1]["/review"]
    assert "/review is built in" in project.seen("notice")[-1].text
