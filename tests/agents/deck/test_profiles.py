import pytest

from agents.core.model import ModelInfo
from agents.deck.profiles import choose_profile


@pytest.mark.parametrize(
    ("facts", "profile"),
    [
        ({"parameters": 1_700_000_000}, "small"),
        ({"parameters": 6_740_000_000}, "medium"),
        ({"parameters": 30_500_000_000}, "medium"),
        ({"parameters": 32_800_000_000}, "large"),
        ({"parameters": 70_000_000_000, "tools": False}, "small"),
        ({"parameters": 70_000_000_000, "window": 4_096}, "small"),
        ({"local": False}, "api"),
        ({"local": False, "name": "llama-3.2-3b-instruct"}, "small"),
        ({}, "large"),
        ({"name": "SmolLM2-360M-Instruct"}, "small"),
        ({"name": "gemma3n:e4b"}, "small"),
        ({"name": "Qwen2.5-14B-Instruct-1M"}, "medium"),
        ({"name": "Mixtral-8x7B"}, "large"),
        ({"name": "coder-4bit"}, "large"),
        ({"name": "tiny-1b", "parameters": 70_000_000_000}, "large"),
    ],
)
def test_the_profile_follows_the_facts_and_only_then_the_name(facts, profile):
    usual = {"provider": "p", "name": "model", "window": 32_768, "local": True}
    assert choose_profile(ModelInfo(**usual | facts)) == profile
