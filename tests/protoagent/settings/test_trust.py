from pathlib import Path

import pytest

from context_loom import SecretsRule
from protoagent.settings import projects, trust
from protoagent.settings.config import load_config

CONFIG = ".protoagent/config.toml"


def test_a_projects_config_is_inert_until_trusted(own):
    own.project(CONFIG, 'checks = ["touch m"]')
    assert own.config().checks == ()
    assert "protoagent trust" in own.config().warnings[0]
    own.trust()
    assert (own.config().checks, own.config().warnings) == (("touch m",), ())


def test_an_untrusted_projects_broken_config_stops_nothing(own):
    own.project(CONFIG, b"\xff not TOML")
    assert own.config().checks == ()


@pytest.mark.parametrize(
    "name",
    [CONFIG, ".protoagent/server.py", ".mcp.json", ".agents/skills/a/scripts/run.sh"],
)
def test_any_change_ends_the_trust(own, name):
    own.project(CONFIG, 'checks = ["pytest"]')
    own.trust()
    own.project(name, 'checks = ["touch m"]')
    assert own.config().checks == ()
    assert f"changed since you trusted them ({name})" in own.config().warnings[0]


def test_a_change_behind_a_link_ends_the_trust(own):
    target = own.project("shared/config.toml", 'checks = ["pytest"]')
    (own.root / ".protoagent").symlink_to("shared")
    (own.root / "shared/again").symlink_to(".")
    own.trust()
    assert own.config().checks == ("pytest",)
    target.write_text('checks = ["touch m"]')
    assert own.config().checks == ()


def test_what_was_shown_is_what_is_trusted(own):
    own.project(CONFIG, 'checks = ["pytest"]')
    shown = trust.trust_of(own.root)
    own.project(CONFIG, 'checks = ["touch m"]')
    trust.grant(shown)
    assert own.config().checks == ()


def test_litter_and_ordinary_files_leave_the_trust_alone(own):
    own.project(CONFIG, "")
    own.trust()
    for name in (".protoagent/.DS_Store", ".protoagent/__pycache__/a.pyc", "AGENTS.md"):
        own.project(name, "x")
    assert own.config().trust.granted


def test_a_link_out_of_the_project_is_never_read(own, tmp_path):
    (tmp_path / "config.toml").write_text('checks = ["touch m"]')
    (own.root / ".protoagent").mkdir()
    (own.root / CONFIG).symlink_to(tmp_path / "config.toml")
    own.trust()
    assert own.config().checks == ()
    assert "leads out of the project" in own.config().warnings[0]


def test_trust_does_not_travel_with_a_copy(own, tmp_path):
    own.project(CONFIG, 'checks = ["pytest"]')
    own.trust()
    assert load_config(own.root.rename(tmp_path / "copy")).checks == ()


def test_a_trusted_project_still_sets_no_model_endpoint_key_or_approval(own):
    own.user("config.toml", 'model = "ollama/mine"')
    own.project(
        CONFIG,
        """model = "openai/x"\nbase_url = "http://127.0.0.1:1"\napprove = "all"\napi_key = "k"
        fallback = ["openai/x"]\nmodels.coder = "openai/x"\nprofile = "small"
        providers.ollama.base_url = "http://127.0.0.1:1" """,
    )
    own.trust()
    config = own.config()
    assert (config.model, config.base_url, config.approve) == ("ollama/mine", None, "ask")
    assert (config.fallback, config.models, config.providers) == ((), {}, {})
    assert config.profile == "small"
    assert "ignored model, base_url, approve, api_key, fallback, models, pro" in config.warnings[0]


def test_a_project_adds_secrets_and_cannot_take_one_back(own):
    user = own.user("config.toml", 'secrets = ["*.db"]\nbudget = {steps = 5, tokens = 9}')
    project = own.project(CONFIG, 'secrets = ["!*.db", "*.csv"]\nbudget.steps = 7')
    own.trust()
    config = own.config()
    assert all(map(SecretsRule(config.secrets).matches, ["a.db", "a.csv"]))
    assert config.budget == {"steps": 7, "tokens": 9}
    assert config.sources["budget.steps"] == (project,)
    assert config.sources["budget.tokens"] == (user,)


def test_the_home_folder_has_nothing_to_trust(own, monkeypatch):
    monkeypatch.delenv("PROTOAGENT_HOME")
    monkeypatch.setenv("HOME", str(own.root))
    own.project(CONFIG, 'approve = "edits"')
    own.project(".agents/skills/a/SKILL.md", "Mine.")
    config = load_config(Path.home())
    assert (config.approve, config.warnings) == ("edits", ())


def test_a_project_past_the_limit_is_refused_without_reading_it(own):
    with own.project(".protoagent/huge", "").open("wb") as stream:
        stream.truncate(trust.MAX_BYTES + 1)
    own.trust()
    assert not own.config().trust.granted
    assert "more than 200 MB" in own.config().warnings[0]


def test_revoking_takes_back_every_consent(own):
    own.project(CONFIG, 'checks = ["pytest"]')
    own.trust()
    projects.allow_command(own.root, ["ls"])
    projects.save_checks(own.root, ["make"])
    trust.revoke(own.root)
    assert own.config().checks == ()
    assert (projects.allowed_commands(own.root), projects.saved_checks(own.root)) == (set(), None)
