import pytest

from agents.core.actions import Capability
from protoagent.extensions.own_agents import read_agents
from protoagent.extensions.places import Places
from protoagent.settings.home import state_dir
from protoagent.settings.trust import Trust


def load(lines):
    (state_dir() / "agents").mkdir(exist_ok=True)
    (state_dir() / "agents/auditor.md").write_text(f"---\npurpose: Audits.\n{lines}\n---\nAudit.")
    places = Places(Trust())
    return next(iter(read_agents(places).values()), None), places.warnings


@pytest.mark.parametrize(
    "lines",
    [
        "read_only: true",
        "readonly: Yes",
        "sandbox_mode: read-only",
        "permissionMode: plan",
        "mode: ask",
        "permission: {write: deny, edit: deny}",
        "permission:\n  edit: ask",
        'permission:\n  edit:\n    "*": deny\n    "*.md": allow',
        "permissions:\n  deny: [Edit, Write]",
        "tools: {write: false, edit: false}",
        "tools: [read, rewrite_symbol, delete_file]\ndisallowedTools: Write, Edit, WebFetch",
        "tools: coding\nallowed-tools: Read",
        "excludeTools: [write_file, replace]",
    ],
)
def test_other_assistants_restrictions_are_honoured(lines):
    role, _ = load(lines)
    assert role.card.capabilities >= {Capability.READ}
    assert Capability.WRITE not in role.card.capabilities


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ("disallowedTools: Wrtie, Edti", "disallowedTools"),
        ("read_only: maybe", "read_only"),
        ("raed_only: true", "raed_only"),
        ("sandbox_mode: strict", "sandbox_mode"),
        ("permission: {scribble: deny}", "permission"),
        ("can_write: false", "can_write"),
        ("metadata:\n  readOnly: true", "metadata"),
    ],
)
def test_a_restriction_that_is_not_understood_refuses_the_file(lines, key):
    role, warnings = load(lines)
    assert role is None
    assert key in warnings[0]


def test_harmless_keys_pass():
    role, warnings = load("icon: x\ncolor: red\nmode: subagent\nread_only: false\ntemperature: 0")
    assert Capability.WRITE in role.card.capabilities
    assert not warnings
