import random

import pytest
from support.canaries import PLACEHOLDER, noise, private_key, token
from support.deck import Project
from support.pipeline import Bench, fenced
from support.sandbox import needs_sandbox

from agents.api import Agent, Arguments, Tool, run_agent
from agents.core.compaction import compact_conversation
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.outcome import Status, Verdict
from agents.masking import Masker
from agents.testing import MemoryConversation, ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check

TOKEN = token(random.Random(3))
MAILER = f'KEY = "{TOKEN}"\nRETRIES = 1\n'
READ = call("read_file", path="mailer.py")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("mailer.py", MAILER)
    return project


def using(make):
    """A reply that is made from the last placeholder in the request."""
    return lambda request: make(PLACEHOLDER.findall(repr(request))[-1])


def writing(path, template):
    return using(lambda key: call("write_file", path=path, content=template(key)))


async def solo(project, *script, request="Change the retries", **options):
    model = ScriptedProvider(*script, *["Done."] * 4)
    report = await project.run(model, request, lead="solo", **options)
    assert TOKEN not in repr(model.requests)
    return report, model


@pytest.mark.parametrize("spelling", [str, str.lower, lambda key: key.replace("_", "\\_")])
async def test_a_rewrite_that_holds_the_placeholder_keeps_the_real_bytes(project, spelling):
    rewrite = writing("mailer.py", lambda key: f'KEY = "{spelling(key)}"\nRETRIES = 3\n')
    report, _ = await solo(project, READ, rewrite)
    assert report.status is Status.COMPLETED
    assert project.read("mailer.py") == MAILER.replace("= 1", "= 3")


async def test_a_plain_word_password_never_reaches_the_model_and_its_file_can_be_rewritten(project):
    project.write("mailer.py", 'DB_PASSWORD = "sunshine"\nRETRIES = 1\n')
    rewrite = writing("mailer.py", lambda key: f'DB_PASSWORD = "{key}"\nRETRIES = 3\n')
    report, model = await solo(project, READ, rewrite)
    assert (report.status, "sunshine" in repr(model.requests)) == (Status.COMPLETED, False)
    assert project.read("mailer.py") == 'DB_PASSWORD = "sunshine"\nRETRIES = 3\n'


async def test_an_edit_finds_its_place_by_the_placeholder(project):
    edit = using(lambda k: call("edit_file", path="mailer.py", old=f'"{k}"', new=f'"{k}"  # live'))
    await solo(project, READ, edit)
    assert f'"{TOKEN}"  # live' in project.read("mailer.py")


@pytest.mark.parametrize(
    "mangle", [lambda k: k[:-1], lambda k: k[:13], lambda k: k[7:], lambda k: k[:-2] + "zz"]
)
async def test_a_mangled_placeholder_never_reaches_the_disk(project, mangle):
    _, model = await solo(project, READ, writing("mailer.py", lambda k: f'KEY = "{mangle(k)}"\n'))
    assert project.read("mailer.py") == MAILER
    assert "Copy each placeholder exactly" in repr(model.requests[2])


async def test_only_a_person_can_let_a_secret_into_another_file(project):
    copy = writing("notes.txt", "{}\n".format)
    await solo(project, READ, copy, approve="all")
    assert not (project.root / "notes.txt").exists()
    approver = ScriptedApprover(True)
    await solo(project, READ, copy, approve="all", approver=approver)
    assert "secrets into notes.txt" in approver.actions[0].caution
    assert project.read("notes.txt") == f"{TOKEN}\n"


async def test_a_key_that_the_user_typed_goes_where_they_asked(project):
    request = f"Put {TOKEN} in notes.txt"
    await solo(project, writing("notes.txt", "{}\n".format), request=request)
    assert project.read("notes.txt") == f"{TOKEN}\n"


async def test_a_password_that_the_model_made_up_needs_no_person(project):
    await solo(project, call("write_file", path="seed.py", content='password = "Winter2031!"\n'))
    assert "Winter2031!" in project.read("seed.py")


async def test_only_a_person_can_let_a_secret_into_a_command(project):
    command = using(lambda key: call("shell", command=f"echo {key} > out.txt"))
    await solo(project, READ, command, approve="all")
    assert not (project.root / "out.txt").exists()
    approver = ScriptedApprover(True)
    await solo(project, READ, command, approve="all", approver=approver)
    assert TOKEN in approver.actions[0].artifact.content
    assert project.read("out.txt") == f"{TOKEN}\n"


@pytest.mark.parametrize("lead", ["solo", "coder"])
async def test_the_sandbox_never_gets_the_secret_behind_a_placeholder(project, lead):
    command = using(lambda key: call("shell", command=f"echo {key} | tr A-Za-z a-zA-Z"))
    await project.run(ScriptedProvider(READ, command, *["Done."] * 4), "What is it?", lead=lead)
    assert TOKEN.swapcase() not in repr(project.events)
    assert project.seen("tool_finished")[-1].result.tool_name == "shell"


async def test_a_variables_secret_is_never_staged_where_a_rehearsal_could_read_it(
    project, monkeypatch
):
    monkeypatch.setenv("PAY_TOKEN", noise(random.Random(4)))
    script = call("shell", command="echo $PAY_TOKEN"), writing("leak.py", 'X = "{}"\n'.format)
    _, model = await solo(project, *script, approve="all", approver=ScriptedApprover(True))
    assert "kept out of the project's files" in repr(model.requests[2])
    assert not (project.root / "leak.py").exists()


async def test_a_programs_own_tool_gets_the_placeholder():
    class Fetch(Arguments):
        url: str

    class Anything:
        def judge(self, state, answer):
            return Verdict(Status.COMPLETED)

    async def fetch(arguments, run):
        urls.append(arguments.url)
        return f"Use {TOKEN}"

    urls = []
    model = ScriptedProvider(call("fetch", url="a"), using(lambda k: call("fetch", url=k)), "Done.")
    await run_agent("Go", Agent("a", "Hi.", model, [Tool("fetch", Fetch, fetch)]), Anything())
    assert PLACEHOLDER.fullmatch(urls[1])
    assert TOKEN not in repr(model.requests)


async def test_a_summary_is_asked_for_and_kept_without_the_secret():
    conversation, model = MemoryConversation(), ScriptedProvider(using("The key is {}".format))
    conversation.append([UserMessage.of(f"Use {TOKEN}"), AssistantMessage.of("Yes.")])
    entry = await compact_conversation(Agent("a", "Hi.", model), conversation)
    assert PLACEHOLDER.search(entry.summary)
    assert TOKEN not in repr(model.requests)


async def test_a_small_models_plain_code_keeps_the_real_bytes(tmp_path):
    bench, source = Bench(tmp_path), 'def send(to):\n    return post(to, "{}", {})\n'
    bench.write({"mailer.py": "from web import post\n\n\n" + source.format(TOKEN, 1)})
    reply = using(lambda key: fenced(source.format(key, 3)))
    finished = await bench.run("Change send in mailer.py to pass 3 in place of 1", always=reply)
    assert finished.status is Status.COMPLETED
    assert bench["mailer.py"].endswith(source.format(TOKEN, 3))
    assert TOKEN not in repr(bench.model.requests)


async def test_a_failing_checks_output_is_masked(project, monkeypatch):
    monkeypatch.setenv("SMTP_PASSWORD", password := noise(random.Random(5)))
    check = Check("! grep -q 'RETRIES = 3' mailer.py || { echo got $SMTP_PASSWORD; exit 1; }")
    edit = call("edit_file", path="mailer.py", old="RETRIES = 1", new="RETRIES = 3")
    _, model = await solo(project, edit, checks=[check], rehearses=False)
    assert "got MASKED" in repr(model.requests)
    assert password not in repr(model.requests)


async def test_a_search_in_an_ignored_folder_passes_over_its_credentials(project):
    project.write(".gitignore", "deploy/\n")
    project.write("deploy/secrets.toml", "pin = 'heron'\n")
    project.write("deploy/run.log", "pin set\n")
    _, model = await solo(project, call("search", pattern="pin", path="deploy"))
    assert "pin set" in repr(model.requests)
    assert "heron" not in repr(model.requests)


@pytest.mark.parametrize(
    ("value", "task", "is_written"),
    [
        ('"YOUR_TOKEN"', "Change the retries", False),
        ('""', "Change the retries", False),
        ('"unset"', "Change the retries, and blank out the key", True),
        ("None", "Change the retries", True),
    ],
)
async def test_only_a_person_can_let_a_made_up_value_replace_a_secret(
    project, value, task, is_written
):
    rewrite = call("write_file", path="mailer.py", content=f"KEY = {value}\nRETRIES = 3\n")
    await solo(project, READ, rewrite, request=task)
    assert (project.read("mailer.py") != MAILER) == is_written


async def test_a_secret_that_was_read_in_part_stays_masked_after_its_file_is_gone(project):
    key, conversation = private_key(random.Random(8)), MemoryConversation()
    project.write("signing.txt", "\n".join(key))
    part = call("read_file", path="signing.txt", start=3, end=4)
    await solo(project, part, request="What is there?", conversation=conversation)
    (project.root / "signing.txt").unlink()
    _, model = await solo(project, request="What did you see?", conversation=conversation)
    assert "3: MASKED" in repr(model.requests) and key[2] not in repr(model.requests)


@needs_sandbox
async def test_a_sandboxed_command_cannot_recode_a_secret_and_shows_the_runs_placeholder(project):
    commands = (call("shell", command=command) for command in ("rev mail*", "cat mail*"))
    edit = using(lambda k: call("edit_file", path="mailer.py", old=f'"{k}"', new=f'"{k}"  # live'))
    _, model = await solo(project, *commands, edit, masker=Masker(salt=b"the run's"))
    assert "SEIRTER" in repr(model.requests) and TOKEN[::-1] not in repr(model.requests)
    assert f'"{TOKEN}"  # live' in project.read("mailer.py")
