import pytest

from agents.core.errors import ConfigError
from protoagent.settings.keys import child_environment, find_key, key_sources, redactor, save_key


def test_the_environment_comes_before_the_file(own, monkeypatch):
    assert find_key("openai", ["OPENAI_API_KEY"]) is None
    save_key("openai", " from-file\n")
    monkeypatch.setenv("OPENAI_API_KEY", "")
    assert find_key("openai", ["OPENAI_API_KEY"]) == "from-file"
    assert key_sources(own.config()) == {"openai": str(own.home / "keys.toml")}
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment\r\n")
    assert find_key("openai", ["OPENAI_API_KEY"]) == "from-environment"
    assert key_sources(own.config()) == {"openai": "$OPENAI_API_KEY"}


def test_a_hand_written_file_is_made_private(own):
    path = own.user("keys.toml", 'OpenAI = "by-hand"')
    path.chmod(0o644)
    assert find_key("openai", []) == "by-hand"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("line", ['openai = "canary x"', "openai = canary", '[openai]\nk="canary"'])
def test_a_bad_key_is_refused_without_being_quoted(own, line):
    own.user("keys.toml", line)
    with pytest.raises(ConfigError, match=r"keys\.toml") as raised:
        find_key("openai", [])
    assert "canary" not in str(raised.value)


def test_a_child_gets_no_key_under_any_name(own, monkeypatch):
    own.user("config.toml", 'providers.lab.key_env = "LAB"')
    save_key("gemini", "saved-canary")
    hidden = {"OPENAI_API_KEY": "canary-1", "COPY": "canary-1", "LAB": "x", "S": "saved-canary"}
    for name, value in (hidden | {"STRIPE_API_KEY": "the-projects-own"}).items():
        monkeypatch.setenv(name, value)
    environment = child_environment(own.config())
    assert environment.keys().isdisjoint(hidden)
    assert environment["STRIPE_API_KEY"] == "the-projects-own"


def test_secrets_are_masked_and_ordinary_text_is_not(own, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "canary.(key")
    monkeypatch.setenv("DEPLOY_TOKEN", "deploy-12345")
    monkeypatch.setenv("OLLAMA_API_KEY", "ollama")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    redact = redactor(own.config())
    pem = "-----{} RSA PRIVATE KEY-----\nAAAA\n-----{} RSA PRIVATE KEY-----".format("BEGIN", "END")
    for secret in ("canary.(key", "deploy-12345", "sk-" + "a1" * 15, "ghp_" + "A" * 36):
        assert redact(f"is {secret}!") == "is [redacted]!"
    assert redact(pem) == pem.replace("AAAA", "[redacted]")
    assert redact("http://me:word@127.0.0.1/v1") == "http://me:[redacted]@127.0.0.1/v1"
    ordinary = "ollama postgres task-runner-for-the-year-2024 sk-learn http://127.0.0.1:80/@a"
    ordinary += ' {"a":"http://host","b":"c@d"}'
    assert redact(ordinary) == ordinary
