from protoagent.services.prompt_history import LONGEST, earlier_prompts, keep_prompt
from protoagent.settings.config import Config


def test_each_project_recalls_its_own_prompts_once_and_no_pastes(tmp_path):
    for text in ("one", "two", "one", "x" * (LONGEST + 1)):
        keep_prompt(tmp_path / "a", Config(), text)
    keep_prompt(tmp_path / "b", Config(), "three")
    assert earlier_prompts(tmp_path / "a") == ["two", "one"]


def test_a_key_in_a_prompt_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "my-own-secret")
    keep_prompt(tmp_path, Config(), "Try my-own-secret")
    assert earlier_prompts(tmp_path) == ["Try [redacted]"]


def test_version_1_is_read(tmp_path, home):
    stored = f'{{"version":1,"prompts":[{{"project":"{tmp_path.resolve()}","text":"one"}}]}}'
    (home / "prompts.json").write_text(stored)
    assert earlier_prompts(tmp_path) == ["one"]
