"""The project's Loom, with its index in the state folder and the user's secret patterns."""

import re
from pathlib import Path

from context_loom import Loom, SecretsRule
from protoagent.settings.config import load_config
from protoagent.settings.home import state_dir


def open_loom(root: Path) -> Loom:
    """Nothing is read or indexed until the Loom is asked something."""
    return Loom(root, state_dir().resolve() / "indexes", secrets=secrets_rule(root))


def secrets_rule(root: Path) -> SecretsRule:
    patterns = load_config(root).secrets
    state, project = state_dir().resolve(), root.resolve()
    # The state folder holds keys and past conversations.
    if project in state.parents:
        literal = re.sub(r"[\\*?[]", r"\\\g<0>", state.relative_to(project).as_posix())
        patterns += (f"/{literal}/",)
    elif project.is_relative_to(state):
        patterns += ("*",)
    return SecretsRule(patterns)
