import subprocess
import sys

import pytest
from support.server import ModelServer, closed_url, failure

from protoagent.services.doctor import diagnose


async def found(topic, root, *model):
    return [(f.level, f.text) for f in await diagnose(root, *model) if f.topic == topic]


async def test_a_sound_set_up_has_no_problem_and_no_model_is_asked_to_reply(home, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    with ModelServer() as server:
        (home / "config.toml").write_text(f'model = "vllm/model"\nbase_url = "{server.url}"')
        levels = {finding.topic: finding.level for finding in await diagnose(tmp_path)}
    assert {levels[topic] for topic in ("state", "config", "trust", "model", "git")} == {"ok"}
    assert {"extras", "rehearsal"} <= levels.keys()
    assert server.requests == []


@pytest.mark.parametrize(
    ("spec", "routes", "level", "advice"),
    [
        ("vllm/model", {"/v1/models": failure(401, "No")}, "problem", "VLLM_API_KEY"),
        ("vllm/other", {}, "warning", "protoagent models"),
        ("ollama/other", {}, "warning", "protoagent models pull ollama/other"),
        ("compatible/model", {"/v1/models": None}, "warning", "--window"),
        ("embedded/nobody/nothing", {}, "warning", "protoagent models pull"),
        ("olama/model", {}, "problem", "Did you mean"),
    ],
)
async def test_what_ails_a_model_comes_with_its_remedy(spec, routes, level, advice, tmp_path):
    with ModelServer(routes=routes) as server:
        ((found_level, text),) = await found("model", tmp_path, spec, server.url)
    assert found_level == level
    assert advice in text


async def test_an_embedded_model_on_disk_is_fine(tmp_path):
    (tmp_path / "own.gguf").write_bytes(b"GGUF")
    assert (await found("model", tmp_path, f"embedded/{tmp_path}/own.gguf"))[0][0] == "ok"


async def test_a_missing_extra_comes_with_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    findings = await diagnose(tmp_path, "embedded/some/model")
    advised = [(f.topic, f.level) for f in findings if "protoagent[embedded]" in f.text]
    assert advised == [("model", "problem"), ("extras", "warning")]


async def test_state_that_a_newer_release_wrote_is_a_problem(home, tmp_path):
    (home / "sessions.json").write_text('{"version": 2}')
    ((level, text),) = await found("state", tmp_path)
    assert (level, "Upgrade" in text) == ("problem", True)


async def test_a_server_that_is_down_is_a_problem(tmp_path):
    ((level, text),) = await found("model", tmp_path, "ollama/model", closed_url())
    assert level == "problem"
    assert "ollama serve" in text


@pytest.mark.parametrize("name", ["config.toml", "keys.toml"])
async def test_a_broken_file_is_named_and_the_rest_is_still_checked(name, home, tmp_path):
    (home / name).write_text("model = ")
    findings = await diagnose(tmp_path)
    assert [name in finding.text for finding in findings if finding.level == "problem"] == [True]
    assert "git" in [finding.topic for finding in findings]


async def test_a_state_folder_that_cannot_be_made_is_a_problem(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROTOAGENT_HOME", str(tmp_path / "file" / "state"))
    ((level, text),) = await found("state", tmp_path)
    assert level == "problem"
    assert "PROTOAGENT_HOME" in text


async def test_an_untrusted_project_and_missing_things_are_warnings(tmp_path, monkeypatch):
    (tmp_path / ".protoagent").mkdir()
    (tmp_path / ".protoagent" / "config.toml").write_text('checks = ["true"]')
    findings = await diagnose(tmp_path)
    warnings = {f.topic: f.text for f in findings if f.level == "warning"}
    assert "protoagent trust" in warnings["trust"]
    assert "protoagent models" in warnings["model"]
    assert "git init" in warnings["git"]
    monkeypatch.setenv("PATH", "")
    assert "Cannot run git" in (await found("git", tmp_path))[0][1]
