from pathlib import Path

import pytest

from context_loom import SecretsRule
from context_loom.credentials import HOME_CREDENTIALS, is_secret_variable
from context_loom.loom import Loom


def write(root, path, text="x"):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)


@pytest.mark.parametrize(
    "name", ["NPM_TOKEN", "SMTP_PASSWORD", "PGPASSWORD", "DB_PASS", "GH_PAT", "SECRET_KEY_BASE"]
)
def test_a_variable_is_secret_by_its_name(name):
    assert is_secret_variable(name, "made-up")


def test_a_variable_is_secret_by_a_password_in_its_url():
    assert is_secret_variable("BROKER_URL", "amqp://app:made-up@queue/")
    assert not is_secret_variable("BROKER_URL", "amqp://queue:5672/")


@pytest.mark.parametrize(
    "name", ["PATH", "PWD", "OLDPWD", "SSH_AUTH_SOCK", "TOKENIZERS_PARALLELISM", "MONKEY"]
)
def test_ordinary_variables_are_not_secret(name):
    assert not is_secret_variable(name, "/usr/local")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("site/settings_local.py", "x"),
        ("local_settings.py", "x"),
        ("gcp-sa.json", '{"type": "service_account"}'),
        ("appsettings.Development.json", "x"),
        (".streamlit/secrets.toml", "x"),
        ("infra/prod.tfvars", "x"),
    ],
)
def test_a_credential_file_is_closed_once_git_ignores_it(tmp_path, path, text):
    write(tmp_path, path, text)
    assert not SecretsRule().closes(tmp_path, path)
    write(tmp_path, ".gitignore", path)
    assert SecretsRule().closes(tmp_path, path)
    assert list(SecretsRule().files_in(tmp_path)) == [tmp_path / path]


@pytest.mark.parametrize(
    "path", ["logs/secrets.log", "dist/credentials.js", "out/a.json", "node_modules/a/secrets.js"]
)
def test_ignored_logs_and_build_output_stay_open(tmp_path, path):
    write(tmp_path, path)
    write(tmp_path, ".gitignore", "*/")
    assert not SecretsRule().closes(tmp_path, path)


def test_every_home_credential_is_closed_in_a_project_that_holds_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    assert all(SecretsRule().closes(tmp_path, name) for name in HOME_CREDENTIALS)
    assert not SecretsRule().closes(tmp_path / "app", ".docker/Dockerfile")
    write(tmp_path, ".config/gh/hosts.yml")
    write(tmp_path, ".config/nvim/init.lua")
    assert Loom(tmp_path / ".config").files() == ["nvim/init.lua"]
