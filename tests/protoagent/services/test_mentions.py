import pytest

from context_loom import Loom
from protoagent.services.mentions import Mentions, as_tag

FILES = {
    "src/pricing.py": "class Price:\n    def net(self):\n        pass\n",
    "src/deep/reprint.py": "",
    "my docs/notes.py": "def jot():\n    pass\n",
    ".env": "KEY=1\n",
}


@pytest.fixture
def loom(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    loom = Loom(tmp_path)
    yield loom
    loom.close()


@pytest.fixture
def mentions(loom):
    mentions = Mentions(loom)
    mentions.list_paths()
    mentions.list_symbols()
    return mentions


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("PRI", "src/pricing.py"),
        ("prcng", "src/pricing.py"),
        ("dee", "src/deep/"),
        ("net", "src/pricing.py::Price.net"),
        ("pricing.py::n", "src/pricing.py::Price.net"),
    ],
)
def test_the_likeliest_target_comes_first(mentions, typed, best):
    assert mentions.matching(typed)[0] == best


@pytest.mark.parametrize("typed", [".env", "[", "\\", "^]"])
def test_secrets_and_patterns_match_nothing(mentions, typed):
    assert mentions.matching(typed) == []


def test_the_loom_reads_every_completed_tag(loom, mentions):
    for target in [*mentions.matching(""), *mentions.matching("::")]:
        (tag,) = loom.pack(f"look at {as_tag(target)} now").tags
        assert target.startswith(tag.path)
        assert bool(tag.symbol) == ("::" in target)
