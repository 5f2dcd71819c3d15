import pytest
from support.tui import PRICING

SURROUNDINGS = (
    *("OLLAMA_HOST", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"),
    *("NO_COLOR", "COLORFGBG", "VISUAL"),
)


@pytest.fixture(autouse=True)
def only_our_servers(monkeypatch, tmp_path):
    monkeypatch.setenv("PROTOAGENT_PROBE", "off")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in SURROUNDINGS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    (root / "pricing.py").write_text(PRICING)
    (root / "cart.py").write_text("def total(items):\n    return sum(items)\n")
    return root
