import random
from pathlib import Path

import pytest
from support.canaries import private_key
from support.deck import Project
from support.projects import commit, write
from support.server import ModelServer
from support.sessions import Person, opened, results, said

from agents.testing import call

PASSWORD = "Vx7kQ2mZp9Lw4Rt"
SIBLING = {
    "api/client.py": f"RETRIES = 7\nFALLBACK = '{PASSWORD}'\n",
    "docs/guide.md": "RETRIES is seven.\n",
    ".env": f"DB_PASSWORD={PASSWORD}\nRETRIES=hidden\n",
    "books/pay.csv": "RETRIES,hidden\n",
    ".protoagent/config.toml": 'secrets = ["books/"]\n',
}


@pytest.fixture
def project(tmp_path):
    commit(write(tmp_path / "sibling", SIBLING))
    return Project(tmp_path)


async def look(project, *calls, user=None, **options):
    with ModelServer(*calls, "Seen.") as server:
        async with opened(project, server, user, agent="explorer", **options) as session:
            await session.tasks.run("What is there?")
    return said(server)


async def test_one_yes_opens_a_repository_but_for_its_secrets(project, tmp_path):
    user = Person(True)
    sent = await look(
        project,
        call("read_file", path="../sibling/api/client.py"),
        call("search", pattern="RETRIES", path=str(tmp_path / "sibling")),
        call("list_files", path="../sibling/**/*.md"),
        user=user,
    )
    read, found, listed = (result.text for result in results(project))
    assert [action.scope for action in user.actions] == [(tmp_path / "sibling").as_uri()]
    assert ("1: RETRIES = 7" in read, "docs/guide.md:1" in found) == (True, True)
    assert listed.endswith("sibling/]\ndocs/guide.md")
    assert "hidden" not in sent
    assert PASSWORD not in sent


@pytest.mark.parametrize("user", [None, Person(False)])
async def test_nothing_outside_is_read_without_a_yes(project, user):
    read = call("read_file", path="../sibling/api/client.py")
    assert "RETRIES" not in await look(project, read, user=user, approve="edits")


async def test_a_folder_named_on_the_command_line_needs_no_question(project, tmp_path):
    reads = (call("read_file", path=f"../sibling/{p}") for p in ("api/client.py", "docs/guide.md"))
    await look(project, *reads, allow_read=[tmp_path / "sibling/api"])
    assert [result.is_error for result in results(project)] == [False, True]


@pytest.mark.parametrize(
    "path",
    [
        "../sibling/.env",
        "../sibling/books/pay.csv",
        "../sibling/.git/config",
        "../sibling/alias.txt",
        "~/.config/gh/hosts.yml",
        "~/.ssh",
        "~",
        "STATE/notes.txt",
        "planted.py",
    ],
)
async def test_credentials_and_planted_links_stay_closed(project, tmp_path, home, path):
    write(Path.home(), {".config/gh/hosts.yml": "hidden", ".ssh/config": "hidden"})
    write(home, {"notes.txt": "hidden"})
    (tmp_path / "sibling/alias.txt").symlink_to(Path.home() / ".config/gh/hosts.yml")
    (project.root / "planted.py").symlink_to(tmp_path / "sibling/api/client.py")
    user, path = Person(True), path.replace("STATE", str(home))
    reads = (call("read_file", path=path), call("search", pattern=".", path=path))
    await look(project, *reads, user=user)
    assert [result.is_error for result in results(project)] == [True, True]
    assert not user.actions


async def test_a_wide_search_passes_over_credentials_and_the_project(project, tmp_path):
    write(Path.home(), {".config/gh/hosts.yml": "RETRIES hidden", ".config/tool.ini": "RETRIES=1"})
    project.write("own.txt", "RETRIES hidden")
    searches = (call("search", pattern="RETRIES", path=path) for path in ("~/.config", ".."))
    await look(project, *searches, approve="all")
    config, above = (result.text for result in results(project))
    assert ("tool.ini" in config, "hosts.yml" in config) == (True, False)
    assert ("client.py" in above, "own.txt" in above) == (True, False)


async def test_a_yes_to_a_file_in_the_home_folder_covers_that_file_alone(project):
    write(Path.home(), {"todo.txt": "milk", "diary/may.txt": "hidden"})
    user = Person(True, False)
    sent = await look(
        project,
        call("read_file", path="~/todo.txt"),
        call("search", pattern=".", path="~/todo.txt", include="diary/*.txt"),
        call("read_file", path="~/diary/may.txt"),
        user=user,
    )
    assert ("milk" in sent, "hidden" in sent) == (True, False)


async def test_an_allowed_folder_is_never_written(project, tmp_path):
    edit = call("edit_file", path="../sibling/api/client.py", old="= 7", new="= 8")
    with ModelServer(edit, call("report_blocker", reason="Outside.")) as server:
        options = {"agent": "solo", "approve": "all", "allow_read": [tmp_path / "sibling"]}
        async with opened(project, server, **options) as session:
            await session.tasks.run("Raise the retries")
    assert "outside the project" in results(project)[0].text


async def test_a_secret_is_masked_though_a_range_or_a_hit_shows_only_a_part(project, tmp_path):
    key = private_key(random.Random(1))
    files = {"a/k.txt": "\n".join(key), "b.txt": "\n".join(other := private_key(random.Random(2)))}
    write(tmp_path / "sibling", files | {".gitignore": "*.log", "a.log": "password=orchardgate"})
    sent = await look(
        project,
        call("read_file", path="../sibling/b.txt", start=3, end=4),
        call("search", pattern="^.{64}$", path="../sibling"),
        call("read_file", path="../sibling/a.log"),
        approve="all",
    )
    assert "a/k.txt:2: MASKED" in sent and "password=MASKED" in sent
    assert not [line for line in (*key[1:-1], *other[1:-1]) if line in sent]
