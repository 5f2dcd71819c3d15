import os
import select
import socket
import sys
from contextlib import chdir
from dataclasses import replace

import pytest
from support.deck import python
from support.sandbox import needs_sandbox

from agents.workspace.commands import Ending
from agents.workspace.sandbox import survey
from agents.workspace.sandbox.project import default_caps

pytestmark = needs_sandbox
EVERY_OBJECT = "git cat-file --batch-all-objects --batch"


async def test_no_file_of_the_users_is_seen_but_the_project(place):
    names = ["~/notes/diary.md", "~/.zsh_history", "~/code/other/a.py", "~/.cargo/credentials.toml"]
    place.write({**dict.fromkeys(names, "canary"), "a.txt": "public", "~/.cargo/bin/x": ""})
    (place.root / "link").symlink_to(place.home / "notes/diary.md")
    output = await place.output(f"cat a.txt link; grep -r canary {place.home}")
    assert "public" in output
    assert "canary" not in output


async def test_secret_files_are_withheld_wherever_they_lie_in_the_project(place, monkeypatch):
    monkeypatch.setattr(survey, "COPIED_FILES", 1)
    secrets = [".env", "patients/a.csv", "settings_local.py"]
    shared = ["data/id_rsa", "data/.git/objects/a", "node_modules/a/.env", "state/keys"]
    shared += ["node_modules/patients/a", "data/patients/a"]
    place.write(dict.fromkeys([*secrets, *shared, "vendor/lib/.git/objects/a"], "canary"))
    place.write({".gitignore": "data/\nsettings_local.py", "data/a": "one", "data/b": "two"})
    place.open(patterns=("patients/",), private=[place.root / "state"])
    result = await place.run("cat data/a data/b; grep -R canary .")
    assert "onetwo" in result.finished.output
    assert "canary" not in result.finished.output
    assert result.withheld_files == tuple(secrets)


async def test_git_works_but_its_objects_hold_no_secret_and_no_old_text(place):
    place.write({".env.production": "canary 1", "a.py": "KEY = 'canary 2'", "old": "canary 3"})
    place.commit("First")
    place.git("tag", "-a", "v1", "-m", "One")
    place.git("remote", "add", "origin", "https://me:canary@example.org/a")
    place.write({"a.py": "public\n"})
    place.commit("Second")
    place.git("mv", "old", "new.pem")
    output = await place.output(f"{EVERY_OBJECT}; git show :.env.production; git remote -v")
    assert "public" in output
    assert "canary" not in output
    place.commit("Third")
    place.write({"a.py": "changed\n"})
    output = await place.output("git log --format=%s && git status -s && git describe && git diff")
    assert output.startswith("Third\nSecond\nFirst\n M a.py\nv1-2-")
    assert output.endswith("-public\n+changed\n")


async def test_a_credential_that_was_committed_before_it_was_ignored_is_not_in_git(place):
    place.write({"settings_local.py": "canary", "a.py": "public"})
    place.commit("First")
    place.write({".gitignore": "settings_local.py"})
    output = await place.output(EVERY_OBJECT)
    assert "public" in output
    assert "canary" not in output


async def test_a_project_in_a_subfolder_has_git_but_not_its_neighbours(place):
    place.write({"api/a.py": "public", "billing/b.py": "canary"})
    place.commit("First")
    place.open(place.root / "api")
    assert await place.output("git status -s && git log --format=%s") == "First\n"
    assert "canary" not in await place.output(f"{EVERY_OBJECT}; cat ../billing/b.py")


async def test_secret_variables_are_withheld_and_ordinary_ones_stay(place, monkeypatch):
    secrets = {
        "BROKER_URL": "amqp://me:canary@queue",
        "NPM_TOKEN": "canary",
        "SMTP_PASSWORD": "canary",
    }
    for name, value in {**secrets, "COLOUR": "green"}.items():
        monkeypatch.setenv(name, value)
    result = await place.run("env; cat /proc/*/environ", environment={"MORE": "given"})
    assert {"COLOUR=green", "MORE=given"} <= set(result.finished.output.splitlines())
    assert "canary" not in result.finished.output
    assert secrets.keys() <= set(result.withheld_variables)


@pytest.mark.parametrize("named", ["absolute", "relative"])
@pytest.mark.parametrize("folder", ["", "code/app", "code/app/node_modules/a", ".cargo/registry"])
async def test_no_socket_of_the_host_is_reached(place, folder, named):
    folder = place.home / folder
    folder.mkdir(parents=True, exist_ok=True)
    if named == "absolute" and len(str(folder)) > 100:
        pytest.skip("the temporary folder's path is too long for a socket")
    await place.run("true")
    with socket.socket(socket.AF_UNIX) as server:
        with chdir(folder):
            server.bind("s" if named == "relative" else str(folder / "s"))
        server.listen()
        connect = python("import socket; socket.socket(socket.AF_UNIX).connect('s')")
        assert "Error" in await place.output(f"cd {folder}; {connect}")
        assert select.select([server], [], [], 0)[0] == []


async def test_the_hosts_ports_are_out_of_reach(place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert "Error" in await place.output(python(connect))
        assert select.select([server], [], [], 0)[0] == []


async def test_a_commands_own_sockets_work(place):
    own = "from socket import *; s = socket(AF_UNIX); s.bind('s'); s.listen()"
    result = await place.run(python(own + "; socket(AF_UNIX).connect('s')"))
    assert result.finished.code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="a filter of Linux's")
async def test_no_socket_to_a_hypervisor_can_be_made(place):
    assert "not implemented" in await place.output(python("import socket; socket.socket(40)"))


@pytest.mark.parametrize(
    ("cap", "command", "ending"),
    [
        ({"memory_bytes": 50e6}, python("import time; a = b'x' * 10**8; time.sleep(50)"), "memory"),
        ({"processes": 10}, "for n in $(seq 20); do sleep 50 & done; wait", "process"),
        ({"output_characters": 10_000}, "yes", "output"),
    ],
    ids=["memory", "processes", "output"],
)
async def test_a_cap_stops_the_command_and_is_named(place, cap, command, ending):
    place.open(caps=replace(default_caps(), **cap))
    finished = (await place.run(command)).finished
    assert (finished.ending, finished.code) == (Ending(f"{ending}_cap"), None)
    assert f"cap on {ending}" in finished.report


async def test_the_time_limit_and_a_background_job_are_reported(place):
    assert (await place.run("sleep 50", seconds=0.1)).finished.ending is Ending.TIME_LIMIT
    assert (await place.run("sleep 50 &")).finished.left_jobs
    assert not (await place.run("true")).finished.left_jobs


async def test_only_plain_files_come_back_in_the_exchange_folder(place):
    place.write({"~/exchange/in": "given"})
    exchange = place.home / "exchange"
    await place.run(
        f"cd {exchange}; cp in out; ln -s ../notes link; mkfifo pipe", exchange=exchange
    )
    assert sorted(os.listdir(exchange)) == ["in", "out"]  # noqa: PTH208


async def test_the_home_folder_is_no_project_to_rehearse_in(place):
    place.open(place.home)
    assert (await place.run("true")).finished.ending is Ending.NOT_STARTED
