import json

import pytest
from support.command import on, protoagent
from support.server import ModelServer, closed_url
from support.talking import info_of

from agents.deck.profiles import choose_profile
from agents.testing import call
from protoagent.services.probe import probe
from protoagent.settings.config import Config
from protoagent.settings.home import NewerFormat, state_dir

READING = (call("read_file", path="settings.py"), "It is 7319.")
EDITING = (call("edit_file", path="prices.py", old="return 5", new="return 8"), "Done.")
FINDING = (
    call("search", pattern="MAX_RETRIES"),
    call("edit_file", path="net/client.py", old="= 2", new="= 6"),
    "Done.",
)
ABLE, BOASTING = (*READING, *EDITING, *FINDING), ("Done.",) * 3


@pytest.mark.parametrize(
    ("name", "script", "profile"),
    [
        ("coder-3b", ABLE, "medium"),
        ("coder-70b", ABLE, "large"),
        ("coder-70b", (*READING, *EDITING, "Done."), "medium"),
        ("coder-3b", (*READING, *EDITING, "Done."), "small"),
        ("coder-70b", BOASTING, "small"),
    ],
)
async def test_the_profile_follows_what_the_model_did(name, script, profile):
    spec = f"compatible/{name}"
    with ModelServer(*script, "A river.") as server:
        result = await probe(spec, Config(), server.url, [].append, [].append)
        assert result.profile == choose_profile(await info_of(spec, server)) == profile
        assert (await info_of("compatible/another", server)).probed_profile is None


def test_a_later_run_uses_the_saved_profile(tmp_path):
    with ModelServer(*BOASTING, "A river runs to the sea, and on.", *["No."] * 5) as server:
        done = protoagent("models", "probe", *on(server)[1:], cwd=tmp_path)
        later = protoagent("run", "Why?", "--json", *on(server), cwd=tmp_path)
    assert "edit a file: failed" in done.stdout
    assert "tokens a second" in done.stdout
    assert json.loads(later.stdout.splitlines()[0])["profile"] == "small"


def test_a_model_that_cannot_be_reached_gets_no_profile(tmp_path):
    done = protoagent("models", "probe", "compatible/m", "--base-url", closed_url(), cwd=tmp_path)
    assert (done.returncode, "connection refused" in done.stderr) == (1, True)
    assert not (state_dir() / "probes.json").exists()


async def test_a_damaged_file_is_set_aside_and_a_newer_one_is_left_alone():
    file = state_dir() / "probes.json"
    file.write_text("[")
    with ModelServer(*BOASTING, "A river.") as server:
        await probe("compatible/model", Config(), server.url, [].append, [].append)
        assert len(list(state_dir().glob("probes.json.damaged-*"))) == 1
        file.write_text('{"version": 2}')
        with pytest.raises(NewerFormat):
            await info_of("compatible/model", server)
