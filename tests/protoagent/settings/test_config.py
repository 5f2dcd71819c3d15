import subprocess
import sys

import pytest

from agents.core.errors import ConfigError
from protoagent.settings.config import Config, ProviderConfig, load_config, save_setting

SAMPLE = """# Mine
model = "ollama/qwen:7b"  # the usual one
approve = "Edits"
checks = "pytest -q"

[models]
Coder = "openai/gpt"

[providers.lab]
api = "chat"
base_url = "http://127.0.0.1:8000/v1"
local = true
price = { input = 1, output = 2.5 }
"""


def test_without_files_every_setting_has_its_default():
    assert load_config(None) == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(own, encoding, line_end):
    own.user("config.toml", SAMPLE.replace("\n", line_end).encode(encoding))
    config = own.config()
    assert (config.model, config.approve) == ("ollama/qwen:7b", "edits")
    assert (config.checks, config.models) == (("pytest -q",), {"coder": "openai/gpt"})
    price = {"input": 1, "output": 2.5, "cache_read": 1, "cache_write": 1}
    assert config.providers == {
        "lab": ProviderConfig("chat", "http://127.0.0.1:8000/v1", price=price, local=True)
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('modle = "a/b"', "no setting 'modle'. Did you mean 'model'?"),
        ("[providers.x]\nbaseurl = 1", "'providers.x.baseurl'. Did you mean 'base_url'?"),
        ("zzz = 1", "Choose from: model, "),
        ('approve = "edit"', "approve cannot be 'edit'. Did you mean 'edits'?"),
        ('[budget]\nmodel = "a/b"', "Move model to the top"),
        ('[models]\napprove = "all"', "Move approve to the top"),
        ('[providers.x]\napi_key = "k"', "keys.toml"),
        ("[mcpServers.x]", "mcp.json"),
        ('model = "qwen"', "model must be PROVIDER/NAME"),
        ("model = 3", "model must be text"),
        ('window = "8k"', "window must be a whole number"),
        ("window = true", "window must be a whole number"),
        ('base_url = "localhost:80"', "base_url must be an address"),
        ('base_url = "http://h:x"', "base_url must be an address"),
        ("budget = 3", "budget must be a table"),
        ('providers.x.local = "yes"', "providers.x.local must be true or false"),
        ("providers.x.price.input = nan", "must be a number"),
        ("providers.x.price.input = 1", "needs both input and output"),
        ("\nmodel = ollama/x", "line 2"),
        ('model =\xa0"a/b"', "no-break spaces"),
        ("version = 2", "Upgrade ProtoAgent"),
        ('version = "1"', "version must be 1"),
        (b"# caf\xe9", "not UTF-8"),
        pytest.param("a = " + "[" * 5_000, "nested too deeply", id="deep"),
        pytest.param("#" * 1_000_001, "over the limit", id="huge"),
    ],
)
def test_a_mistake_names_the_file_and_the_way_out(own, content, message):
    path = own.user("config.toml", content)
    with pytest.raises(ConfigError) as raised:
        own.config()
    assert str(path) in str(raised.value)
    assert message in str(raised.value)


def test_a_folder_in_the_files_place_is_named(own):
    (own.home / "config.toml").mkdir()
    with pytest.raises(ConfigError, match="is not a file"):
        own.config()


def test_saving_keeps_comments_and_other_settings(own):
    path = own.user("config.toml", SAMPLE)
    save_setting("model", "embedded/x")
    save_setting("fallback", ("a/b",))
    save_setting("models.explorer", "a/c")
    save_setting("approve", None)
    config = own.config()
    assert (config.model, config.fallback, config.approve) == ("embedded/x", ("a/b",), "ask")
    assert config.models == {"coder": "openai/gpt", "explorer": "a/c"}
    assert "# Mine" in path.read_text()
    assert "# the usual one" in path.read_text()


def test_saving_goes_through_a_link_to_the_users_dotfiles(own):
    real = own.project("dotfiles.toml", "")
    (own.home / "config.toml").symlink_to(real)
    save_setting("theme", "light")
    assert real.read_text() == 'theme = "light"\n'


@pytest.mark.parametrize(
    ("content", "value"), [("version = 2\n", "a/b"), ("model = \n", "a/b"), ("", "no-provider")]
)
def test_a_save_that_cannot_work_leaves_the_file_untouched(own, content, value):
    path = own.user("config.toml", content)
    with pytest.raises(ConfigError):
        save_setting("model", value)
    assert path.read_text() == content


def test_reading_settings_loads_no_heavy_library(own):
    own.user("config.toml", SAMPLE)
    program = (
        "import sys; from protoagent.settings import config, keys\n"
        "keys.child_environment(config.load_config(None))\n"
        "print({'pydantic', 'tomlkit', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
