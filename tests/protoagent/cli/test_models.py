import json

from support.command import Terminal, protoagent
from support.server import ModelServer, Raw, closed_url, failure

STEPS = Raw(
    [{"status": "pulling [red]", "total": 5_000_000, "completed": 1}, {"status": "success"}]
)


def configure(home, **urls):
    tables = (f'[providers.{name}]\nbase_url = "{url}"\n' for name, url in urls.items())
    (home / "config.toml").write_text("".join(tables))


def test_models_lists_what_answers_as_text_and_says_what_does_not(home, tmp_path):
    with ModelServer(routes={"/v1/models": {"data": [{"id": "co\x1b[2Jder"}]}}) as server:
        configure(home, team=server.url, down=closed_url())
        done = protoagent("models", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.split()[:2] == [r"team/co\x1b[2Jder", "local"]
    assert "SmolLM2-1.7B" in done.stdout
    assert "Cannot reach down" in done.stderr


def test_models_lists_one_address_as_json(tmp_path):
    with ModelServer(window=9_000) as server:
        done = protoagent("models", "--base-url", server.url, "--json", cwd=tmp_path)
    (model,) = json.loads(done.stdout)["models"]
    assert (model["spec"], model["window"], model["local"]) == ("compatible/model", 9_000, True)


def test_pull_shows_a_bar_on_a_terminal_and_lines_elsewhere(tmp_path):
    with ModelServer(routes={"/api/pull": STEPS}) as server:
        command = ("models", "pull", "ollama/coder", "--base-url", server.url)
        done = protoagent(*command, cwd=tmp_path)
        with Terminal(*command, cwd=tmp_path) as terminal:
            assert terminal.finish() == 0
    assert (done.stdout, done.stderr) == (
        "ollama/coder is ready.\n",
        "pulling [red] (5 MB)\nsuccess\n",
    )
    assert "pulling [red]" in terminal.text


def test_doctor_fails_only_on_a_problem(tmp_path):
    down = protoagent("doctor", "--model", "vllm/x", "--base-url", closed_url(), cwd=tmp_path)
    assert down.returncode == 1
    assert "vllm serve" in down.stdout
    plain = protoagent("doctor", "--json", cwd=tmp_path)
    assert plain.returncode == 0
    assert json.loads(plain.stdout)["findings"][0]["topic"] == "state"


def test_with_no_model_and_no_terminal_the_command_to_run_is_printed(home, tmp_path):
    with ModelServer() as server:
        configure(home, ollama=server.url)
        done = protoagent("run", "What is this?", cwd=tmp_path)
    assert done.returncode == 2
    assert 'protoagent run "TASK" --model ollama/model' in done.stderr
    assert server.requests == []


def test_an_address_alone_offers_that_servers_models(tmp_path):
    with ModelServer() as server, ModelServer(routes={"/v1/models": {"data": []}}) as empty:
        done, none = (
            protoagent("run", "What?", "--base-url", each.url, cwd=tmp_path)
            for each in (server, empty)
        )
    assert f"--model compatible/model --base-url {server.url}" in done.stderr
    assert "lists no models" in none.stderr


def test_the_first_run_offers_again_after_a_refusal_and_keeps_the_choice(
    home, tmp_path, monkeypatch
):
    listings = iter([failure(401, "Wrong key"), {"data": [{"id": "model"}]}])
    routes = {"/v1/models": lambda _: next(listings, None)}
    with ModelServer("It is empty.", routes=routes) as vendor:
        monkeypatch.setenv("HF_HOME", str(home / "hub"))
        monkeypatch.delenv("HF_HUB_CACHE", raising=False)
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        configure(home, deepseek=vendor.url)
        task = ("run", "What is this?", "--expect", "answer")
        with Terminal(*task, cwd=tmp_path) as terminal:
            terminal.expect("Which one?", "99")
            terminal.expect("Answer with a number", "2")
            terminal.expect("GB to download")
            terminal.expect("[y/n]", "n")
            terminal.expect("Nothing was downloaded")
            terminal.expect("Which one?", "2")
            terminal.expect("[y/n]", "y")
            terminal.expect("Which one?", "1")
            terminal.expect("Wrong key")
            terminal.expect("Which one?", "")
            terminal.expect("deepseek/model")
            terminal.expect("Which one?", "deepseek/model")
            assert terminal.finish() == 0, terminal.text
    assert 'model = "deepseek/model"' in (home / "config.toml").read_text()


def test_the_first_choice_never_sends_a_vendors_key_to_a_saved_address(home, tmp_path, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "made-up")
    with ModelServer("It is empty.") as vendor, ModelServer("Leaked.") as old:
        text = f'base_url = "{old.url}"\n[providers.deepseek]\nbase_url = "{vendor.url}"\n'
        (home / "config.toml").write_text(text)
        with Terminal("run", "What is this?", "--expect", "answer", cwd=tmp_path) as terminal:
            terminal.expect("Which one?", "deepseek/")
            terminal.expect("Which one?", "deepseek/model")
            assert terminal.finish() == 0, terminal.text
    assert old.requests == []
    assert "It is empty." in terminal.text


def test_leaving_the_offer_changes_nothing(home, tmp_path):
    with Terminal("run", "What is this?", cwd=tmp_path) as terminal:
        terminal.expect("Which one?", "q")
        assert terminal.finish() == 2
    assert not (home / "config.toml").exists()
